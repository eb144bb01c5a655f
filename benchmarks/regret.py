"""The bracket on the regret: its width by family, the spectral learner, and the orthogonal bound against cvxpy."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cvxpy as cp
import numpy as np
from harness import duration, heading, options, ratio, row, timed

import fgraph as fg
from fgraph.programs.basis import Basis
from fgraph.programs.covers import OrderCover
from fgraph.programs.orthogonal_matrices import Search
from fgraph.solvers.ragged import Lists

SEED = 1


def families(rounds: int) -> Iterator[tuple[str, Callable[[], fg.Graph]]]:
    rng = np.random.default_rng(SEED)
    yield "constant delay 10", partial(fg.delayed, rounds, 10)
    yield "batches of 50", partial(fg.batched, rounds, 50)
    yield "recall 49", partial(fg.bounded_recall, rounds, 49)
    yield "window of 49 on each side", partial(fg.window, rounds, 49)
    yield "causal Longformer, radius 49, 3 global", partial(fg.longformer, rounds, 49, [0, 7, rounds // 2], causal=True)
    yield "delay 5 with recall 50", partial(fg.bounded_recall, rounds, 50, delay=5)
    yield "uniform delays 0..20", partial(fg.delayed, rounds, rng.integers(0, 21, rounds))
    yield "uniform delays 0..300", partial(fg.delayed, rounds, rng.integers(0, 301, rounds))
    yield "geometric delays, mean 15", partial(fg.delayed, rounds, rng.geometric(1 / 15, rounds))
    yield "Pareto delays, index 1.2", partial(fg.delayed, rounds, np.floor(5 * rng.pareto(1.2, rounds)))
    for density, reach in (0.5, 8), (0.3, 25), (0.3, 10):
        name = f"partial order, density {density} within {reach}"
        yield name, partial(fg.random_partial_order, rounds, density, SEED, reach=reach)
    yield "recall 30, a tenth dropped", lambda: fg.drop_edges(fg.bounded_recall(rounds, 30), 0.1, SEED)


def bracket(graph: fg.Graph, actions: int = 2, time_limit: float = 10.0) -> tuple[str, ...]:
    seconds, bounds = timed(partial(fg.regret_bounds, graph, actions, time_limit=time_limit), repeats=1)
    return f"{bounds.width:.3f}", duration(seconds), bounds.lower_argument


def widths(data: Path | None) -> None:
    sizes = 1_000, 10_000, 100_000
    for _, build in families(200):  # compile
        fg.regret_bounds(build(), time_limit=0.3)
    heading("Width of the two-action bracket", "Graph", *(f"T = {size:,}" for size in sizes), "Time", "Floor")
    for cases in zip(*map(families, sizes), strict=True):
        results = [bracket(build(), time_limit=limit) for (_, build), limit in zip(cases, (2, 5, 30), strict=True)]
        row(cases[0][0], *(width for width, _, _ in results), *results[-1][1:])


def others(data: Path | None) -> None:
    flights = fg.data.flights()
    heading("Width of the bracket on other games", "Graph", "Actions", "Width", "Time", "Floor")
    row("flights", 2, *bracket(fg.from_events(flights.scheduled, flights.landed)))
    for rounds, limit in (150, 2), (400, 4), (1_000, 10):
        row(f"random DAG, density 1/2, T = {rounds:,}", 2, *bracket(fg.random_dag(rounds, 0.5, SEED), 2, limit))
    for actions in 3, 10, 1_000:
        row("constant delay 9, T = 10,000", f"{actions:,}", *bracket(fg.delayed(10_000, 9), actions))


def greedy_basis(graph: fg.Graph) -> Basis:
    """Peel off one greedy order after another. Each round must see earlier rounds only."""
    sees, left, orders = graph.matrix().astype(bool).toarray(), np.ones(len(graph), bool), []
    while left.any():
        candidates, order = left.copy(), []
        while candidates.any():
            order.append(latest := np.flatnonzero(candidates)[-1])
            candidates &= sees[latest]
        left[order] = False
        orders.append(np.array(order[::-1]))
    shares = np.sqrt([len(order) for order in orders])
    return Basis(graph, OrderCover(Lists.of(orders), shares / shares.sum()))


def spectral(data: Path | None) -> None:
    """The other two learners get the better of their own basis and a greedy one."""
    columns = "SpectralLearner", "over T^(3/4)", "Time", "HeatLearner", "OrderHedge"
    heading("Guarantees for two actions on random DAGs of density 1/2", "T", *columns)
    for rounds in 1_000, 8_000:
        graph = fg.random_dag(rounds, 0.5, SEED)
        seconds, own = timed(partial(fg.SpectralLearner().guarantee, graph, 2), repeats=1)
        basis = min(fg.OrderHedge().prepare(graph).basis, greedy_basis(graph), key=lambda each: each.value)
        rivals = fg.HeatLearner.on(basis).guarantee(graph, 2), fg.OrderHedge(basis=basis).guarantee(graph, 2)
        row(f"{rounds:,}", f"{own:.0f}", f"{own / rounds**0.75:.3f}", duration(seconds), *(f"{x:.0f}" for x in rivals))


def by_scs(graph: fg.Graph, scale: float, eps: float) -> tuple[float, float]:
    """The seconds that SCS takes with the objective divided by `scale`, and the gap that its answer then certifies."""
    model = fg.programs.orthogonal_model(graph)

    def solve() -> None:
        model.objective = cp.Maximize(cp.sum(model.variables["correlation"]) / scale)
        model.solve(solver="SCS", eps=eps, max_iters=300)

    seconds, _ = timed(solve, repeats=1)
    search = Search(graph, np.ones(len(graph)))
    search.offer(model.variables["correlation"].value, model.constraints["semidefinite"].dual_value * scale + 1)
    return seconds, search.best.gap


def orthogonal(data: Path | None) -> None:
    """SCS is the only solver of cvxpy's that fits: Clarabel would factor a dense matrix of 45,150 rows, and QOCO has
    no semidefinite cone. Its time leaves out the certificates, and ours includes them."""
    columns = "OB", "fgraph", "SCS as written", "SCS, best of 4 settings", "Speed-up"
    heading("orthogonal_bound to 1e-3 on random DAGs of 300 rounds", "Density", *columns)
    for density in 0.5, 0.8:
        graph = fg.random_dag(300, density, SEED)
        own, bound = timed(partial(fg.orthogonal_bound, graph))
        plain = by_scs(graph, 1, 1e-4)
        tuned = [by_scs(graph, scale, eps) for scale in (100, 300) for eps in (3e-4, 3e-5)]
        best = min((seconds for seconds, gap in [plain, *tuned] if gap <= 1e-3), default=math.nan)
        as_written = duration(plain[0]) + f", stopped at {plain[1]:.0e}" * (plain[1] > 1e-3)
        row(density, f"{bound.value:.1f}", duration(own), as_written, duration(best), ratio(best, own))


if __name__ == "__main__":
    options(__doc__, {"widths": widths, "others": others, "spectral": spectral, "orthogonal": orthogonal})
