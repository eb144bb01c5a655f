"""Distributions over the k-subsets of N items."""
