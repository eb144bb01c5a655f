"""Seeded graphs built to hurt the solvers. Run this file to solve and verify many: hostile.py [COUNT [FIRST]]."""

import sys
import time

import networkx as nx
import numpy as np

import fgraph as fg


def size(rng, largest):
    return int(np.exp(rng.uniform(0, np.log(largest)))) + 1


def huge_batch(rng, scale):
    sizes = rng.integers(1, 4, size(rng, scale // 4))
    sizes[rng.integers(len(sizes))] = size(rng, 30 * scale)
    return fg.batched(sizes.sum(), sizes)


def wild_delays(rng, scale):
    rounds = size(rng, scale)
    return fg.delayed(rounds, np.floor(10 ** rng.uniform(0, 6, rounds)) - 1)


def heavy_tail(rng, scale):
    rounds = size(rng, scale)
    return fg.delayed(rounds, np.floor(size(rng, 30) * rng.pareto(rng.uniform(0.4, 2), rounds)))


def mostly_missing(rng, scale):
    rounds = size(rng, scale)
    arrives = rng.random(rounds) < 10 ** rng.uniform(-3, 0)
    return fg.delayed(rounds, np.where(arrives, rng.integers(0, size(rng, 50), rounds), np.inf))


def ties(rng, scale):
    start = rng.integers(0, size(rng, 40), size(rng, scale))
    return fg.from_events(start, start + rng.integers(0, size(rng, 4), len(start)), ties_visible=rng.random() < 0.5)


def regimes(rng, scale):
    lengths = [size(rng, scale // 4) for _ in range(rng.integers(2, 8))]
    return fg.delayed(sum(lengths), np.repeat([size(rng, scale // 4) - 2 for _ in lengths], lengths))


def deep_dag(rng, scale):
    return fg.random_partial_order(size(rng, scale), rng.uniform(0.3, 0.95), rng, reach=size(rng, 8))


def wide_dag(rng, scale):
    width, depth = size(rng, scale // 5), int(rng.integers(2, 6))
    dag = nx.empty_graph(width * depth, nx.DiGraph)
    for t in range(width, width * depth):
        dag.add_edges_from(((t // width - 1) * width + int(s), t) for s in rng.integers(0, width, rng.integers(4)))
    return fg.transitive(dag)


def long_edges(rng, scale):
    rounds = size(rng, scale // 4)
    return fg.random_partial_order(rounds, min(1.0, size(rng, 60) / rounds), rng)


def tree(rng, scale):
    rounds, flip = size(rng, scale), rng.choice([1, -1])
    parents = np.floor(np.arange(1, rounds) * rng.random(rounds - 1) ** (1 / size(rng, 100))).astype(int)
    return fg.transitive(nx.DiGraph((int(s), t)[::flip] for t, s in enumerate(parents, 1)))


def disconnected(rng, scale):
    parts = [TRANSITIVE[rng.integers(10)](rng, max(scale // 10, 20)) for _ in range(rng.integers(2, 9))]
    return fg.parallel(*parts, fg.delayed(size(rng, scale), rng.choice([0, np.inf])))


def nested(rng, scale):
    graph = deep_dag(rng, 20)
    for _ in range(rng.integers(2, 12)):
        other = fg.delayed(size(rng, scale // 8), rng.choice([0, 3, np.inf]))
        graph = (fg.series, fg.parallel)[rng.integers(2)](*(graph, other)[:: rng.choice([1, -1])])
    return graph


def window(rng, scale):
    return fg.window(size(rng, scale), size(rng, scale // 10) - 1, rng.choice([0, size(rng, 20)]))


def general(rng, scale):
    rounds, density = size(rng, 40), rng.uniform(0.15, 0.9)
    if rng.random() < 0.5:
        return fg.random_dag(rounds, density, rng)
    return fg.from_mask(rng.random((min(rounds, 28),) * 2) < density)


def expiring(rng, scale):
    start = rng.integers(0, size(rng, 300), size(rng, 300))
    end = start + np.floor(size(rng, 5) * rng.pareto(1.5, len(start)))
    return fg.from_events(
        start, end, expires=end + rng.integers(0, size(rng, 30), len(start) if rng.random() < 0.5 else None)
    )


def dropped(rng, scale):
    graph = fg.window(size(rng, 300), size(rng, 10), rng.choice([0, size(rng, 4)]))
    return fg.drop_edges(graph, rng.uniform(0, 0.5), rng)


def agents(rng, scale):
    network = nx.gnp_random_graph(size(rng, 6), rng.uniform(0.2, 0.9), int(rng.integers(10**6)))
    return fg.agents(network, size(rng, 40), size(rng, 5))


def attention(rng, scale):
    rounds = size(rng, 600)
    hubs = set(rng.integers(0, rounds, rng.integers(4)).tolist())
    return fg.longformer(rounds, size(rng, 12), hubs, dilation=rng.integers(1, 4), causal=rng.random() < 0.5)


def modules(rng, scale):
    """Nested compositions, handed over as shuffled edges."""
    graph = fg.from_mask(rng.random((size(rng, 5),) * 2) < 0.5)
    while len(graph) < 100 and rng.random() < 0.8:
        other = fg.from_mask(rng.random((size(rng, 5),) * 2) < rng.random())
        graph = (fg.series, fg.parallel, fg.lexicographic)[rng.integers(3)](*(graph, other)[:: rng.choice([1, -1])])
    order = rng.permutation(len(graph))
    return fg.from_mask(graph.matrix()[order][:, order])


TRANSITIVE = [huge_batch, wild_delays, heavy_tail, mostly_missing, ties, regimes, deep_dag, wide_dag, long_edges, tree]
FAMILIES = [*TRANSITIVE, disconnected, nested, window, general, expiring, dropped, agents, attention, modules]


def hostile_graph(seed, scale):
    return FAMILIES[seed % len(FAMILIES)](np.random.default_rng(seed), scale)


def hostile_weights(seed, rounds):
    """None for two graphs in three; otherwise spread over up to eight decades, and some zero."""
    rng = np.random.default_rng([seed, 1])
    weights = 10 ** rng.uniform(-rng.uniform(0, 8), 0, rounds) * (rng.random(rounds) >= rng.choice([0, 0.3]))
    return None if seed % 3 else weights


def solve_and_verify(graph, weights=None):
    upper, lower = fg.upper_bound(graph, weights=weights), fg.lower_bound(graph, weights=weights)
    bounds = [upper, lower, fg.lower_bound(graph, weights=weights, neighborhood="open")]
    if graph.is_transitive or len(graph) <= 41:
        bounds += [fg.independent_set_bound(graph, weights=weights, neighborhood=each) for each in ("open", "closed")]
        assert lower.lower * (1 - 1e-10) <= bounds[-1].upper
        assert bounds[-1].lower * (1 - 1e-10) <= upper.upper
    for bound in bounds:
        bound.verify(exact=len(graph) <= 3000)
        assert bound.gap <= 1e-8
    assert lower.lower * (1 - 1e-10) <= upper.upper
    if len(graph) <= 3000:
        basis = fg.order_basis(graph, weights=weights)
        basis.verify()
        assert upper.lower * (1 - 1e-10) <= basis.value <= 1.001 * upper.upper


def main(count=5000, first=0):
    failures, largest = 0, 0
    for seed in range(first, first + count):
        graph, started = hostile_graph(seed, 20_000), time.perf_counter()
        largest = max(largest, len(graph))
        try:
            solve_and_verify(graph, hostile_weights(seed, len(graph)))
            problem = "slow" if time.perf_counter() - started > 5 else ""
        except Exception as error:
            failures, problem = failures + 1, repr(error)[:150]
        if problem:
            print(seed, FAMILIES[seed % len(FAMILIES)].__name__, graph, problem, flush=True)
    print(f"{count} graphs of up to {largest} rounds, {failures} failures")
    return failures


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])) > 0)
