"""Feedback graphs and their builders."""
