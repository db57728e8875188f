"""Edits whose effect is known, and how often the checks catch them."""
