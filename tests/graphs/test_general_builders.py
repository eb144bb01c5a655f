"""The builders of graphs that need not be transitive, each against its definition."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import TRIANGLE, graphs, random_graph, sees

import fgraph as fg
from fgraph.graphs import editing, recognition

SEEDS, ROUNDS = st.integers(0, 10**6), st.integers(1, 12)


def lags(rounds):
    return np.arange(rounds)[:, None] - np.arange(rounds)


def check(graph, matrix):
    assert (sees(graph) == matrix).all()
    assert graph.is_transitive == (not ((matrix @ matrix) & ~matrix).any())


def form(graph):
    return type(graph).__name__


@pytest.fixture(params=[0, 10**6], ids=["as if large", "small"], scope="module")
def either_size(request):
    with pytest.MonkeyPatch.context() as patch:
        for module in (editing, recognition):
            patch.setattr(module, "FEW_EDGES", request.param)
        yield


@given(ROUNDS, st.integers(0, 6), st.integers(0, 6), SEEDS)
def test_recall_with_delay(rounds, memory, delay, seed):
    lag = lags(rounds)
    for delays in (delay, np.random.default_rng(seed).choice([0, 1, 3, np.inf], rounds)):
        check(fg.bounded_recall(rounds, memory, delay=delays), (lag > delays) & (lag <= delays + memory))


@given(st.lists(st.integers(1, 3), min_size=1, max_size=6), st.integers(0, 6))
def test_batches_with_recall(sizes, memory):
    batch = np.repeat(np.arange(len(sizes)), sizes)
    lag = batch[:, None] - batch
    check(fg.batched(sum(sizes), sizes, memory=memory), (lag > 0) & (lag <= memory))


@given(ROUNDS, st.booleans(), SEEDS)
def test_logs_whose_data_expires(rounds, ties, seed):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 12, rounds)
    end, now = start + rng.choice([0, 0, 1, 2, np.nan], rounds), start[:, None]
    arrived = (end <= now) & (start < now) if ties else end < now
    for expiry in (start + rng.choice([-1, 1, 2, 4, np.nan], rounds), start // 4 * 4 + 3):
        check(fg.from_events(start, end, expires=expiry, ties_visible=ties), arrived & ~(now > expiry))


def test_sessions_that_expire_together_are_a_partial_order_of_any_size():
    start = pd.Series(pd.date_range("2024-01-01", periods=200_000, freq="s"))
    graph = fg.from_events(start, start + pd.Timedelta("5s"), expires=start.dt.floor("D") + pd.Timedelta("86399s"))
    assert (graph.kind, graph.visible(86_407).tolist()) == ("transitive", [86_400, 86_401])


@given(ROUNDS, st.integers(0, 4), st.sets(st.integers(0, 11), max_size=4), st.integers(1, 3), st.booleans())
def test_longformer(either_size, rounds, radius, hubs, dilation, causal):
    hubs = [t % rounds for t in hubs]
    lag, hub = lags(rounds), np.isin(np.arange(rounds), hubs)
    expected = ((abs(lag) <= radius * dilation) & (lag % dilation == 0)) | hub | hub[:, None]
    check(
        fg.longformer(rounds, radius, hubs, dilation=dilation, causal=causal),
        expected & (lag > 0 if causal else lag != 0),
    )


@given(ROUNDS, st.integers(0, 4), st.integers(0, 13))
def test_sink_attention(rounds, memory, sinks):
    lag = lags(rounds)
    check(fg.sink_attention(rounds, memory, sinks), (lag > 0) & ((lag <= memory) | (np.arange(rounds) < sinks)))


@given(ROUNDS, st.integers(1, 4), st.booleans(), SEEDS)
def test_block_sparse(rounds, size, causal, seed):
    block, lag = np.arange(rounds) // size, lags(rounds)
    layout = np.random.default_rng(seed).random((block[-1] + 1,) * 2) < 0.6
    expected = layout[np.ix_(block, block)] & (lag > 0 if causal else lag != 0)
    check(fg.block_sparse(layout, size, causal=causal, rounds=rounds), expected)


@given(st.integers(1, 24), st.sets(st.integers(-3, 8).filter(bool), max_size=5))
def test_lags(either_size, rounds, chosen):
    check(fg.lagged(rounds, chosen), np.isin(lags(rounds), list(chosen)))


@given(st.integers(1, 4), st.integers(1, 9), st.none() | st.integers(0, 4), st.booleans(), st.booleans(), SEEDS)
def test_agents(either_size, count, steps, memory, directed, slow, seed):
    network, delay = nx.gnp_random_graph(count, 0.6, seed, directed), "ms" if slow else None
    nx.set_edge_attributes(network, {edge: 1 + sum(edge) % 3 for edge in network.edges}, "ms")
    distance = np.maximum(nx.floyd_warshall_numpy(network, weight=delay), 1)
    step, agent = divmod(np.arange(count * steps), count)
    age = step[:, None] - step
    expected = (age >= distance[agent, agent[:, None]]) & (age <= (np.inf if memory is None else memory))
    check(fg.agents(network, steps, memory, delay=delay), expected)


@given(ROUNDS, st.data())
def test_intersection(rounds, data):
    small = st.integers(0, 4)
    some = st.one_of(
        st.builds(random_graph, st.sampled_from(["arrival", "transitive", "window", "cyclic"]), st.just(rounds), SEEDS),
        st.builds(fg.bounded_recall, st.just(rounds), small, delay=small),
        st.builds(fg.batched, st.just(rounds), st.integers(1, 4)),
    )
    one, other = data.draw(some), data.draw(some)
    check(fg.intersection(one, other), sees(one) & sees(other))


@given(graphs(rounds=8), SEEDS)
def test_edits(either_size, graph, seed):
    matrix = sees(graph)
    chosen = (np.random.default_rng(seed).random(matrix.shape) < 0.1) & (lags(len(graph)) != 0)
    check(fg.add_edges(graph, np.argwhere(chosen.T)), matrix | chosen)
    check(fg.remove_edges(graph, np.argwhere((chosen & matrix).T)), matrix & ~chosen)


def test_edits_go_by_label():
    graph = fg.add_edges(fg.from_networkx(nx.DiGraph([("a", "b"), ("b", "c")])), [("a", "c")])
    assert graph == fg.transitive(nx.path_graph("abc", nx.DiGraph))


@given(graphs(rounds=8), SEEDS)
def test_lost_feedback_depends_on_the_edges_and_not_on_their_form(graph, seed):
    matrix, lost = sees(graph), np.random.default_rng(seed).random(len(graph)) < 0.3
    check(fg.drop_losses(graph, 0.3, seed), matrix & ~lost)
    assert fg.drop_edges(graph, 0.3, seed) == fg.drop_edges(fg.from_mask(matrix), 0.3, seed)
    assert not (sees(fg.drop_edges(graph, 0.3, seed)) & ~matrix).any()


def test_edges_are_dropped_at_the_rate_asked():
    graph = fg.bounded_recall(2000, 30)
    assert fg.drop_edges(graph, 0.1, 0).edge_count / graph.edge_count == pytest.approx(0.9, abs=0.005)


def test_an_edge_list_gives_back_the_expiring_form():
    for graph in (fg.bounded_recall(200, 20, delay=5), fg.batched(200, 9, memory=5)):
        assert fg.from_mask(graph.matrix()).stored_like(graph)


@pytest.mark.parametrize(
    ("build", "stored"),
    [
        (lambda: fg.sink_attention(131_072, 1024), "CompositeGraph"),
        (lambda: fg.longformer(100_000, 512, [0, 50_000]), "CompositeGraph"),
        (lambda: fg.longformer(100_000, 1024, range(0, 100_000, 50), causal=True), "GlobalRoundsGraph"),
        (lambda: fg.lexicographic(*[TRIANGLE] * 10), "CompositeGraph"),
        (lambda: fg.block_sparse(np.eye(99) + np.eye(99, k=-1), 1024), "CompositeGraph"),
        (lambda: fg.bounded_recall(100_000, 5000, delay=7), "ExpiringGraph"),
        (lambda: fg.intersection(fg.batched(100_000, 9), fg.bounded_recall(100_000, 5000)), "ExpiringGraph"),
        (lambda: fg.agents(nx.cycle_graph(8), 60_000, 16), "PeriodicGraph"),
        (lambda: fg.remove_edges(fg.delayed(100_000, 3), [(5, 500)]), "EditedGraph"),
        (lambda: fg.remove_edges(fg.delayed(100_000, 3), [(5, 9)]), "ArrivalGraph"),
    ],
)
def test_more_edges_than_can_be_listed_are_stored(build, stored):
    graph = build()
    assert form(graph) == stored
    assert graph.edge_count > 50_000_000
    assert len(graph.visible(len(graph) - 1)) == graph.visible_counts[-1]
    assert graph.is_acyclic in (True, False)


def test_large_graphs_in_different_forms_are_equal():
    rounds, edge = 100_000, [(5, 500)]
    one = fg.series(fg.bounded_recall(rounds, 900), fg.delayed(1, 0))
    assert one == fg.longformer(rounds + 1, 900, [rounds], causal=True) != fg.remove_edges(one, edge)
    assert fg.add_edges(fg.remove_edges(one, edge), edge) == one


@pytest.mark.parametrize(
    ("build", "error", "cause"),
    [
        (lambda: fg.from_events([0], [1], expires=24), TypeError, "end \\+ duration"),
        (lambda: fg.from_events([0], [1], expires=[1, 2]), ValueError, "2 times of expiry"),
        (lambda: fg.from_events([0], [1], expires=["2024-01-01"]), ValueError, "expires holds datetimes"),
        (lambda: fg.lagged(9, [0, 1]), ValueError, "its own loss"),
        (lambda: fg.lagged(9, [1.5]), ValueError, "whole numbers"),
        (lambda: fg.lagged(9, 7), TypeError, "such as"),
        (lambda: fg.agents(8, 10), TypeError, "networkx graph"),
        (lambda: fg.agents(nx.path_graph(2), 10, delay="ms"), TypeError, "'ms' of the link from 0 to 1"),
        (lambda: fg.block_sparse(np.eye(2), 4, rounds=9), ValueError, "3 blocks"),
        (lambda: fg.intersection(TRIANGLE, fg.delayed(4, 0)), ValueError, "same rounds"),
        (lambda: fg.intersection(*(TRIANGLE.labelled(tuple(x)) for x in ("abc", "cba"))), ValueError, "same labels"),
        (lambda: fg.drop_edges(TRIANGLE, 10), ValueError, "probability"),
        (lambda: fg.add_edges(TRIANGLE, (0, 1)), TypeError, "pairs"),
        (lambda: fg.add_edges(TRIANGLE, [(1, 1)]), ValueError, "self loop"),
        (lambda: fg.add_edges(TRIANGLE, [(1, 3)]), ValueError, "no round 3"),
        (lambda: fg.remove_edges(TRIANGLE, [(1, 0)]), ValueError, "round 0 does not see round 1"),
    ],
)
def test_bad_input_names_its_cause(build, error, cause):
    with pytest.raises(error, match=cause):
        build()
