"""Replays of a whole sequence of rewards, under each reward model."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph import inputs
from fgraph._checks import Seed
from fgraph.graphs.base import Graph
from fgraph.ksets._inputs import Catalog, Items, number_contacts, number_requests, reward_table, round_rows
from fgraph.ksets.marginals import top_sum
from fgraph.ksets.offline.fractional import best_for_counts, best_marginals
from fgraph.ksets.offline.optima import best_set
from fgraph.ksets.on_graphs import play_on_graph
from fgraph.ksets.policies.base import Policy, ServingPolicy
from fgraph.ksets.rewards.functions import SetReward, as_set_rewards
from fgraph.ksets.rewards.models import Functions, Pairs, Sums
from fgraph.ksets.runs import Replay
from fgraph.solvers.kernel import Floats, Ints
from fgraph.solvers.progress import Progress, counted_off
from fgraph.solvers.subsets.ranking import running_best

BLOCK = 4096  # requests between two looks at the progress bar and at Ctrl-C


def replay(
    requests: Iterable[Hashable],
    k: int,
    graph: Graph | None = None,
    policy: Policy | str = "sage-hedge",
    seed: Seed = None,
    *,
    items: Items | None = None,
    mixing: str | None = None,
) -> Replay:
    """Hold k items in each round, and score a hit when the round's request is among them.

    `requests` holds one hashable id a round. `items` lists every id on offer, or is their number; it defaults
    to the ids in the trace. `policy` is a `Policy` or a key of `POLICIES`. The SAGE policies run in compiled
    code, at a cost a round of at most O(the number of distinct counts), in O(N + T) memory.

    With a feedback `graph`, round t knows only the requests that it sees. A SAGE policy then runs on each
    node of a flow (`mixing="flow"`, the default on transitive graphs) or on each order of a basis ("order").

    >>> run = replay(list("abacabad") * 100, k=2, seed=0)
    >>> run.best_set, run.best_hit_rate
    (('a', 'b'), 0.75)
    >>> run.regret <= run.guarantee
    True
    """
    trace, catalog = number_requests(requests, items)
    trace = trace[round_rows(graph, inputs.row_labels(requests), len(trace), "requests")]
    return _replay(Sums(catalog, k, policy, len(trace), dense=False), trace, seed, graph, mixing)


def replay_rewards(
    rewards: ArrayLike,
    k: int,
    graph: Graph | None = None,
    policy: Policy | str = "sage-hedge",
    seed: Seed = None,
    *,
    mixing: str | None = None,
) -> Replay:
    """`replay` for dense rewards: a table of rounds by items, in [0, 1]. A set earns the sum of its entries.

    A DataFrame's columns name the items.

    >>> run = replay_rewards([[0.9, 0.1, 0.6]] * 200, k=2, policy="sage-adahedge", seed=0)
    >>> run.best_set, run.regret <= run.guarantee
    ((0, 2), True)
    """
    table, items = reward_table(rewards, graph)
    return _replay(Sums(Catalog(items), k, policy, len(table), dense=True), table, seed, graph, mixing)


def replay_pairs(
    contacts: Iterable[Iterable[Hashable]],
    k: int,
    policy: Policy | str = "sage-hedge",
    seed: Seed = None,
    *,
    items: Items | None = None,
) -> Replay:
    """Hold the union of k pairs, and score when it has both ids of the round's contact.

    `contacts` lists pairs of ids, or is a table of two columns. A budget of B items allows k = B // 2. The guarantee
    is against the best k pairs, and so against any set of `covered_size(k)` items. A round costs O(N^2).

    >>> run = replay_pairs([("a", "b"), ("b", "c"), ("c", "a"), ("a", "d")] * 50, k=3, seed=0)
    >>> run.best_items(3)
    Optimum: 150.00 (exact, by enumeration), items ('a', 'b', 'c')
    """
    ends, catalog = number_contacts(contacts, items)
    return _replay(Pairs(catalog, k, policy, len(ends), dense=False), Pairs.arm(*ends.T), seed)


def replay_pair_rewards(rewards: ArrayLike, k: int, policy: Policy | str = "sage-hedge", seed: Seed = None) -> Replay:
    """`replay_pairs` for a table of rounds by items in [0, 1], where the pair i, j earns r_i r_j."""
    table, items = reward_table(rewards)
    return _replay(Pairs(Catalog(items), k, policy, len(table), dense=True), table, seed)


def replay_functions(
    functions: Iterable[SetReward | Callable[[frozenset[int]], float]],
    k: int,
    policy: Policy | str = "chain-ftrl",
    seed: Seed = None,
    *,
    items: int | None = None,
    time_limit: float = 0.0,
) -> Replay:
    """Pick k items a round, earn that round's function of the set, then see the whole function.

    `policy` is a `Policy` or a key of `SET_POLICIES`. `items` is needed for plain functions, and `time_limit` goes to
    `best_set`. The guarantee is what `floor` implies, so it is linear in T for an approximate policy.

    >>> from fgraph.ksets import MaxReward
    >>> rounds = [MaxReward([1, 1, 0]), MaxReward([1, 1, 0]), MaxReward([0, 0, 1])] * 100
    >>> run = replay_functions(rounds, k=2, policy="set-hedge", seed=0)
    >>> run.best.value, run.reward >= run.floor
    (300.0, True)
    """
    rewards, rng = tuple(as_set_rewards(functions, items)), np.random.default_rng(seed)
    round_rows(None, inputs.row_labels(functions), len(rewards), "functions")
    model = Functions(Catalog(rewards[0].items), k, policy, len(rewards), dense=False)
    player, best = model.player, best_set(rewards, k, time_limit=time_limit)
    earned, everything = np.empty((3, len(rewards))), np.arange(model.game.items)
    for t, reward in enumerate(counted_off("replay", rewards)):
        mean = player.policy.expected(reward, player.play)
        drawn = model.step(player.draw(rng), reward).drawn
        earned[:, t] = drawn if mean is None else mean, drawn, reward.value(everything)
    floor = player.policy.floor(player.state, rewards, best.lower)
    return Replay(
        model.name, model.game.k, model.catalog.ids, earned[0], earned[1], best,
        regret=best.lower - float(earned[0].sum()), guarantee=None if floor is None else best.upper - floor,
        sampled=mean is None, dense=True, functions=rewards, full=earned[2], floor=floor,
    )  # fmt: skip


def _replay(model: Sums, rounds: Any, seed: Seed, graph: Graph | None = None, mixing: str | None = None) -> Replay:
    """`rounds` holds each round's feedback: an arm's number, or a row of rewards."""
    game, link, rng = model.game, model.link, np.random.default_rng(seed)
    if graph is not None:
        hits, guarantee = play_on_graph(model.policy, game, rounds, graph, mixing, rng)
    elif mixing is not None:
        raise ValueError("mixing applies only with a feedback graph")
    elif type(model) is Sums and not game.dense and link is None and isinstance(model.policy, ServingPolicy):
        hits = _serve(model, rounds, rng)
    else:
        hits = _step(model, rounds, rng)
    best_so_far, model.totals = _hindsight(model, rounds)
    if link is None:
        regret = best_so_far[-1] - hits[0].sum()
    else:
        rival = best_marginals(rounds, game.k, link) if game.dense else best_for_counts(model.totals, game.k, link)
        regret = rival.lower - link.value(hits[0]).sum()
    run = Replay(
        model.name, game.k, model.catalog.ids, hits[0], hits[1], model.best(), float(regret),
        model.guarantee() if graph is None else guarantee, not model.policy.has_marginals, game.dense, best_so_far,
    )  # fmt: skip
    return replace(run, union_hits=hits[2], pair_totals=model.pair_totals()) if isinstance(model, Pairs) else run


def _step(model: Sums, rounds: Any, rng: np.random.Generator) -> Floats:
    scores = np.empty((3, len(rounds)))
    for t, feedback in enumerate(counted_off("replay", rounds)):
        scores[:, t] = model.step(model.player.draw(rng), feedback)
    return scores


def _serve(model: Sums, trace: Ints, rng: np.random.Generator) -> Floats:
    player, hits = model.player, np.empty((2, len(trace)))
    block = max(BLOCK, model.game.items // 16)  # a block starts by sorting the items
    assert isinstance(player.policy, ServingPolicy)
    with Progress("replay", len(trace)) as progress:
        for first in range(0, len(trace), block):
            requests = trace[first : first + block]
            hits[:, first : first + block] = player.policy.serve(player.state, first, requests, rng)
            progress.tick(len(requests))
    player.played = len(trace)
    return hits


def _hindsight(model: Sums, rounds: Any) -> tuple[Floats, Floats]:
    """The best k arms' total after each round, and each arm's total at the end."""
    arms, k = model.game.items, model.game.k
    if not model.game.dense:
        return running_best(rounds, arms, k), np.bincount(rounds, minlength=arms).astype(np.float64)
    best, totals = np.empty(len(rounds)), np.zeros(arms)
    for t, feedback in enumerate(rounds):
        totals += model.rewards(feedback)
        best[t] = top_sum(totals, k)
    return best, totals
