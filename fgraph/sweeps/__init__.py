"""Many solves or many runs in one call, here or on any executor. docs/sweeps.md is the manual."""

from fgraph.sweeps.comparison import compare, sweep
from fgraph.sweeps.growth import growth_exponents
from fgraph.sweeps.simulation import monte_carlo

__all__ = ["compare", "growth_exponents", "monte_carlo", "sweep"]
