"""What every learner promises, as checks that anyone can run on their own."""

import copy
import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from fgraph._checks import Seed, whole_number
from fgraph.graphs import batched, bounded_recall, delayed, from_events, parallel, window
from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.flow import FlowHedge
from fgraph.learners.learner import ContractError, Learner, as_learner
from fgraph.learners.live import LivePlay
from fgraph.learners.losses import Scale
from fgraph.learners.order import OrderHedge
from fgraph.learners.rules.base import BaseLearner
from fgraph.learners.run import play
from fgraph.learners.stepping import turns
from fgraph.learners.worst import ROUNDING, probe_for_leaks, search_worst_regret
from fgraph.solvers.kernel import Floats


class Checked(NamedTuple):
    """How many pairs of a graph and a number of actions passed, and why the learner refused the others."""

    passed: int
    refused: tuple[str, ...]


def check_learner(
    learner: Learner | BaseLearner,
    graphs: Sequence[Graph] | None = None,
    actions: Sequence[int] | None = None,
    *,
    trials: int = 100,
    seed: Seed = 0,
) -> Checked:
    """Raise `ContractError` at the first promise that a learner breaks. A rule is run on orders and on a flow.

    Its plays must be distributions, repeat exactly, leave the losses alone, and depend on no hidden loss. Live, with
    feedback in any legal order, and copied in mid-run, it must play as in replay. Its guarantee must survive a search
    of `trials` steps, and if it is `scale_free` the units must not matter. Passing is evidence, not proof.

    By default `graphs` are small ones of every kind, and `actions` one and two more than the learner picks.
    It may refuse a graph or a number of actions with a ValueError, but not all of them.

    >>> check_learner(OrderHedge())
    Checked(passed=16, refused=())
    """
    if isinstance(learner, BaseLearner):
        learners: list[Learner] = [OrderHedge(learner), *([FlowHedge(learner)] if learner.mergeable else [])]
    else:
        learners = [as_learner(learner)]
    graphs = _small_graphs() if graphs is None else [check_graph(graph) for graph in graphs]
    counts = [learner.picks + 1, learner.picks + 2] if actions is None else actions
    rng, passed, refused = np.random.default_rng(seed), 0, []
    for each, graph, count in product(learners, graphs, counts):
        losses = rng.beta(0.3, 0.3, (len(graph), whole_number(count, "actions", 1)))
        try:
            try:
                prepared = Scale.of((0, 1)).fit(each, graph)[1]
                play(graph, losses.copy(), prepared)
            except ValueError as refusal:
                if isinstance(refusal, ContractError):
                    raise
                refused.append(str(refusal))
                continue
            _check_case(graph, prepared, losses, trials, rng)
        except ContractError as fault:
            raise ContractError(f"{fault} (on {graph!r}, with {count} actions)") from None
        passed += 1
    if not passed:
        raise ContractError(f"nothing could be checked: {refused[0] if refused else 'no case was given'}")
    return Checked(passed, tuple(dict.fromkeys(refused)))


def _small_graphs() -> list[Graph]:
    return [
        delayed(6, 0),
        delayed(7, [2, 0, math.inf, 1, 0, 1, 0]),
        batched(7, [2, 3, 2]),
        from_events([4, 0, 6, 2, 2, 9], [7, 3, 8, 3, 5, 10]),
        parallel(delayed(3, 0), delayed(4, 1)),
        bounded_recall(8, 2),
        window(6, 1),
        delayed(40, 3),
    ]


def _check_case(graph: Graph, learner: Learner, losses: Floats, trials: int, rng: np.random.Generator) -> None:
    given = losses.copy()
    run = play(graph, given, learner)
    _require(np.array_equal(given, losses), f"{learner} changed the losses that it was given")
    _require(np.array_equal(run.plays, play(graph, given, learner).plays), f"{learner} played otherwise a second time")
    probe_for_leaks(graph, learner, losses, rng)
    if graph.is_acyclic:
        _check_live(graph, learner, losses, run.plays, rng)

    promised = learner.guarantee(graph, losses.shape[1])
    if promised is not None or run.guarantee is not None:
        worst = search_worst_regret(graph, learner, losses.shape[1], trials=trials, seed=rng)
        for each in (run, play(graph, worst.losses, learner)):
            bound = min(limit for limit in (promised, each.guarantee, math.inf) if limit is not None)
            fault = f"{learner} has the regret {each.regret:.6g}, above its guarantee of {bound:.6g}"
            _require(each.regret <= bound + ROUNDING * (1 + bound), fault)
    if learner.scale_free:
        scaled = play(graph, 4096 * losses - 1000, learner, loss_range=None)
        fault = f"{learner} claims to be scale_free, but its plays or its guarantee depend on the units"
        is_covered = scaled.guarantee is None or scaled.regret <= scaled.guarantee + 1e-5
        _require(is_covered and np.allclose(scaled.plays, run.plays, atol=1e-5), fault)


def _check_live(graph: Graph, learner: Learner, losses: Floats, plays: Floats, rng: np.random.Generator) -> None:
    """Feedback comes at random moments, and at the latest when a round needs it."""
    live, order = LivePlay(graph, losses.shape[1], learner), turns(graph).tolist()
    for turn, t in enumerate(order):
        needed = set(graph.visible(t).tolist())
        for s in rng.permutation(live.pending).tolist():
            if s in needed or rng.random() < 0.3:
                live.observe(s, losses[s])
        if turn == len(order) // 2:
            live = copy.copy(live)
        is_same = np.abs(live.predict(t) - plays[t]).max() <= ROUNDING
        _require(is_same, f"{learner} played round {t} otherwise live than in replay")


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise ContractError(fault)
