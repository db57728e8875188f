"""Tries, once and for real, each thing that a run will depend on."""
