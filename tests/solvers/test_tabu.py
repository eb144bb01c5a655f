"""The tabu search against enumeration, and what it spares the exact search."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fgraph as fg
from fgraph.solvers.search.orders import OrderOracle
from fgraph.solvers.search.tabu import heavy_cliques


@given(st.integers(1, 25), st.sampled_from([0, 0.3, 0.7, 1]), st.integers(0, 10**6))
def test_it_finds_the_heaviest_clique_and_nothing_false(size, density, seed):
    graph, rng = nx.gnp_random_graph(size, density, seed), np.random.default_rng(seed)
    apart, x = nx.to_numpy_array(graph) == 0, rng.uniform(0.1, 1, size) * 10.0 ** rng.integers(-9, 9)
    heaviest = max(x[clique].sum() for clique in nx.find_cliques(graph))
    found = heavy_cliques(apart, x, 0.7 * heaviest, 5000, seed)
    assert len({frozenset(clique.tolist()) for clique in found}) == len(found) > 0
    for clique in found:
        assert apart[np.ix_(clique, clique)].sum() == len(clique) and x[clique].sum() > 0.7 * heaviest
    assert heavy_cliques(apart, x, (1 - 1e-8) * heaviest, 50_000, seed).sums(x).max() == pytest.approx(heaviest)
    assert len(heavy_cliques(apart, x, (1 + 1e-12) * heaviest, 5000, seed)) == 0


def test_a_dense_graph_needs_far_fewer_proofs(monkeypatch):
    graph, efforts, sweep = fg.random_dag(230, 0.5, seed=0), [], OrderOracle.sweep
    monkeypatch.setattr(OrderOracle, "sweep", lambda *given: efforts.append(given[3]) or sweep(*given))
    bound, proofs = fg.upper_bound(graph), sum(effort > 1 for effort in efforts)
    bound.verify()
    efforts.clear()
    monkeypatch.setattr(OrderOracle, "_apart", None)
    assert fg.upper_bound(graph).value == pytest.approx(bound.value, rel=2e-8)
    assert proofs < 0.75 * sum(effort > 1 for effort in efforts)
