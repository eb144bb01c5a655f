"""Replays of a whole trace of requests, or a whole table of rewards."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from fgraph import inputs
from fgraph._checks import Seed
from fgraph.graphs.base import Graph
from fgraph.ksets._feeds import Feed, RequestFeed, TableFeed
from fgraph.ksets._inputs import Catalog, Items, frozen, number_requests, reward_table, round_rows
from fgraph.ksets.marginals import top_items
from fgraph.ksets.names import resolve
from fgraph.ksets.on_graphs import play_on_graph
from fgraph.ksets.policy import Game, Policy
from fgraph.ksets.runs import Replay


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
    code, at a cost a round of O(k + the number of distinct counts), in O(N + T) memory.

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
    return _run(RequestFeed(Game(len(catalog), k, len(trace)), trace), catalog, policy, graph, mixing, seed)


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
    catalog = Catalog(items)
    feed = TableFeed(Game(len(catalog), k, len(table), dense=True), table)
    return _run(feed, catalog, policy, graph, mixing, seed)


def _run(
    feed: Feed, catalog: Catalog, policy: Policy | str, graph: Graph | None, mixing: str | None, seed: Seed
) -> Replay:
    name, rule = resolve(policy)
    game, rng = feed.game, np.random.default_rng(seed)
    link, sampled = None, False
    if graph is not None:
        (expected, drawn), guarantee = play_on_graph(feed, graph, rule.base_learner(game), mixing, rng)
    elif mixing is not None:
        raise ValueError("mixing applies only with a feedback graph")
    else:
        player = rule.start(game, rng)
        link, sampled = player.link, player.marginals is None
        (expected, drawn), guarantee = feed.play(player), player.guarantee()
    best_so_far = feed.best_so_far()
    if link is None:
        regret = best_so_far[-1] - expected.sum()
    else:
        regret = feed.best_linked(link).lower - link.value(expected).sum()
    return Replay(
        policy=name,
        k=game.k,
        items=catalog.ids,
        expected_hits=frozen(expected),
        drawn_hits=frozen(drawn),
        best_so_far=frozen(best_so_far),
        best_set=tuple(catalog.named(top_items(feed.totals(), game.k))),
        regret=float(regret),
        guarantee=guarantee,
        sampled=sampled,
        dense=game.dense,
    )
