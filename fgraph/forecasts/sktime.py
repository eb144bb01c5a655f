"""The live combiner as an sktime forecaster. It needs the package sktime."""

from typing import Any, ClassVar

import pandas as pd
from sktime.forecasting.base import BaseForecaster

from fgraph.forecasts.blends import DEFAULT
from fgraph.forecasts.live import LiveCombiner
from fgraph.forecasts.losses import LossFunction


class CombinerForecaster(BaseForecaster):
    """Blends `forecasters`, a list of (name, forecaster), with one `LiveCombiner` for each step of the horizon.

    `fit` starts from equal weights. Each `update` reports the new values as the outcomes of the forecasts made at
    earlier cutoffs, so the weights are learnt out of sample.

    >>> import pandas as pd
    >>> from sktime.forecasting.naive import NaiveForecaster
    >>> from fgraph.forecasts.sktime import CombinerForecaster
    >>> model = CombinerForecaster([("last", NaiveForecaster()), ("drift", NaiveForecaster("drift"))])
    >>> model.fit(pd.Series([1.0, 2, 3]), fh=[1, 2]).predict().tolist()
    [3.5, 4.0]
    """

    _tags: ClassVar[dict[str, Any]] = {
        "authors": "fgraph",
        "maintainers": "fgraph",
        "y_inner_mtype": "pd.Series",
        "requires-fh-in-fit": True,
        "capability:exogenous": False,
        "capability:insample": False,
        "capability:update": True,
    }

    def __init__(
        self,
        forecasters: list[tuple[str, Any]],
        loss: str | LossFunction = "squared",
        quantile: float | None = None,
        method: str = DEFAULT,
    ) -> None:
        self.forecasters, self.loss, self.quantile, self.method = forecasters, loss, quantile, method
        super().__init__()

    def _fit(self, y: pd.Series, X: Any, fh: Any) -> "CombinerForecaster":
        if len(dict(self.forecasters)) < len(self.forecasters):
            raise ValueError("the forecasters' names must be distinct")
        self.forecasters_ = [(name, each.clone().fit(y, fh=fh)) for name, each in self.forecasters]
        self.combiners_: dict[int, LiveCombiner] = {}
        return self._issue()

    def _update(self, y: pd.Series, X: Any = None, update_params: bool = True) -> "CombinerForecaster":
        for combiner in self.combiners_.values():
            for time in [each for each in combiner.pending if each <= self.cutoff[-1]]:
                combiner.observe(time, y.get(time))
                combiner.drop(time)
        for _, forecaster in self.forecasters_:
            forecaster.update(y, update_params=update_params)
        return self._issue()

    def _issue(self) -> "CombinerForecaster":
        """Forecasts are made as the cutoff moves, because sktime's `predict` must leave the state alone."""
        forecasts = {name: each.predict(self.fh) for name, each in self.forecasters_}
        table, blended = pd.DataFrame(forecasts), []
        for step, (time, row) in zip(self.fh.to_relative(self.cutoff).to_pandas(), table.iterrows(), strict=True):
            if step not in self.combiners_:
                self.combiners_[step] = LiveCombiner(self.loss, quantile=self.quantile, method=self.method, window=0)
            self.combiners_[step].drop(time)
            blended.append(self.combiners_[step].predict(time, row) if row.notna().any() else float("nan"))
        self._forecast = pd.Series(blended, table.index, name=next(iter(forecasts.values())).name)
        return self

    def _predict(self, fh: Any, X: Any = None) -> pd.Series:
        return self._forecast.copy()

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """The instances on which sktime's own `check_estimator` runs."""
        from sktime.forecasting.naive import NaiveForecaster

        forecasters = [("last", NaiveForecaster()), ("mean", NaiveForecaster("mean"))]
        return [{"forecasters": forecasters}, {"forecasters": forecasters, "loss": "absolute", "method": "boa"}]
