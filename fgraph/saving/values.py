"""Objects as JSON trees and arrays. Plain JSON values stand for themselves; anything else is {kind: content}."""

import datetime
import decimal
import inspect
import math
import types
import typing
import uuid
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

# The keys are part of the file format. A class may move or be renamed only if its key and its fields stay.
CLASSES = {
    "Lists": "solvers.ragged",
    "Network": "solvers.networks.network",
    **dict.fromkeys(["TransitiveGraph", "ArrivalGraph"], "graphs.transitive"),
    "WindowGraph": "graphs.window",
    "GeneralGraph": "graphs.general",
    **dict.fromkeys(["FlowCover", "WindowCover", "OrderCover"], "programs.covers"),
    **dict.fromkeys(["Singletons", "Intervals", "Sets"], "programs.packings"),
    **dict.fromkeys(["UpperBound", "DualBound"], "programs.upper"),
    **dict.fromkeys(["IndependentSetBound", "SetPrices"], "programs.independent"),
    "LowerBound": "programs.lower",
    "MinimaxRegret": "programs.minimax",
    "CoverNumber": "programs.cover_number",
    "Basis": "programs.basis",
    "RegretBounds": "regret.bracket",
    "Adversary": "regret.adversaries",
    "Combination": "forecasts.combination",
    "Backtest": "forecasts.backtesting",
    "Run": "learners.run",
    **dict.fromkeys(["Hedge", "AdaHedge"], "learners.hedge"),
    **dict.fromkeys(["OrderHedge", "RestartingHedge"], "learners.order"),
    "FlowHedge": "learners.flow",
    **dict.fromkeys(["PooledHedge", "GuardedHedge"], "learners.pooled"),
    **dict.fromkeys(["VisibleHedge", "MinimaxLearner"], "learners.direct"),
    **dict.fromkeys(["LiveHedge", "LivePlay"], "learners.live"),
    **dict.fromkeys(["HedgeBase", "AdaHedgeBase", "FTRLBase", "Replay", "PairReplay", "Optimum"], "ksets"),
}

# Labels and ids that are written as text: their type, and the two conversions.
_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "uuid": (uuid.UUID, str, uuid.UUID),
    "decimal": (decimal.Decimal, str, decimal.Decimal),
}
_COLLECTIONS = {"tuple": tuple, "list": list, "frozenset": frozenset}


def is_saved_type(value: object) -> bool:
    return type(value).__name__ in CLASSES and type(value) is _class(type(value).__name__)


def encode(value: Any, arrays: list[Any]) -> Any:
    """Arrays are appended to `arrays`, and the tree holds their positions."""
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if isinstance(value, np.generic) and value.dtype.kind not in "mM":
        return encode(value.item(), arrays)
    if isinstance(value, np.generic):
        return {"scalar": encode(np.asarray(value), arrays)}
    if kind is np.ndarray and value.dtype.kind in "biufmM":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if is_saved_type(value):
        state = value.snapshot() if hasattr(kind, "restore") else {name: getattr(value, name) for name in _fields(kind)}
        return {kind.__name__: {name: encode(part, arrays) for name, part in state.items()}}
    if kind.__module__.startswith("pandas") and (tree := _encode_pandas(value, arrays)) is not None:
        return tree
    if kind is range:
        return {"range": [value.start, value.stop, value.step]}
    if kind is dict:
        return {"dict": [[encode(key, arrays), encode(part, arrays)] for key, part in value.items()]}
    for name, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return {name: [encode(part, arrays) for part in value]}
    for name, (text_type, to_text, _) in _TEXT.items():
        if kind is text_type:
            return {name: to_text(value)}
    raise TypeError(
        f"a {kind.__name__} cannot be saved; base learners must be fgraph's own, and ids and labels must be text, "
        "numbers, bytes, dates, times, UUIDs, or tuples of these"
    )


def decode(tree: Any, array: Callable[[int], Any]) -> Any:
    if not isinstance(tree, dict | list):
        return tree
    ((kind, content),) = dict(tree).items()
    if kind == "array":
        return array(content)
    if kind == "scalar":
        return decode(content, array)[()]
    if kind == "range":
        return range(*content)
    if kind == "dict":
        return {decode(key, array): decode(part, array) for key, part in content}
    if kind in _COLLECTIONS:
        return _COLLECTIONS[kind](decode(part, array) for part in content)
    if kind in _TEXT:
        return _TEXT[kind][2](content)
    state = {name: decode(part, array) for name, part in content.items()}
    if kind not in CLASSES:
        return _decode_pandas(kind, **state)
    build = getattr(_class(kind), "restore", _class(kind))
    hints = typing.get_type_hints(build)
    for name, part in state.items():
        if not _fits(part, hints[name]):
            raise TypeError(f"the {name} of a {kind} cannot be a {type(part).__name__}")
    return build(**state)


@cache
def _class(name: str) -> Any:
    return getattr(import_module(f"fgraph.{CLASSES[name]}"), name)


def _fields(kind: Any) -> list[str]:
    return list(inspect.signature(kind).parameters)


def _fits(value: Any, hint: Any) -> bool:
    origin = typing.get_origin(hint)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, option) for option in typing.get_args(hint))
    expected = (int, float) if hint is float else origin or hint
    return hint is Any or not isinstance(expected, type | tuple) or isinstance(value, expected)


def _encode_pandas(value: Any, arrays: list[Any]) -> Any:
    """Indexes, and the timestamps that serve as ids."""
    import pandas as pd

    state: dict[str, Any]
    if isinstance(value, pd.Timestamp):
        kind, state = "timestamp", {"index": pd.DatetimeIndex([value])}
    elif isinstance(value, pd.Period):
        kind, state = "period", {"ordinal": value.ordinal, "freq": value.freqstr}
    elif isinstance(value, pd.MultiIndex):
        kind, state = "levels", {"levels": [value.get_level_values(level) for level in range(value.nlevels)]}
    elif isinstance(value, pd.DatetimeIndex) and value.tz is not None:
        kind, state = "zoned", {"utc": value.tz_convert(None), "zone": str(value.tz)}
    elif isinstance(value, pd.Index):
        is_plain = isinstance(value.dtype, np.dtype) and value.dtype.kind != "O"
        kind, state = "index", {"labels": value.to_numpy() if is_plain else value.tolist(), "name": value.name}
    else:
        return None
    return {kind: {name: encode(part, arrays) for name, part in state.items()}}


def _decode_pandas(kind: str, **state: Any) -> Any:
    import pandas as pd

    builders: dict[str, Callable[..., Any]] = {
        "timestamp": lambda index: index[0],
        "period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
        "levels": lambda levels: pd.MultiIndex.from_arrays(levels),
        "zoned": lambda utc, zone: utc.tz_localize("UTC").tz_convert(zone),
        "index": lambda labels, name: pd.Index(labels, name=name, tupleize_cols=False),
    }
    return builders[kind](**state)
