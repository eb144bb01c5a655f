"""Numerical engines on arrays. They know nothing of graphs, programs or learners."""
