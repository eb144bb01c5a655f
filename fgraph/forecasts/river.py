"""The live combiner as a river regressor. It needs the package river."""

from collections import deque
from collections.abc import Hashable
from typing import Any

from river import base

from fgraph.forecasts.blends import DEFAULT
from fgraph.forecasts.live import LiveCombiner
from fgraph.forecasts.losses import LossFunction


class CombinerRegressor(base.Regressor):
    """Blends the features, taken as experts' forecasts; or with `models`, the predictions of those regressors.

    river's calls carry no id, so `learn_one` is matched to the oldest `predict_one` that had equal features. At most
    `max_pending` predictions wait for that. An outcome without one is learnt as if it had just been predicted.

    >>> model = CombinerRegressor(loss="absolute")
    >>> model.predict_one({"a": 1.0, "b": 3.0})
    2.0
    >>> model.learn_one({"a": 1.0, "b": 3.0}, 1.0)
    >>> model.predict_one({"a": 1.0, "b": 3.0}) < 2
    True
    """

    def __init__(
        self,
        models: list[base.Regressor] | None = None,
        loss: str | LossFunction = "squared",
        quantile: float | None = None,
        method: str = DEFAULT,
        max_pending: int = 10_000,
    ) -> None:
        self.models, self.loss, self.quantile, self.method, self.max_pending = (
            models,
            loss,
            quantile,
            method,
            max_pending,
        )
        self.combiner = LiveCombiner(loss, quantile=quantile, method=method, window=0)
        self._waiting: dict[Hashable, deque[int]] = {}
        self._features: dict[int, Hashable] = {}
        self._ids = 0

    def predict_one(self, x: dict[Any, Any]) -> float:
        """Without any forecast it predicts 0, as river's own regressors do before they know anything."""
        if (id := self._issue(x)) is None:
            return 0.0
        self._features[id] = key = _key(x)
        self._waiting.setdefault(key, deque()).append(id)
        forecast = self.combiner.forecast(id)
        if len(self._features) > self.max_pending:
            self.combiner.drop(self._claim(next(iter(self._features.values()))))
        return forecast

    def learn_one(self, x: dict[Any, Any], y: Any) -> None:
        if (id := self._claim(key) if (key := _key(x)) in self._waiting else self._issue(x)) is not None:
            self.combiner.observe(id, y)
        for model in self.models or ():
            model.learn_one(x, y)

    def _issue(self, x: dict[Any, Any]) -> int | None:
        forecasts = (
            x if self.models is None else {place: model.predict_one(x) for place, model in enumerate(self.models)}
        )
        if not any(value is not None and value == value for value in forecasts.values()):
            return None
        self._ids += 1
        self.combiner.predict(self._ids, forecasts)
        return self._ids

    def _claim(self, key: Hashable) -> int:
        id = self._waiting[key].popleft()
        if not self._waiting[key]:
            del self._waiting[key]
        del self._features[id]
        return id


def _key(x: dict[Any, Any]) -> Hashable:
    """By text, since features may be NaN or unhashable."""
    return frozenset((name, repr(value)) for name, value in x.items())
