"""The losses of a forecast: on whole arrays for reports, and on one round for the compiled step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fgraph._checks import one_of, real_number
from fgraph._errors import Option, OptionError
from fgraph.solvers.kernel import Floats, lean_kernel

LOSSES = ("absolute", "squared", "pinball", "percentage")
ABSOLUTE, SQUARED, PINBALL, PERCENTAGE, CUSTOM = range(5)
KNOTS = 33
LARGEST_VALUE, LARGEST_LOSS = 1e50, 1e101  # sums of squared losses then cannot overflow

LossFunction = Callable[[Floats, Floats], Floats]
RowName = Callable[[int], str]


@dataclass(frozen=True)
class Loss:
    """A name from `LOSSES`, or a function of (forecast, outcome) that is elementwise and convex in the forecast."""

    rule: Any
    quantile: float | None = None

    def __post_init__(self) -> None:
        if not callable(self.rule):
            one_of(self.rule, "loss", LOSSES)
        if (self.quantile is not None) != (self.rule == "pinball"):
            raise OptionError("the pinball loss, and no other, takes a ", Option("quantile"), " between 0 and 1")
        if self.quantile is not None:
            object.__setattr__(self, "quantile", real_number(self.quantile, "quantile", 0, 1))

    @property
    def code(self) -> int:
        return CUSTOM if callable(self.rule) else LOSSES.index(self.rule)

    def __call__(self, forecasts: Floats, outcomes: Floats) -> Floats:
        """The loss of each forecast, by rows that each have one outcome. It is NaN where either is missing."""
        outcomes = outcomes if forecasts.ndim == 1 else outcomes[:, None]
        if callable(self.rule):
            return self._custom(forecasts, np.broadcast_to(outcomes, forecasts.shape))
        errors = forecasts - outcomes
        if self.quantile is not None:
            return np.maximum(-self.quantile * errors, (1 - self.quantile) * errors)
        if self.rule == "squared":
            return errors * errors
        with np.errstate(all="ignore"):
            return np.abs(errors) if self.rule == "absolute" else np.abs(errors / outcomes)

    def _custom(self, forecasts: Floats, outcomes: Floats) -> Floats:
        known, losses = ~np.isnan(forecasts + outcomes), np.full(forecasts.shape, np.nan)
        if known.any():
            values = np.asarray(self.rule(forecasts[known], outcomes[known]), float)
            if values.shape != (known.sum(),):
                raise ValueError(f"the loss must be elementwise, but it gave {values.size} of {known.sum()} values")
            losses[known] = np.where(np.isnan(values), np.inf, values)
        return losses

    def score(self, forecasts: Floats, outcomes: Floats, row: RowName) -> tuple[Floats, Floats]:
        """The experts' checked losses, and for a custom loss its values at even steps across each row's forecasts."""
        if self.rule == "percentage" and (zero := outcomes == 0).any():
            raise ValueError(f"the outcome {row(int(zero.argmax()))} is 0, which has no percentage error")
        losses, curves = self(forecasts, outcomes), np.empty((len(outcomes), 0))
        if callable(self.rule):
            low, high = np.fmin.reduce(forecasts, axis=1), np.fmax.reduce(forecasts, axis=1)
            curves = np.ascontiguousarray(self(np.linspace(low, high, KNOTS, axis=1), outcomes))
        for values in (losses, curves) if curves.size else (losses,):
            if np.count_nonzero(wrong := np.abs(values) > LARGEST_LOSS):
                raise ValueError(f"the loss {row(int(wrong.any(axis=1).argmax()))} is not finite, or is above 1e100")
        if curves.size:
            # The knots are rounded, which moves a loss by about its slope times that rounding.
            with np.errstate(all="ignore"):
                blur = 1e-14 * np.ptp(curves, axis=1) * np.maximum(abs(low), abs(high)) / (high - low)
            slack = 1e-6 * np.abs(curves).max(axis=1) + KNOTS * blur
            if (bent := np.diff(curves, 2).min(axis=1) < -slack).any():
                raise ValueError(f"the loss is not convex between the forecasts {row(int(bent.argmax()))}")
        return losses, curves


def check_values(values: Floats, name: str, row: RowName) -> None:
    """NaN is allowed: it marks an absent expert or a missing outcome."""
    if np.count_nonzero(wrong := np.abs(values) > LARGEST_VALUE):  # on one round, far quicker than any()
        place = row(int(np.argwhere(wrong)[0, 0]))
        raise ValueError(f"{name} {place} is {values[wrong][0]:g}; it must be missing, or finite and within 1e50")


class Target(NamedTuple):
    """One round's loss as a function of a forecast between `low` and `high`."""

    code: int
    level: float
    outcome: float
    low: float
    high: float
    curve: Floats


@lean_kernel
def slope_at(target: Target, forecast: float) -> float:
    error = forecast - target.outcome
    if target.code == SQUARED:
        return 2 * error
    if target.code == CUSTOM:
        knot, step = _knot_before(target, forecast)
        return (target.curve[knot + 1] - target.curve[knot]) / step
    if target.code == PINBALL:
        return (1 - target.level) * (error > 0) - target.level * (error < 0)
    return np.sign(error) / (abs(target.outcome) if target.code == PERCENTAGE else 1.0)


@lean_kernel
def loss_at(target: Target, forecast: float) -> float:
    """Exact for the named losses. For a custom one it is a chord's value, which is at least the loss."""
    if target.code == CUSTOM:
        knot, step = _knot_before(target, forecast)
        return target.curve[knot] + slope_at(target, forecast) * (forecast - target.low - knot * step)
    return slope_at(target, forecast) * (forecast - target.outcome) / (2 if target.code == SQUARED else 1)


@lean_kernel
def _knot_before(target: Target, forecast: float) -> tuple[int, float]:
    step = (target.high - target.low) / (KNOTS - 1)
    return max(0, min(int((forecast - target.low) / step), KNOTS - 2)), step
