"""The learners that take each loss as it arrives, and need neither a graph in advance nor a loss range."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from fgraph._checks import real_number
from fgraph.graphs.base import Graph
from fgraph.learners.learner import Learner, Played
from fgraph.learners.rules.hedge import adaptive_rate, widened_gap
from fgraph.learners.stepping import Stepper
from fgraph.learners.timeline import FrontState, Timeline, TimelineStepper, arrival_graph_for, new_ledger
from fgraph.solvers.kernel import Floats, lean_kernel
from fgraph.solvers.softmax import accumulate, excess_paid, least_of, lower, weigh

DELTA, POTENTIAL = -2, -1  # a pool holds its play, its totals and then these
MIXER = 8  # the size of a pool of three


class Front(Learner):
    @property
    def scale_free(self) -> bool:
        return True

    @abstractmethod
    def start(self, actions: int) -> FrontState: ...

    @abstractmethod
    def bound(self, state: Floats) -> float:
        """A bound on the regret over the rounds that have arrived."""

    def prepare(self, graph: Graph) -> "Front":
        arrival_graph_for(graph, self)
        return self

    def stepper(self, graph: Graph, actions: int) -> Stepper:
        timeline = Timeline.of(arrival_graph_for(graph, self))
        return TimelineStepper(timeline, self.start(actions), new_ledger(actions), actions)

    def replay(self, graph: Graph, losses: Floats) -> Played:
        front, plays = self.start(losses.shape[1]), np.empty(losses.shape)
        Timeline.of(arrival_graph_for(graph, self)).replay(front, new_ledger(losses.shape[1]), losses, plays)
        return Played(plays, self.bound(front.state))


@dataclass(frozen=True)
class PooledHedge(Front):
    """Hedge on all arrived losses at the rate ln K / Delta. Each arrival adds to Delta what its round paid beyond
    the rise of Hedge's potential. This is `LiveHedge`, played on an arrival graph.

    It solves nothing, needs no loss range, and costs O(K) a round. Regret is at most the final 2 Delta, known only
    after the run.

    >>> import fgraph as fg
    >>> run = fg.play(fg.delayed(1000, 9), [[0, 1]] * 1000, PooledHedge())
    >>> round(run.regret), round(run.guarantee)
    (8, 11)
    """

    def start(self, actions: int) -> FrontState:
        return FrontState(_pool, _empty_pool(actions), actions)

    def bound(self, state: Floats) -> float:
        return 2 * float(state[DELTA])


@dataclass(frozen=True)
class LeaderHedge(Front):
    """The default front: a mixture of the recent leader, AdaHedge, and `PooledHedge`, which is wary of the delay.

    The leader is the action of least arrived loss, where each arrival shrinks the earlier ones by `discount`. AdaHedge
    takes the arrivals as if there were no delay. A second `PooledHedge` mixes the three, on the losses of what each
    really played. Regret is at most twice the sum of its Delta and the first one's, known only after the run. It
    costs O(K) a round.

    >>> import fgraph as fg
    >>> losses = [[0, 1]] * 1000 + [[1, 0]] * 1000
    >>> [round(fg.play(fg.delayed(2000, 9), losses, each).regret) for each in (LeaderHedge(), PooledHedge())]
    [-669, 5]
    """

    discount: float = 0.998

    def __post_init__(self) -> None:
        real_number(self.discount, "discount", 0, 1)

    def start(self, actions: int) -> FrontState:
        pools = [_empty_pool(size) for size in (3, actions, actions)]
        state = np.concatenate([np.full(2 * actions, 1 / actions), *pools, np.zeros(actions + 3), [self.discount]])
        return FrontState(_follow, state, 5 * actions + MIXER + 2)

    def bound(self, state: Floats) -> float:
        actions = (len(state) - MIXER - 8) // 7
        return 2 * float(state[2 * actions + MIXER + DELTA] + state[4 * actions + MIXER + 2 + DELTA])


def _empty_pool(actions: int) -> Floats:
    (pool := np.zeros(2 * actions + 2))[:actions] = 1 / actions
    return pool


@lean_kernel
def _reweigh(pool: Floats, actions: int, complexity: float) -> None:
    pool[POTENTIAL] = weigh(pool[actions:], adaptive_rate(complexity, pool[DELTA]), pool[:actions])


@lean_kernel
def _charge(pool: Floats, weight: float, loss: Floats, played: Floats, complexity: float) -> bool:
    """Take a loss, and say whether Delta grew, so that the play is stale. The totals keep a minimum of 0."""
    actions, gap, before, totals = len(loss), pool[DELTA], pool[POTENTIAL], pool[len(loss) :]
    paid, least = accumulate(totals, weight, loss, played), least_of(totals, actions)
    lower(totals, actions, least)
    _reweigh(pool, actions, complexity)
    pool[DELTA] = widened_gap(gap, paid, least + pool[POTENTIAL] - before)
    return pool[DELTA] != gap


@lean_kernel
def _pool(pool: Floats, weight: float, loss: Floats, played: Floats) -> None:
    complexity = math.log(len(loss))
    if _charge(pool, weight, loss, played, complexity):
        _reweigh(pool, len(loss), complexity)


@lean_kernel
def _follow(state: Floats, weight: float, loss: Floats, record: Floats) -> None:
    """The state is the play, the leader's play, the pools of the mixer, of PooledHedge and of AdaHedge, the recent
    totals, room for the mixer's three losses, and the discount."""
    actions, discount = len(loss), state[-1]
    leader_at, mixer_at, wary_at = actions, 2 * actions, 2 * actions + MIXER
    eager_at, recent_at = wary_at + 2 * actions + 2, wary_at + 4 * actions + 4
    recent, paid, eager = state[recent_at:], state[-4:-1], state[eager_at:recent_at]

    least = least_of(loss, actions)
    for i in range(actions):  # denormal numbers are slow
        recent[i] = weight * (loss[i] - least) + (discount * recent[i] if recent[i] > 1e-300 else 0.0)
    paid[0] = weight * excess_paid(loss, least, record[leader_at:])
    paid[1] = weight * excess_paid(loss, least, record[wary_at:])
    paid[2] = weight * excess_paid(loss, least, record[eager_at:])

    leader, ahead, leaders = state[leader_at:], least_of(recent, actions), 0
    for i in range(actions):
        leaders += recent[i] == ahead
    for i in range(actions):
        leader[i] = (recent[i] == ahead) * (1 / leaders)
    # The pools' steps are long chains. Taken in turn, they overlap in the processor.
    mixer, wary, complexity = state[mixer_at:wary_at], state[wary_at:eager_at], math.log(actions)
    is_wary_stale = _charge(wary, weight, loss, record[wary_at:], complexity)
    is_eager_stale = _charge(eager, weight, loss, eager, complexity)
    if _charge(mixer, 1.0, paid, record[mixer_at:], math.log(3)):
        _reweigh(mixer, len(paid), math.log(3))
    if is_wary_stale:
        _reweigh(wary, actions, complexity)
    if is_eager_stale:
        _reweigh(eager, actions, complexity)
    following, wariness, eagerness = mixer[0], mixer[1], mixer[2]
    for i in range(actions):
        state[i] = following * leader[i] + wariness * wary[i] + eagerness * eager[i]
