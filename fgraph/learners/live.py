"""Learners for a running system: ask for a play now, and report its loss whenever it comes."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fgraph.graphs.base import Graph, check_graph
from fgraph.learners.fronts import Front, PooledHedge
from fgraph.learners.learner import Learner, checked_play
from fgraph.learners.losses import LossRange, Scale, action_count, check_actions
from fgraph.learners.pending import LiveRounds, Pending, RoundsById
from fgraph.learners.rules.base import specialised
from fgraph.learners.run import chosen_learner
from fgraph.learners.stepping import gated, turns
from fgraph.learners.timeline import REGRET, arriving, new_ledger
from fgraph.solvers.kernel import Floats


class LiveHedge(RoundsById):
    """A front without a graph or a horizon. Feedback may be late, out of order, or never come.

    `front` is `PooledHedge()`, or `LeaderHedge()`, which is quicker on easy data and follows change.
    `actions` is a number or a list of names. A step costs O(K), and memory grows only with the pending rounds.
    A call that raises changes nothing. Regret on the observed rounds is at most `guarantee`.

    >>> live = LiveHedge(actions=2)
    >>> live.predict("monday"), live.predict("tuesday")
    (array([0.5, 0.5]), array([0.5, 0.5]))
    >>> live.observe("tuesday", [0, 1])
    >>> live.predict("wednesday").round(2), live.pending
    (array([0.8, 0.2]), ['monday', 'wednesday'])
    """

    def __init__(
        self, actions: int | Sequence[Hashable], *, loss_range: LossRange = (0, 1), front: Front | None = None
    ) -> None:
        self.actions, self.front = check_actions(actions), PooledHedge() if front is None else front
        if not isinstance(self.front, Front):
            raise TypeError(f"front must be PooledHedge() or LeaderHedge(), not {front!r}")
        self._scale, self._count = Scale.of(loss_range), action_count(self.actions)
        learn, self._state, recorded = self.front.start(self._count)
        self._arrive, self._ledger = specialised(arriving, learn).compiled, new_ledger(self._count)
        self._read = self._scale.reader(self.actions)
        self._play, self._record = self._state[: self._count], self._state[:recorded]
        self._pending: Pending[Floats] = Pending()

    def predict(self, id: Hashable) -> Floats:
        """The play for a new round, which is pending until `observe` or `drop`."""
        self._pending.add(id, self._record.copy())
        return self._play.copy()

    def observe(self, id: Hashable, loss: ArrayLike) -> None:
        """Report every action's loss in a pending round."""
        played, vector = self._pending[id], self._read(loss, 0)
        self._arrive(self._state, self._ledger, vector, played)
        del self._pending[id]

    @property
    def weights(self) -> Floats:
        """What the next round would play."""
        return self._play.copy()

    @property
    def regret(self) -> float:
        """Regret on the observed rounds."""
        return float(self._ledger[REGRET])

    @property
    def guarantee(self) -> float:
        return self.front.bound(self._state)

    def __repr__(self) -> str:
        return (
            f"<LiveHedge, {action_count(self.actions)} actions, {len(self._pending)} pending, regret {self.regret:.4g}>"
        )

    def snapshot(self) -> dict[str, Any]:
        """The whole state, for `fgraph.save`."""
        return {
            "actions": self.actions,
            "loss_range": self._scale.loss_range,
            "front": self.front,
            "state": self._state.copy(),
            "ledger": self._ledger[: self._count + 2].copy(),
            "pending": tuple(self._pending),
            "records": np.array(list(self._pending.values())).reshape(-1, len(self._record)),
        }

    @classmethod
    def restore(
        cls, actions: Any, loss_range: LossRange, front: Front, state: Floats, ledger: Floats,
        pending: Sequence[Hashable], records: Floats,
    ) -> "LiveHedge":  # fmt: skip
        live = cls(actions, loss_range=loss_range, front=front)
        shapes = live._state.shape, (live._count + 2,), (len(set(pending)), len(live._record))
        parts = [np.array(part, float) for part in (state, ledger, records)]
        if any(part.shape != shape or not np.isfinite(part).all() for part, shape in zip(parts, shapes, strict=True)):
            raise ValueError("the learner's arrays do not fit its actions and pending rounds")
        live._state[:], live._ledger[: live._count + 2] = parts[:2]
        live._pending = Pending(zip(pending, parts[2], strict=True))
        return live


class LivePlay(LiveRounds):
    """Any learner on an acyclic graph, one round at a time, with the plays that `play` would give.

    It refuses to play a round whose visible losses have not all come, and ignores a loss for as long as the graph
    hides it. A call that raises changes nothing. It keeps every observed loss, which is what `fgraph.save` stores.

    >>> from fgraph import delayed
    >>> live = LivePlay(delayed(3, 1), actions=2)
    >>> _ = live.predict(0), live.predict(1)
    >>> live.predict(2)
    Traceback (most recent call last):
    ValueError: round 2 sees round 0, whose loss has not been observed
    """

    def __init__(
        self,
        graph: Graph,
        actions: int | Sequence[Hashable],
        learner: Learner | None = None,
        *,
        loss_range: LossRange = (0, 1),
    ) -> None:
        self.graph, self.actions = check_graph(graph), check_actions(actions)
        learner = chosen_learner(graph, learner, loss_range, action_count(self.actions))
        self._rounds, self._count = len(turns(graph)), action_count(self.actions)
        self._scale, self.learner = Scale.of(loss_range, graph).fit(learner, graph)
        self._gate, self._picks = gated(graph, self.learner.stepper(graph, self._count)), self.learner.picks
        self._read, self._is_scaled = self._scale.reader(self.actions), not self._scale.is_identity
        self._pending: dict[int, None] = {}
        self._losses: dict[int, Floats] = {}

    def predict(self, t: int) -> Floats:
        if type(t) is not int or not 0 <= t < self._rounds:
            t = self._round(t)
        if t in self._pending or t in self._losses:
            raise ValueError(f"round {t} was already played" + " and is pending" * (t in self._pending))
        if not self._gate.is_open(t):
            missing = [s for s in self.graph.visible(t).tolist() if s not in self._losses]
            others = f" (nor have {len(missing) - 1} more)" * (len(missing) > 1)
            raise ValueError(f"round {t} sees round {missing[0]}, whose loss has not been observed{others}")
        play = self._gate.predict(t)
        if not self._gate.is_trusted:
            play = checked_play(self.learner, t, play, self._count, self._picks)
        self._pending[t] = None
        return play

    def observe(self, t: int, loss: ArrayLike) -> None:
        if type(t) is not int or not 0 <= t < self._rounds:
            t = self._round(t)
        if t not in self._pending:
            raise ValueError(f"round {t} is not pending: it was never predicted, or already observed")
        vector = self._read(loss, t)
        self._gate.observe(t, self._scale.scaled(vector, t) if self._is_scaled else vector)
        self._losses[t] = vector
        del self._pending[t]

    def _round(self, t: Any) -> int:
        return int(t) if isinstance(t, np.integer) and 0 <= t < self._rounds else self.graph.check_round(t)

    @property
    def guarantee(self) -> float | None:
        """The bound on regret over the whole graph; None if the learner or the loss range gives none in advance."""
        unit = self.learner.guarantee(self.graph, action_count(self.actions))
        return unit * self._scale.unit if unit is not None and self._scale.declared else None

    def __repr__(self) -> str:
        return f"<LivePlay of {self.learner}, {len(self._losses)} observed and {len(self._pending)} pending rounds>"

    def snapshot(self) -> dict[str, Any]:
        """The whole state, for `fgraph.save`."""
        return {
            "graph": self.graph,
            "actions": self.actions,
            "learner": self.learner,
            "loss_range": self._scale.loss_range,
            "observed": np.array(list(self._losses), np.int64),
            "losses": np.array(list(self._losses.values())).reshape(-1, action_count(self.actions)),
            "pending": np.array(self.pending, np.int64),
        }

    @classmethod
    def restore(
        cls,
        graph: Graph,
        actions: Any,
        learner: Learner,
        loss_range: LossRange,
        observed: Any,
        losses: Floats,
        pending: Any,
    ) -> "LivePlay":
        live = cls(graph, actions, learner, loss_range=loss_range)
        for t, loss in zip(observed, losses, strict=True):
            live.predict(t)
            live.observe(t, loss)
        for t in pending:
            live.predict(t)
        return live
