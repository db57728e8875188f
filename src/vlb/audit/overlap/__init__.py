"""Looks for a benchmark's images in a training corpus."""
