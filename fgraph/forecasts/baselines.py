"""What a combination is compared with: the mean, the median, and in hindsight the best expert and the best blend."""

import numpy as np
import scipy

from fgraph._libraries import pd
from fgraph.forecasts.losses import Loss
from fgraph.programs.result import Report
from fgraph.solvers.kernel import Floats

RIVALS = ("mean", "median", "best expert", "best fixed blend")


class Compared(Report):
    """A result with a loss in each round, NaN where unknown, and a column of the same for each of `RIVALS`."""

    losses: Floats

    @property
    def rival_losses(self) -> Floats:
        raise NotImplementedError

    @property
    def baselines(self) -> "pd.DataFrame":
        """The total and mean loss of the combination and of each rival, and the combination's over the rival's."""
        rounds = int(np.isfinite(self.losses).sum())
        return comparison(("combination", *RIVALS), self._totals(), rounds)

    def _totals(self) -> Floats:
        scored = np.isfinite(self.losses)
        return np.append(self.losses[scored].sum(), self.rival_losses[scored].sum(axis=0))

    def _loss_summary(self) -> dict[str, float]:
        names = ["loss", *(f"loss_of_{name.replace(' ', '_')}" for name in RIVALS)]
        return dict(zip(names, self._totals().tolist(), strict=True))


def comparison(names: tuple[str, ...], totals: Floats, rounds: int) -> "pd.DataFrame":
    with np.errstate(all="ignore"):
        columns = {"loss": totals, "per_round": totals / rounds, "ratio": totals[0] / totals}
    return pd.DataFrame(columns, pd.Index(names, name="forecast"))


def row_means(forecasts: Floats) -> Floats:
    """The mean of those present, and NaN where none is."""
    present = ~np.isnan(forecasts)
    with np.errstate(invalid="ignore"):
        return np.einsum("tk->t", np.where(present, forecasts, 0.0)) / np.count_nonzero(present, axis=1)


def row_medians(forecasts: Floats) -> Floats:
    ordered, count = np.sort(forecasts, axis=1), np.count_nonzero(~np.isnan(forecasts), axis=1)
    rows = np.arange(len(forecasts))
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2


def regret_of(losses: Floats, expert_losses: Floats) -> float:
    """The greatest, over the experts, of the loss beyond that expert's on the rounds when it was present."""
    beyond = losses[:, None] - expert_losses
    unknown = np.isnan(beyond)
    if not unknown.any():
        return float(np.einsum("tk->k", beyond).max())
    totals = np.where(unknown, 0.0, beyond).sum(axis=0)[~unknown.all(axis=0)]
    return float(totals.max()) if len(totals) else 0.0


def rival_losses(forecasts: Floats, outcomes: Floats, loss: Loss) -> Floats:
    """A column for each of `RIVALS`. For the last two, the mean of those present stands in for an absent expert."""
    losses, means = np.full((len(outcomes), len(RIVALS)), np.nan), row_means(forecasts)
    if not (scored := ~np.isnan(means + outcomes)).any():
        return losses
    forecasts, outcomes, means = forecasts[scored], outcomes[scored], means[scored]
    absent = np.isnan(forecasts)
    filled = np.where(absent, means[:, None], forecasts)[:, ~absent.all(axis=0)]
    expert = filled[:, loss(filled, outcomes).sum(axis=0).argmin()]
    blend = min(_best_blend(filled, outcomes, loss), expert, means, key=lambda each: loss(each, outcomes).sum())
    losses[scored] = loss(np.column_stack([means, row_medians(forecasts), expert, blend]), outcomes)
    return losses


def _best_blend(forecasts: Floats, outcomes: Floats, loss: Loss) -> Floats:
    """The forecasts of the best constant weights. Slopes are differences, so that any loss will do."""
    means, low, high = forecasts.mean(axis=1), forecasts.min(axis=1), forecasts.max(axis=1)
    offsets, step, experts = forecasts - means[:, None], 1e-5 * (high - low), forecasts.shape[1]
    at_mean = loss(means, outcomes)
    unit = np.abs(loss(high, outcomes) - at_mean).sum() + np.abs(loss(low, outcomes) - at_mean).sum()
    if not unit > 0:
        return means
    if loss.rule == "squared":
        # The least |errors w|^2 + (sum w - 1)^2 over w >= 0 is a multiple of the best weights.
        errors = (forecasts - outcomes[:, None]) / np.sqrt(at_mean.sum() + unit)
        system, wanted = np.vstack([errors, np.ones(experts)]), np.append(np.zeros(len(errors)), 1)
        weights = scipy.optimize.nnls(system, wanted, maxiter=100 * experts)[0]
        return forecasts @ (weights / weights.sum())

    def blended(weights: Floats) -> Floats:
        return np.clip(means + offsets @ weights, low, high)

    def gradient(weights: Floats) -> Floats:
        blend = blended(weights)
        above, below = np.minimum(blend + step, high), np.maximum(blend - step, low)
        rise = loss(above, outcomes) - loss(below, outcomes)
        return np.divide(rise, above - below, out=np.zeros(len(rise)), where=above > below) @ offsets / unit

    found = scipy.optimize.minimize(
        lambda weights: (loss(blended(weights), outcomes) - at_mean).sum() / unit,
        np.full(experts, 1 / experts),
        jac=gradient,
        method="SLSQP",
        bounds=scipy.optimize.Bounds(0, np.inf),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like},
        options={"ftol": 1e-10, "maxiter": 500},
    )
    weights = np.maximum(found.x, 0)
    return blended(weights / weights.sum())
