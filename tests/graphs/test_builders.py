import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import TRIANGLE, graphs, is_order, sees, shuffled_dag
from scipy import sparse
from scipy.linalg import block_diag

import fgraph as fg
from fgraph.solvers.ragged import Lists


def lags(rounds):
    return np.arange(rounds)[:, None] - np.arange(rounds)


@given(st.lists(st.sampled_from([0, 1, 2, 5, 40, np.inf]), min_size=1, max_size=12))
def test_a_loss_is_first_seen_one_round_after_its_delay(delays):
    assert (sees(fg.delayed(len(delays), delays)) == (lags(len(delays)) > np.array(delays))).all()


@given(st.lists(st.integers(1, 4), min_size=1, max_size=5))
def test_a_round_sees_the_earlier_batches(sizes):
    batch = np.repeat(np.arange(len(sizes)), sizes)
    assert (sees(fg.batched(sum(sizes), sizes)) == (batch[:, None] > batch)).all()


def test_the_last_batch_may_be_short():
    assert (sees(fg.batched(7, 3)) == sees(fg.batched(7, [3, 3, 1]))).all()
    assert not sees(fg.batched(3, 10**12)).any()


@given(st.integers(1, 9), st.integers(0, 10), st.integers(0, 10))
def test_windows(rounds, before, after):
    lag = lags(rounds)
    assert (sees(fg.window(rounds, before, after)) == ((lag <= before) & (-lag <= after) & (lag != 0))).all()
    assert (sees(fg.bounded_recall(rounds, before)) == ((lag <= before) & (lag > 0))).all()


@given(st.integers(1, 25), st.floats(0, 0.6), st.integers(0, 10**6))
def test_transitive_is_the_closure(rounds, density, seed):
    dag = shuffled_dag(rounds, density, np.random.default_rng(seed))
    closure = nx.transitive_closure_dag(dag)
    assert set(fg.transitive(dag).to_networkx().edges) == set(closure.edges)
    assert fg.from_networkx(closure).is_transitive
    assert fg.from_networkx(dag).is_transitive == (len(dag.edges) == len(closure.edges))


def test_edges_longer_than_the_reduction_window_are_kept():
    dag = shuffled_dag(1500, 0.004, np.random.default_rng(0))
    graph = fg.transitive(dag)
    assert all(set(graph.visible(t)) == nx.ancestors(dag, t) for t in range(0, 1500, 7))
    values = np.random.default_rng(0).random(1500)
    np.testing.assert_allclose(graph.visible_sum(values), graph.matrix() @ values)
    np.testing.assert_allclose(graph.viewer_sum(values), graph.matrix().T @ values)


def test_a_long_chain_with_shortcuts_stays_small():
    dag = nx.path_graph(30_000, nx.DiGraph)
    dag.add_edges_from((t, t + 3) for t in range(29_000))
    assert fg.transitive(dag).network.arcs <= 60_000


@given(graphs(rounds=9))
def test_every_way_in_gives_the_same_graph(graph):
    matrix = sees(graph)
    rebuilt = [
        fg.from_networkx(graph.to_networkx()),
        fg.from_mask(matrix | np.eye(len(graph), dtype=bool)),
        fg.from_adjacency(sparse.coo_array(matrix.T)),
        fg.from_visible([graph.visible(t).tolist() for t in range(len(graph))]),
    ]
    transitive = not ((matrix @ matrix) & ~matrix).any()
    for other in rebuilt:
        assert (sees(other) == matrix).all()
        assert other.is_transitive == graph.is_transitive == transitive
        assert other.is_acyclic == nx.is_directed_acyclic_graph(graph.to_networkx())
        assert other.kind == graph.kind or graph.kind == "transitive"


@given(graphs(rounds=8), st.integers(0, 10**6))
def test_queries_agree_with_the_matrix(graph, seed):
    rng, matrix = np.random.default_rng(seed), sees(graph)
    values = rng.random((len(graph), 2))
    np.testing.assert_allclose(graph.visible_sum(values), matrix @ values)
    np.testing.assert_allclose(graph.viewer_sum(values[:, 0]), matrix.T @ values[:, 0])
    assert (graph.unseen == ~matrix.any(axis=0)).all()
    for sequence in rng.integers(0, len(graph), (20, 3)):
        for length in (2, 3):
            assert graph.are_orders(Lists.of([[0], sequence[:length]])) == is_order(matrix, sequence[:length])
    if graph.is_acyclic:
        assert not np.triu(matrix[np.ix_(graph.playing_order, graph.playing_order)]).any()


@given(graphs(rounds=4), graphs(rounds=4))
def test_compositions(one, other):
    a, b = sees(one), sees(other)
    side_by_side = block_diag(a, b)
    assert (sees(fg.parallel(one, other)) == side_by_side).all()
    side_by_side[len(a) :, : len(a)] = True
    assert (sees(fg.series(one, other)) == side_by_side).all()
    assert (sees(fg.lexicographic(one, other)) == np.kron(a, np.ones(b.shape)) + np.kron(np.eye(len(a)), b)).all()


def test_arrival_graphs_in_series_are_an_arrival_graph():
    assert fg.series(fg.delayed(50_000, 3), fg.batched(50_000, 7)).kind == "arrival"


def test_random_families_are_seeded_and_as_dense_as_asked():
    dag = fg.random_dag(200, 0.3, seed=1)
    assert (sees(dag) == sees(fg.random_dag(200, 0.3, seed=1))).all()
    assert sees(dag).sum() / (200 * 199 / 2) == pytest.approx(0.3, abs=0.015)
    assert not np.triu(sees(dag)).any()
    assert (sees(fg.random_dag(9, 1.0, reach=2)) == sees(fg.bounded_recall(9, 2))).all()
    closure = fg.transitive(fg.random_dag(30, 0.1, seed=2).to_networkx())
    assert (sees(fg.random_partial_order(30, 0.1, seed=2)) == sees(closure)).all()


def test_labels_are_kept():
    graph = fg.from_networkx(nx.DiGraph([("b", "a"), ("a", ("c", 1))]))
    assert graph.labels == ("b", "a", ("c", 1))
    assert graph.visible(graph.index("a")).tolist() == [0]
    assert set(graph.to_networkx().edges) == {("b", "a"), ("a", ("c", 1))}
    assert fg.from_networkx(nx.DiGraph([(2, 0), (0, 1)])).visible(0).tolist() == [2]
    frame = pd.DataFrame([[1, 0], [0, 0]], index=["x", "y"], columns=["y", "x"])
    assert set(fg.from_adjacency(frame).to_networkx().edges) == {("x", "y")}


@pytest.mark.parametrize(
    ("build", "error", "cause"),
    [
        (lambda: fg.delayed(5, -1), ValueError, "negative"),
        (lambda: fg.delayed(3, [0, 1.5, 0]), ValueError, "position 1 is fractional"),
        (lambda: fg.delayed(3, [0, np.nan, 0]), ValueError, "NaN"),
        (lambda: fg.delayed(3, [0, 1]), ValueError, "2 delays were given for 3 rounds"),
        (lambda: fg.delayed(3, "1"), TypeError, "must hold real numbers"),
        (lambda: fg.delayed(0, 1), ValueError, "at least 1"),
        (lambda: fg.batched(5, [2, 2]), ValueError, "add up to 4"),
        (lambda: fg.batched(5, 0), ValueError, "zero"),
        (lambda: fg.bounded_recall(5, 1.5), ValueError, "whole number"),
        (lambda: fg.transitive(nx.cycle_graph("abc", nx.DiGraph)), ValueError, "cycle, 'b' -> 'c' -> 'a' -> 'b'"),
        (lambda: fg.transitive(nx.DiGraph([(0, 0)])), ValueError, "self loop"),
        (lambda: fg.from_networkx(nx.DiGraph([("a", "a")])), ValueError, "'a' has a self loop"),
        (lambda: fg.from_networkx(nx.path_graph(3)), TypeError, "directed"),
        (lambda: fg.from_networkx(nx.DiGraph()), ValueError, "at least 1"),
        (lambda: fg.from_visible([[], [5]]), ValueError, "5 is listed"),
        (lambda: fg.from_mask(np.ones((2, 3))), ValueError, "square"),
        (lambda: fg.from_mask([[0, -np.inf], [0, 0]]), ValueError, "mask == 0"),
        (lambda: TRIANGLE.visible(3), ValueError, "no round 3"),
        (lambda: fg.upper_bound(nx.DiGraph([(0, 1)])), TypeError, "from_networkx"),
    ],
)
def test_bad_input_names_its_cause(build, error, cause):
    with pytest.raises(error, match=cause):
        build()


def test_a_masked_delay_is_named():
    with pytest.raises(ValueError, match="position 1 is missing"):
        fg.delayed(3, np.ma.array([0, 0, 0], mask=[0, 1, 0]))


def test_a_frame_of_edges_names_the_same_rounds_on_both_axes():
    edges = [[0, 1], [0, 0]]
    with pytest.raises(ValueError, match="must name the same rounds"):
        fg.from_adjacency(pd.DataFrame(edges, list("ab"), list("cd")))
    with pytest.raises(ValueError, match="holds nan"):
        fg.from_adjacency(np.ma.array(edges, mask=edges))
    assert list(fg.from_adjacency(pd.DataFrame([[1, 0], [0, 0]], [5, 6], ["6", "5"])).to_networkx().edges) == [(5, 6)]


def test_a_view_of_a_multigraph():
    view = nx.MultiDiGraph([(0, 1), (0, 1), (1, 2), (0, 2)]).edge_subgraph([(0, 1, 1), (1, 2, 0)])
    assert sorted(fg.from_networkx(view).to_networkx().edges) == [(0, 1), (1, 2)]
