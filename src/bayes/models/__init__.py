"""Models that are no single conjugate pair."""
