"""Learners that play on a feedback graph."""
