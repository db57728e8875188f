"""Builders, readers and writers of benchmarks."""
