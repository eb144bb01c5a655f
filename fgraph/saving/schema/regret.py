from fgraph.programs.minimax import MinimaxRegret
from fgraph.regret.adversaries import Adversary
from fgraph.regret.bracket import RegretBounds
from fgraph.saving.schema import Kind

KINDS = [
    Kind("minimax_regret", MinimaxRegret, "graph lower upper tol strategy distribution", was="MinimaxRegret"),
    Kind("regret_bounds", RegretBounds, "actions bound packing exact", was="RegretBounds"),
    Kind("adversary", Adversary, "graph packing drift", was="Adversary"),
]
