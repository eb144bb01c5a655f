from fgraph.learners.spectral import SpectralCertificate, SpectralLearner
from fgraph.programs.minimax import MinimaxRegret
from fgraph.programs.orthogonal import OrthogonalBound
from fgraph.programs.packings import Arcs, Colours, Packing
from fgraph.programs.upper import OrderBound
from fgraph.regret.adversary import MinimaxAdversary, SharedCoinAdversary
from fgraph.regret.arguments import exact_floor, packing_floors
from fgraph.regret.bracket import RegretBounds
from fgraph.regret.gaussian import OrthogonalAdversary, PackingAdversary
from fgraph.saving.schema import Kind, adding


def _bracket_of_packing(actions: int, bound: OrderBound, packing: Packing, exact: MinimaxRegret | None) -> RegretBounds:
    """Version 1 kept one packing, from which all its floors followed."""
    game = {"actions": actions}
    adversaries = (exact_floor(exact, game) if exact and actions > 1 else {}) | packing_floors(
        bound.graph, packing, game
    )
    return RegretBounds(actions, bound, adversaries, {}, exact)


GAME = "graph actions loss_range "

KINDS = [
    Kind("colours", Colours, "colours weights"),
    Kind("arcs", Arcs, "rounds starts lengths circumference"),
    Kind("spectral_certificate", SpectralCertificate, "graph ranges rows columns"),
    Kind("spectral_learner", SpectralLearner, "certificate ranges"),
    Kind(
        "minimax_regret",
        MinimaxRegret,
        "graph lower upper tol strategy distribution actions weights",
        was={"MinimaxRegret": adding(actions=2, weights=None)},
    ),
    Kind("orthogonal_bound", OrthogonalBound, "graph lower upper tol correlation prices weights"),
    Kind("regret_bounds", RegretBounds, "actions bound adversaries learners exact loss_range"),
    Kind("RegretBounds", None, "actions bound packing exact", read=_bracket_of_packing),
    Kind(
        "packing_adversary",
        PackingAdversary,
        GAME + "packing drift",
        was={"Adversary": adding(actions=2, loss_range=(0, 1))},
    ),
    Kind("shared_coin_adversary", SharedCoinAdversary, GAME + "colours"),
    Kind("orthogonal_adversary", OrthogonalAdversary, GAME + "blocks correlations"),
    Kind("minimax_adversary", MinimaxAdversary, GAME + "solution parts"),
]
