"""Measurements of how far the variants and the scores can be trusted."""
