"""The heat rule for two actions, whose potential P(d, s) = E|d + sZ| solves the heat equation. See docs/proofs.md."""

import math
from dataclasses import dataclass

import numpy as np

from fgraph.learners.rules.base import Course, Rule, RuleSchedule, Steps
from fgraph.solvers.kernel import Floats, Ints, inline_kernel, lean_kernel

MEAN_SIZE = math.sqrt(2 / math.pi)  # E|Z|
STEADY_SCALE = math.sqrt(0.5)  # the best scale for all nodes alike


@dataclass(frozen=True)
class Heat(Rule):
    """The rule of `HeatLearner`. Its state is the lead d of action 1, and a step's place is the scale s after it.

    A step of weight m plays action 1 with chance (1 + w) / 2, where w = (P(d + m, s) - P(d - m, s)) / 2m.
    """

    scalars = -1

    @property
    def mergeable(self) -> bool:
        return True

    def kernels(self, actions: int) -> Steps:
        require_two(actions, "heat")
        return Steps(_predict, _update, np.zeros(0))

    def guarantee(self, actions: int) -> float:
        """What holds on every course. `schedule` approaches 1 / sqrt(2 pi) on long orders."""
        require_two(actions, "heat")
        return 1 / math.sqrt(math.pi)

    def schedule(self, course: Course, actions: int) -> RuleSchedule:
        steady, network = course.value * self.guarantee(actions), course.network
        arcs, scales = (network.leaving.members, network.leaving.offsets, network.head), np.zeros(network.nodes)
        fitted = _fit_scales(*arcs, course.weights, course.masses, scales, np.empty(network.leaving.sizes.max()))
        if fitted <= steady:
            return RuleSchedule(fitted, scales[network.head[: network.rounds]])
        return RuleSchedule(steady, np.full(network.rounds, STEADY_SCALE))


def require_two(actions: int, learner: str) -> None:
    if actions != 2:
        raise ValueError(f"the {learner} learner is for two actions, not {actions}")


@lean_kernel
def _smoothing(lead: float, scale: float) -> float:
    """P(lead, scale) - |lead|."""
    if abs(lead) >= 9 * scale:
        return 0.0
    z = abs(lead) / scale
    return scale * (MEAN_SIZE * math.exp(-z * z / 2) - z * math.erfc(z / math.sqrt(2)))


@inline_kernel
def _predict(settings: Floats, state: Floats, weight: float, scale: float, play: Floats) -> float:
    lead = state[0]
    if weight < 1e-5 * scale:  # the difference would cancel, and equals the derivative
        slope = math.erf(lead / (scale * math.sqrt(2)))
    elif weight > 0:
        bend = _smoothing(lead + weight, scale) - _smoothing(lead - weight, scale)
        slope = min(max(min(max(lead / weight, -1.0), 1.0) + bend / (2 * weight), -1.0), 1.0)
    else:
        slope = 0.0
    play[0], play[1] = (1 - slope) / 2, (1 + slope) / 2
    return 0.0


@inline_kernel
def _update(settings: Floats, state: Floats, weight: float, loss: Floats, play: Floats, note: float) -> None:
    state[0] += weight * (loss[0] - loss[1])


@lean_kernel
def _fit_scales(
    arcs: Ints, first: Ints, head: Ints, weights: Floats, masses: Floats, scales: Floats, needs: Floats
) -> float:
    """Choose the scales from the sink backwards, and return the bound that they prove.

    An arc pays for what it needs beyond its tail's scale. Raising a scale s costs about s times the node's flow
    upstream, so it rises only while the arcs that need more carry more than that.
    """
    paid = 0.0
    for node in range(len(scales) - 2, -1, -1):
        begin, count = first[node], first[node + 1] - first[node]
        low, high, flow = np.inf, 0.0, 0.0
        for i in range(count):
            arc = arcs[begin + i]
            needs[i] = scales[head[arc]]
            if arc < len(weights):
                needs[i] = (weights[arc] + _smoothing(weights[arc], needs[i])) / MEAN_SIZE
            low, high, flow = min(low, needs[i]), max(high, needs[i]), flow + masses[arc]
        for _ in range(60 if node else 0):
            trial, above, below, over = (low + high) / 2, high, low, 0.0
            if not low < trial < high:
                break
            for i in range(count):
                if needs[i] > trial:
                    above, over = min(above, needs[i]), over + masses[arcs[begin + i]]
                else:
                    below = max(below, needs[i])
            low, high = (above, high) if over > trial * flow else (low, below)
        scales[node] = high if node else 0.0
        for i in range(count):
            paid += masses[arcs[begin + i]] * max(needs[i] - scales[node], 0.0)
    return paid * MEAN_SIZE / 2
