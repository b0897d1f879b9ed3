"""Probability distributions over arrays of parameters: a file for each family, intervals and tails once."""
