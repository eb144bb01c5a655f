"""What the programs know about each kind of graph. Importing a module here registers its structure."""

from fgraph.programs.structures import arrival, composite, expiring, transitive, window
from fgraph.programs.structures.general import Structure, formed, structure_of

__all__ = ["Structure", "arrival", "composite", "expiring", "formed", "structure_of", "transitive", "window"]
