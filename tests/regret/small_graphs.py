"""Checks every argument of the bracket against the exact game, on seeded small graphs.

python tests/regret/small_graphs.py [COUNT]
"""

import itertools
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from reference import KINDS, random_graph

import fgraph as fg
from fgraph.programs.minimax_game import Game

DRAWS = 30


def case(seed):
    """A third of the games have a range for each round, some of them 0, and a fifth have three or four actions."""
    rng = np.random.default_rng(seed)
    actions = int(rng.choice([2, 3, 4], p=[0.8, 0.15, 0.05]))
    rounds = int(rng.integers(2, {2: 9, 3: 5, 4: 4}[actions]))
    graph = random_graph(KINDS[seed % len(KINDS)], rounds, seed)
    if seed % 3:
        return graph, actions, (np.zeros(rounds), np.ones(rounds))
    low = rng.normal(size=rounds)
    return graph, actions, (low, low + rng.permutation([1, *rng.choice([0, 0.3, 1, 2, np.pi], rounds - 1)]))


def hard_tables(graph, actions, low, high, rng):
    """Up to 32 sequences of vertices (all of 6 rounds with two actions, but for mirror images), and fractional ones."""
    game = Game(graph, actions)
    chosen = rng.permutation(len(game.sequences) // 2)[:32]
    units = [*game.vertices[game.sequences[chosen]], *rng.beta(0.3, 0.3, (6, len(graph), actions))]
    return [np.clip(low[:, None] + unit * (high - low)[:, None], low[:, None], high[:, None]) for unit in units]


def faults(seed):
    graph, actions, (low, high) = case(seed)
    game, rng = {"loss_range": (low, high)}, np.random.default_rng(seed)
    bounds = fg.regret_bounds(graph, actions, time_limit=None, **game)
    bounds.verify()
    exact, slack = bounds.exact, 1e-7 * (1 + bounds.upper)
    unit = bounds.ceilings["exact minimax"] / exact.upper if exact.upper else 0
    if not exact.converged or bounds.upper - bounds.lower > slack:
        yield "the bracket is not exact"
    adversaries = bounds.adversaries | {"LB": fg.coin_adversary(graph, actions=actions, **game)}
    yield from (
        f"{name} is above minimax" for name, each in adversaries.items() if each.forces > unit * exact.upper + slack
    )
    yield from (
        f"{name} is below minimax" for name, each in bounds.ceilings.items() if each < unit * exact.lower - slack
    )

    # `verify` has already run the minimax strategy on every sequence of vertices, so it meets fractional ones only.
    tables, learners = hard_tables(graph, actions, low, high, rng), list(bounds.learners.values())
    if actions == 2 and "spectral learner" not in bounds.learners:
        learners.append(fg.SpectralLearner().for_ranges(high - low).prepare(graph))
    for learner, table in [*itertools.product(learners, tables), *itertools.product([bounds.learner], tables[-6:])]:
        run = fg.play(graph, table, learner, **game)
        if run.regret > (bounds.upper if run.guarantee is None else run.guarantee) + slack:
            yield f"{learner} has regret {run.regret}, above its guarantee"

    # The minimax learner is the strongest opponent at hand. Five standard errors allow for thousands of comparisons.
    name = list(adversaries)[seed // 15 % len(adversaries)]
    opponent = fg.MinimaxLearner(exact)
    regrets = [fg.play(graph, adversaries[name].losses(rng), opponent, **game).regret for _ in range(DRAWS)]
    if np.mean(regrets) + 5 * max(np.std(regrets), 0.1 * bounds.upper) / DRAWS**0.5 < adversaries[name].forces - slack:
        yield f"{name} forced {np.mean(regrets)}, not {adversaries[name].forces}"


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    failed = 0
    for seed in range(count):
        for fault in faults(seed):
            failed += 1
            print(f"seed {seed}: {fault}", flush=True)
        if (seed + 1) % 250 == 0 or seed + 1 == count:
            print(f"{failed} faults in {seed + 1:,} games", flush=True)
    sys.exit(bool(failed))
