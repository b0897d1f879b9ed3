"""A regression, reported."""
