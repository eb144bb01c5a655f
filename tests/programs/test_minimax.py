import math
from dataclasses import replace
from fractions import Fraction
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import TRIANGLE, graphs

import fgraph as fg


def brute_force(graph):
    weight, regret, constraints = {}, cp.Variable(), []
    for bits in product([0, 1], repeat=len(graph)):
        paid = 0
        for t, bit in enumerate(bits):
            key = t, *(bits[s] for s in graph.visible(t))
            play = weight[key] = weight.get(key) if key in weight else cp.Variable(bounds=[0, 1])
            paid += play if bit else 1 - play
        constraints.append(paid - min(sum(bits), len(bits) - sum(bits)) <= regret)
    return cp.Problem(cp.Minimize(regret), constraints).solve(solver="CLARABEL")


@given(graphs(rounds=4))
def test_the_value_equals_brute_force(graph):
    assert fg.minimax_regret(graph).value == pytest.approx(brute_force(graph), rel=1e-6)


def every_vertex(graph, actions, weights):
    """The game on all 2^K vertices, with no use of symmetry."""
    vertices, regret, constraints = np.array(list(product([0, 1], repeat=actions))), cp.Variable(), []
    sequences = np.array(list(product(range(len(vertices)), repeat=len(graph))))
    losses, paid = vertices[sequences] * weights[:, None], 0
    for t in range(len(graph)):
        pattern = sequences[:, graph.visible(t)] @ len(vertices) ** np.arange(len(graph.visible(t)))
        plays = cp.Variable((pattern.max() + 1, actions), nonneg=True)
        constraints.append(cp.sum(plays, axis=1) == 1)
        paid += cp.sum(cp.multiply(plays[pattern], losses[:, t]), axis=1)
    constraints.append(paid - losses.sum(axis=1).min(axis=1) <= regret)
    return cp.Problem(cp.Minimize(regret), constraints).solve(solver="CLARABEL")


@settings(max_examples=15)
@given(graphs(rounds=3), st.integers(2, 4), st.integers(0, 10**6))
def test_more_actions_and_ranges_equal_brute_force(graph, actions, seed):
    rng = np.random.default_rng(seed)
    actions, weights = min(actions, 6 - len(graph)), rng.choice([0, 0.4, 1, 1, 3], len(graph))
    solution = fg.minimax_regret(graph, actions, weights=weights)
    solution.verify()
    assert solution.value == pytest.approx(every_vertex(graph, actions, weights), abs=1e-6)
    assert fg.programs.minimax_model(graph, actions, weights=weights).solve() == pytest.approx(solution.value, abs=1e-6)
    for losses in rng.beta(0.2, 0.2, (20, len(graph), actions)):
        plays = np.array([solution.respond(t, losses[graph.visible(t)]) for t in range(len(graph))])
        assert weights @ (plays * losses).sum(axis=1) - (weights @ losses).min() <= solution.value + 1e-12


@given(graphs(rounds=6), st.integers(0, 10**6))
def test_the_strategy_attains_the_value(graph, seed):
    solution = fg.minimax_regret(graph)
    solution.verify()
    assert fg.programs.minimax_model(graph).solve() == pytest.approx(solution.value)
    learner = fg.MinimaxLearner(solution)
    assert fg.worst_regret(graph, learner).regret == pytest.approx(solution.value)
    losses = np.random.default_rng(seed).beta(0.2, 0.2, (len(graph), 2))
    assert fg.play(graph, losses, learner).regret <= solution.value + 1e-12


@given(graphs(rounds=6))
def test_the_worst_case_distribution_hurts_another_learner(graph):
    solution, learner = fg.minimax_regret(graph), fg.OrderHedge().prepare(graph)
    cases = solution.to_frame()
    chances = cases.pop("probability")
    regrets = [fg.play(graph, np.stack([x, 1 - x], axis=1), learner).regret for x in cases.to_numpy()]
    assert chances @ np.array(regrets) >= solution.lower - 1e-12


@pytest.mark.parametrize("rounds", range(1, 10))
def test_full_information_is_half_a_random_walk(rounds):
    walk = sum(math.comb(rounds, heads) * abs(2 * heads - rounds) for heads in range(rounds + 1)) / 2**rounds
    assert fg.minimax_regret(fg.delayed(rounds, 0)).value == pytest.approx(walk / 2)
    assert fg.regret_bounds(fg.delayed(rounds, 0)).floors["fair coins"] == pytest.approx(walk / 2)


def test_tampering_time_limits_and_size():
    solution = fg.minimax_regret(fg.delayed(6, 1))
    for forgery in replace(solution, strategy=1 - solution.strategy), replace(solution, distribution=np.eye(64)[0]):
        with pytest.raises(fg.CertificateError):
            forgery.verify()
    hurried = fg.minimax_regret(fg.delayed(10, 2), time_limit=0)
    hurried.verify()
    assert hurried.lower <= 2.25 <= hurried.upper
    with pytest.raises(ValueError, match="regret_bounds"):
        fg.minimax_regret(fg.delayed(17, 1))


def test_binary_losses_are_not_always_the_worst():
    graph = fg.delayed(6, 0)
    worst = fg.worst_regret(graph, fg.PooledHedge())
    assert worst.regret == pytest.approx(1.341, abs=5e-4)
    assert fg.play(graph, worst.losses, fg.PooledHedge()).regret == pytest.approx(worst.regret)
    softened = [
        fg.play(graph, np.stack([x, 1 - x], axis=1), fg.PooledHedge()).regret
        for bits in product([0.0, 1.0], repeat=5)
        for x in [np.array([0.4, *bits])]
    ]
    assert max(softened) > worst.regret + 0.05


@pytest.mark.parametrize(
    ("graph", "actions", "weights", "value"),
    [
        (fg.delayed(5, 0), 2, None, Fraction(15, 16)),
        (fg.delayed(10, 2), 2, None, Fraction(9, 4)),
        (fg.batched(3, 3), 3, [0.1, 0, 7.0], (Fraction(0.1) + 7) * Fraction(2, 3)),
    ],
    ids=str,
)
def test_exact_ends_hold_the_true_value(graph, actions, weights, value):
    solution = fg.minimax_regret(graph, actions, weights=weights)
    solution.verify(exact=True)
    lower, upper = solution.exact_ends()
    assert value * (1 - 1e-9) <= lower <= value <= upper <= value * (1 + 1e-9)
    with pytest.raises(fg.CertificateError):
        replace(solution, upper=float(value) * (1 - 1e-9)).verify(exact=True)


@pytest.mark.parametrize(
    ("graph", "actions"), [(fg.bounded_recall(5, 2), 2), (TRIANGLE, 2), (fg.delayed(3, 1), 3)], ids=repr
)
def test_the_printed_tables_prove_the_value_by_themselves(graph, actions):
    solution = fg.minimax_regret(graph, actions)
    certificate = solution.certificate()
    strategy, sequences = certificate.tables.values()
    plays = {(t, sees): play for t, sees, *play in zip(*strategy.values(), strict=True)}
    assert all(sum(play) == 1 for play in plays.values()) and sum(sequences["chance"]) == 1

    def steps(words):
        keys = [(t, " ".join(f"{s}:{words[s]}" for s in graph.visible(t))) for t in range(len(graph))]
        losses = np.array([list(map(int, word)) for word in words], object)
        return zip(keys, losses, strict=True), losses.sum(axis=0).min()

    words = ["".join(bits) for bits in product("01", repeat=actions)][1:-1]
    games = map(steps, product(words, repeat=len(graph)))
    assert certificate.upper == max(sum(plays[key] @ loss for key, loss in paid) - best for paid, best in games)
    expected, comparator = dict.fromkeys(plays, 0), 0
    for chance, text in zip(*sequences.values(), strict=True):
        paid, best = steps(text.split())
        comparator += chance * best
        for key, loss in paid:
            expected[key] = expected[key] + chance * loss
    assert certificate.lower == sum(np.min(each) for each in expected.values()) - comparator
    assert certificate.lower == certificate.upper == pytest.approx(solution.value)
