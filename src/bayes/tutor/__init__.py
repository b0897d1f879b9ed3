"""Homework: worked solutions, answer checking, the slips that students make, and practice problems."""
