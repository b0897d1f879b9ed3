"""Estimates of how well a model predicts new data."""
