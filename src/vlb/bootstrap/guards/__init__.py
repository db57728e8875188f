"""Exact checks that need no model. Each returns why an edit is unsafe, or None."""
