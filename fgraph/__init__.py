"""Certified regret bounds and learners for online learning with temporal feedback graphs."""
