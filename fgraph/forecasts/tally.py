"""The running sums from which a live combiner reports its loss, its rivals' and its regret."""

import numpy as np

from fgraph.forecasts.baselines import row_means, row_medians
from fgraph.forecasts.losses import Loss
from fgraph.forecasts.step import FORECAST, Ledger
from fgraph.solvers.kernel import Floats

# A tally has a row for the combination, the mean and the median, and then for each expert. An expert's loss is kept as
# its excess over the mean's, because the mean stands in when it is absent.
_OWN_ROWS, _MEAN = 3, 1
_ROUNDS, _LOSS, _REGRET = _COLUMNS = range(3)


def empty() -> Floats:
    return np.zeros((_OWN_ROWS, len(_COLUMNS)))


def fits(tally: Floats, experts: int) -> bool:
    return tally.shape[1:] == (len(_COLUMNS),) and _OWN_ROWS <= len(tally) <= _OWN_ROWS + experts


def added(tally: Floats, rounds: Ledger, loss: Loss) -> Floats:
    """A new tally, with these observed rounds in it."""
    simple = np.column_stack([rounds.notes[:, FORECAST], row_means(rounds.forecasts), row_medians(rounds.forecasts)])
    own = loss(simple, rounds.outcomes)
    losses = np.hstack([own, rounds.losses])
    columns = np.isfinite(losses), np.hstack([own, rounds.losses - own[:, [_MEAN]]]), own[:, :1] - losses
    sums = np.nansum(columns, axis=1).T
    sums[: len(tally)] += tally
    return sums


def rounds(tally: Floats) -> int:
    return int(tally[0, _ROUNDS])


def regret(tally: Floats) -> float:
    return float(max(_experts(tally)[:, _REGRET], default=0.0))


def totals(tally: Floats) -> Floats:
    """The loss of the combination, the mean, the median and the best expert."""
    best = tally[_MEAN, _LOSS] + min(_experts(tally)[:, _LOSS], default=0.0)
    return np.append(tally[:_OWN_ROWS, _LOSS], best)


def _experts(tally: Floats) -> Floats:
    experts = tally[_OWN_ROWS:]
    return experts[experts[:, _ROUNDS] > 0]
