"""Checks on the benchmarks and on our own checks: overlap, human review and calibration."""
