"""Conjugate pairs: a file for each, over statistics and an analysis that all of them share."""
