import itertools
import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import graphs, sees

import fgraph as fg
from fgraph.graphs.expiring import ExpiringGraph
from fgraph.programs.packings import Arcs
from fgraph.programs.structures import structure_of
from fgraph.regret.adversary import SharedCoinAdversary
from fgraph.solvers.colouring.coins import law_of_sum
from fgraph.solvers.colouring.timeline import heaviest_points
from fgraph.solvers.progress import Progress


def expiring(rounds, seed):
    rng = np.random.default_rng(seed)
    turn = rng.permutation(rounds)
    first = np.minimum(turn + rng.integers(1, 5, rounds), rounds)
    last = np.minimum(first + rng.integers(-1, 8, rounds), rounds - 1)
    return ExpiringGraph(*(each.astype(np.int32) for each in (turn, first, last)))


EXPIRING = st.builds(expiring, st.integers(1, 30), st.integers(0, 10**6))
SMALL = graphs(rounds=5)
FORMS = st.one_of(
    graphs(rounds=25),
    EXPIRING,
    st.builds(fg.lexicographic, SMALL, SMALL),
    st.builds(fg.series, SMALL, EXPIRING, SMALL),
    st.builds(fg.parallel, EXPIRING, SMALL),
    st.builds(
        fg.longformer, st.just(20), st.integers(0, 4), st.sets(st.integers(0, 19), max_size=3), causal=st.booleans()
    ),
)


def convolved(sizes):
    """The law of the sum, one coin at a time."""
    chances = np.ones(1)
    for size in sizes:
        chances = (np.pad(chances, (2 * size, 0)) + np.pad(chances, (0, 2 * size))) / 2
    return np.arange(len(chances)) - sum(sizes), chances


@given(FORMS, st.integers(0, 10**6))
def test_every_search_gives_a_colouring(graph, seed):
    weights, edges = np.random.default_rng(seed).choice([0, 1, 1, 2.5], len(graph)), sees(graph)
    for colours in structure_of(graph).colourings(weights, Progress("")):
        assert not (edges & (colours == colours[:, None])).any()


@given(FORMS, st.integers(0, 10**6))
def test_independence_is_judged_as_the_edges_say(graph, seed):
    rng, edges = np.random.default_rng(seed), sees(graph)
    for size in 2, 3, 6:
        rounds, sets = rng.integers(len(graph), size=size), rng.integers(2, size=size)
        expected = not (edges[np.ix_(rounds, rounds)] & (sets == sets[:, None])).any()
        assert graph.are_independent(rounds, sets) == expected


@given(st.integers(1, 30), st.integers(0, 10**6))
def test_the_heaviest_point_is_taken_first(count, seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(20, size=count)
    stops, expected = starts + rng.integers(1, 9, count), np.full(count, -1)
    while (expected < 0).any():
        holds = (starts <= np.arange(30)[:, None]) & (np.arange(30)[:, None] < stops) & (expected < 0)
        expected[holds[holds.sum(axis=1).argmax()]] = holds.sum(axis=1).argmax()
    assert heaviest_points(starts, stops, np.ones(count)).tolist() == expected.tolist()


@given(st.lists(st.integers(1, 40), min_size=1, max_size=120), st.integers(2, 9))
def test_the_regret_equals_a_convolution(sizes, actions):
    values, chances = convolved(sizes)
    below = np.cumsum(chances)[values >= 0]
    within = np.maximum(below - (np.cumsum(chances) - chances)[values <= 0][::-1], 0)
    expected = np.sum(1 - within ** (actions // 2) * below ** (actions % 2))
    law = law_of_sum(np.array(sizes) * 0.3, 0.3)
    assert law.exact and law.mean_lead(actions) == pytest.approx(0.3 * expected, rel=1e-9)


def test_real_sizes_give_a_floor_close_to_the_regret():
    sizes = np.random.default_rng(0).uniform(1, 2, 20)
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums + size, sums - size])
    law = law_of_sum(sizes, sizes.min())
    assert not law.exact and 0.999 < law.mean_lead(2) / np.abs(sums).mean() <= 1


@pytest.mark.parametrize("actions", [2, 3, 4])
def test_any_learner_has_exactly_the_promised_regret(actions):
    graph, game = fg.random_dag(6, 0.4, seed=1), {"loss_range": (np.arange(6), 2 * np.arange(6) + 0.5)}
    adversary = fg.shared_coin_adversary(graph, actions=actions, **game)
    tables = np.unique([adversary.losses(seed) for seed in range(1000)], axis=0)
    assert len(tables) == 2 ** ((adversary.colours.max() + 1) * ((actions + 1) // 2))
    for learner in fg.VisibleHedge(3), fg.OrderHedge().prepare(graph):
        regrets = [fg.play(graph, table, learner, **game).regret for table in tables]
        assert np.mean(regrets) == pytest.approx(adversary.forces)


@pytest.mark.parametrize(
    "graph",
    [fg.delayed(203, 6), fg.batched(50, [3, 20, 1, 26]), fg.bounded_recall(203, 6), fg.window(203, 2, 9)],
    ids=repr,
)
def test_colourings_are_optimal_on_the_classic_families(graph):
    sizes = np.bincount(fg.shared_coin_adversary(graph).colours)
    assert math.hypot(*sizes) == pytest.approx(fg.upper_bound(graph).value)


def test_graphs_with_too_many_edges_are_coloured_and_checked():
    rounds = 60_000
    for graph, effective in [
        (fg.bounded_recall(rounds, 9_999), 10_000),
        (fg.bounded_recall(rounds, 9_990, delay=9), 1_000),
        (fg.series(fg.delayed(4, 0), fg.bounded_recall(rounds, 9_999)), 10_000),
    ]:
        assert fg.shared_coin_adversary(graph).forces == pytest.approx(
            rounds / math.sqrt(2 * math.pi * effective), rel=0.01
        )


def test_a_false_colouring_is_refused():
    with pytest.raises(ValueError, match="one colour"):
        SharedCoinAdversary(fg.bounded_recall(9, 3), np.arange(9) % 3).forces  # noqa: B018


def oriented(undirected):
    return fg.from_networkx(nx.DiGraph(nx.to_numpy_array(undirected) * np.tri(len(undirected)).T))


def perfect_graphs():
    rng = np.random.default_rng(0)
    yield fg.bounded_recall(40, 5)
    yield fg.window(31, 3)
    yield fg.random_partial_order(30, 0.2, seed=0)
    for seed in range(3):
        yield oriented(nx.complete_to_chordal_graph(nx.gnp_random_graph(130, 0.02, seed=seed))[0])
        chordal = nx.complete_to_chordal_graph(nx.gnp_random_graph(14, 0.2, seed=seed))[0]
        yield oriented(nx.complement(chordal))
        grid = nx.convert_node_labels_to_integers(nx.line_graph(nx.bipartite.random_graph(5, 5, 0.6, seed=seed)))
        yield oriented(nx.relabel_nodes(grid, dict(enumerate(rng.permutation(len(grid))))))


@pytest.mark.parametrize("graph", list(perfect_graphs()), ids=repr)
def test_a_mixture_reaches_ub_on_perfect_graphs(graph):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(graph))
    adversary, bound = fg.mixture_adversary(graph, loss_range=(0, weights)), fg.upper_bound(graph, weights=weights)
    own, _, total = adversary.masses
    assert weights @ np.sqrt(own / total) == pytest.approx(bound.value, rel=1e-3)
    assert adversary.forces >= bound.value / math.pi * (1 - 1e-3)


@given(FORMS)
def test_a_mixture_is_independent_along_every_edge(graph):
    adversary, rng = fg.mixture_adversary(graph), np.random.default_rng(0)
    own = adversary.masses.own
    source = adversary.packing.noise(graph)
    noise = np.array([source.drawn(rng) for _ in range(300)])
    covariance = noise.T @ noise / len(noise)
    error = 6 * np.sqrt(2 * np.outer(own, own) / len(noise)) + 1e-12
    assert (np.abs(covariance - np.diag(own)) <= error)[sees(graph) | np.eye(len(graph), dtype=bool)].all()


@pytest.mark.parametrize("graph", [fg.bounded_recall(4, 1), fg.from_visible([[], [0], [1], [0, 2]])], ids=repr)
def test_arcs_are_accepted_exactly_when_no_edge_shares_a_point(graph):
    lengths, edges = np.array([2, 1, 2, 3]), sees(graph)
    for starts in itertools.product([0], range(6), range(2, 8), range(4, 9)):
        points = [
            {point % 5 for point in range(start, start + length)} for start, length in zip(starts, lengths, strict=True)
        ]
        arcs = Arcs(np.arange(4), np.array(starts), lengths, 5)
        if any(points[t] & points[s] for t, s in np.argwhere(edges)):
            with pytest.raises(ValueError, match="share a point"):
                arcs.masses(graph)
        else:
            assert arcs.masses(graph).own.tolist() == (lengths / 5).tolist()
