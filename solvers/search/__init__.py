"""Searches over cliques and independent sets, and the solvers that are built on them."""
