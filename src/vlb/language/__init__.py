"""The little English that builders, planners, guards and parsers need."""
