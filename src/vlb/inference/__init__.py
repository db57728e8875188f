"""Putting samples to a model: prompts, and the order of requests."""
