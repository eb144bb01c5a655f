"""Saving and loading: the archive, its schema and its migrations."""

from fgraph.saving.archive import load, save

__all__ = ["load", "save"]
