"""The learner and the range of its losses, as flags."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Callable

import fgraph as fg
from fgraph.cli import values
from fgraph.cli.messages import UsageError
from fgraph.graphs.base import Graph
from fgraph.learners.losses import LARGEST, LossRange
from fgraph.learners.run import chosen_learner

_ON_A_BASE: dict[str, Callable[[fg.BaseLearner], fg.Learner]] = {
    "guarded-hedge": fg.GuardedHedge,
    "flow-hedge": fg.FlowHedge,
    "order-hedge": fg.OrderHedge,
}
_PLAIN: dict[str, Callable[[], fg.Learner]] = {
    "pooled-hedge": fg.PooledHedge,
    "leader-hedge": fg.LeaderHedge,
    "heat": fg.HeatLearner,
    "spectral": fg.SpectralLearner,
    "minimax": fg.MinimaxLearner,
    "uniform": lambda: fg.VisibleHedge(0),
    "follow-the-leader": lambda: fg.VisibleHedge(math.inf),
}
LEARNERS = (*_ON_A_BASE, *_PLAIN, "visible-hedge")


def add_learner_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the learner")
    add = group.add_argument
    add("--learner", choices=LEARNERS, metavar="NAME", help=f"{', '.join(LEARNERS)} (default: chosen for the graph)")
    add("--adaptive", action="store_true", help="build on AdaHedge, as is done whenever the range is unknown")
    add("--rate", type=values.real(0), help="the learning rate of visible-hedge")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--loss-range",
        type=_end,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="numbers, or columns of --losses (default there: 0 1)",
    )
    add("--unknown-range", action="store_true", help="losses may be any numbers; the default for --forecasts")


def loss_range(options: Namespace, default: LossRange) -> LossRange:
    """Call this before any file is read: it also checks that the learner's flags fit together."""
    if (options.learner == "visible-hedge") != (options.rate is not None):
        raise UsageError("--learner visible-hedge and --rate go together")
    if options.adaptive and options.learner not in (None, *_ON_A_BASE):
        raise UsageError(f"--adaptive applies only to {', '.join(_ON_A_BASE)}")
    if options.loss_range is None:
        return None if options.unknown_range else default
    low, high = options.loss_range
    if isinstance(low, str) or isinstance(high, str):
        if getattr(options, "losses", None) is None:
            raise UsageError("--loss-range takes columns only with --losses")
    elif not low < high:
        raise UsageError(f"--loss-range needs LOW below HIGH, not {low:g} and {high:g}")
    return low, high


def _end(text: str) -> float | str:
    """A number, or the name of a column."""
    return text if isinstance(values.number_or_text(text), str) else values.real(-LARGEST, LARGEST)(text)


def named_learner(options: Namespace, graph: Graph, loss_range: LossRange) -> fg.Learner | None:
    """None leaves the choice to the library."""
    if options.learner is None:
        return chosen_learner(graph, None, None) if options.adaptive else None
    if options.learner in _ON_A_BASE:
        return _ON_A_BASE[options.learner](fg.AdaHedge() if options.adaptive or loss_range is None else fg.Hedge())
    return _PLAIN[options.learner]() if options.rate is None else fg.VisibleHedge(options.rate)
