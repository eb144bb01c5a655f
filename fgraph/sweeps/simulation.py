"""Learners' mean regret over many random tables of losses."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from fgraph._checks import Seed, whole_number
from fgraph._libraries import pd
from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.learner import Learner, Learners, named_learners
from fgraph.learners.losses import LossRange
from fgraph.learners.run import chosen_learner, play
from fgraph.regret.adversaries import Adversary
from fgraph.solvers.kernel import Floats
from fgraph.solvers.progress import Progress
from fgraph.sweeps.execution import check_executor, run_tasks

LossGenerator = Callable[[np.random.Generator], ArrayLike]

MAX_RUNS = 10_000_000
MAX_TASKS = 64  # each task ships the graph and the prepared learners once


def monte_carlo(
    graph: Graph,
    adversary: Adversary | LossGenerator,
    learners: Learners | None = None,
    runs: int = 100,
    seed: Seed = None,
    executor: Executor | None = None,
    *,
    loss_range: LossRange = (0, 1),
) -> "pd.DataFrame":
    """A row per learner: its `mean` regret over `runs` draws of the losses, with `stderr`, `worst` and `runs`.

    `adversary` is an `Adversary`, or a function from a numpy Generator to a table of losses. All learners meet the
    same draws, and draw i depends only on `seed` and i. `guarantee` is the mean of the runs' guarantees and
    `forces` the expected regret that the adversary proves; each is NaN where nothing is proved.

    >>> import fgraph as fg
    >>> graph = fg.delayed(200, 4)
    >>> row = monte_carlo(graph, fg.brownian_adversary(graph), fg.FlowHedge(), runs=200, seed=0).iloc[0]
    >>> bool(row["forces"] < row["mean"] < row["guarantee"])
    True
    """
    check_graph(graph)
    check_executor(executor)
    runs, draw = whole_number(runs, "runs", 1, MAX_RUNS), _generator(graph, adversary)
    entropy = np.random.default_rng(seed).integers(2**63, size=2).tolist()
    if learners is None:  # as `play` would choose it, which takes the number of actions
        actions = adversary.actions if isinstance(adversary, Adversary) else np.shape(draw(_stream(entropy, 0)))[-1]
        learners = chosen_learner(graph, None, loss_range, actions)
    if not (named := named_learners(learners)):
        raise ValueError("give at least one learner")
    prepared = [learner.prepare(graph) for learner in named.values()]
    size = math.ceil(runs / MAX_TASKS)
    batches = [range(first, min(first + size, runs)) for first in range(0, runs, size)]
    figures = np.empty((runs, len(prepared), 2))

    def collect(batch: range, future: Future[Floats]) -> None:
        figures[batch.start : batch.stop] = future.result()
        clock.tick(len(batch))

    with Progress("Monte Carlo", runs) as clock:
        tasks = ((batch, partial(_play, graph, draw, prepared, loss_range, entropy, batch)) for batch in batches)
        run_tasks(tasks, executor, collect, clock)
    regrets, guarantees = figures[..., 0], figures[..., 1]
    columns = {
        "mean": regrets.mean(axis=0),
        "stderr": regrets.std(axis=0, ddof=1) / math.sqrt(runs) if runs > 1 else math.nan,
        "worst": regrets.max(axis=0),
        "runs": runs,
        "guarantee": guarantees.mean(axis=0),
        "forces": adversary.forces if isinstance(adversary, Adversary) else math.nan,
    }
    return pd.DataFrame(columns, pd.Index(list(named), name="learner", tupleize_cols=False))


def _play(
    graph: Graph, draw: LossGenerator, learners: list[Learner], loss_range: LossRange, entropy: list[int], batch: range
) -> Floats:
    figures = np.empty((len(batch), len(learners), 2))
    for row, number in zip(figures, batch, strict=True):
        losses = draw(_stream(entropy, number))
        played = (play(graph, losses, learner, loss_range=loss_range) for learner in learners)
        row[:] = [(run.regret, math.nan if run.guarantee is None else run.guarantee) for run in played]
    return figures


def _stream(entropy: list[int], run: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(run,)))


def _generator(graph: Graph, adversary: Adversary | LossGenerator) -> LossGenerator:
    if isinstance(adversary, Adversary):
        if not adversary.graph.same_edges(graph):
            raise ValueError("this adversary belongs to another graph; pass adversary.losses to use its draws anyway")
        return adversary.losses
    if not callable(adversary):
        raise TypeError(
            f"adversary must be an Adversary or a function from a Generator to losses, not {type(adversary).__name__}"
        )
    return adversary
