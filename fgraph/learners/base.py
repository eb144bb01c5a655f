"""The interface of base learners: the ordinary online learners that run on each order or flow node."""

from abc import ABC, abstractmethod

from fgraph.solvers.kernel import Floats


class BaseLearner(ABC):
    """A full-information learner whose whole memory is one vector of floats.

    `OrderHedge` keeps one state per order, and `FlowHedge` one per node of the flow. Round t's loss reaches
    a state multiplied by a weight, and the squares of those weights sum to 1 along the order (on average
    over the flow). A base learner is therefore tuned once, for that unit horizon, and never sees the graph.
    """

    @property
    def picks(self) -> int:
        """What a play sums to: 1 for one action, k for k of N experts."""
        return 1

    @property
    def mergeable(self) -> bool:
        """Whether the guarantee survives averaging states, which `FlowHedge` needs."""
        return False

    @property
    def scale_free(self) -> bool:
        """Whether the guarantee, times the largest spread of one round's losses, holds for any real losses."""
        return False

    @abstractmethod
    def start(self, actions: int) -> Floats:
        """The state before any loss."""

    @abstractmethod
    def predict(self, state: Floats) -> Floats:
        """The play in this state, one entry per action. The state must not change."""

    @abstractmethod
    def update(self, state: Floats, loss: Floats) -> None:
        """Take one weighted loss vector into the state, in place."""

    @abstractmethod
    def guarantee(self, actions: int) -> float:
        """A bound on regret against losses w_t l_t, for any l_t in [0, 1] and weights with sum w_t^2 <= 1."""
