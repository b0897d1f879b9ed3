"""Change points, reported."""
