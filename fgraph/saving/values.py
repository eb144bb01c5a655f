"""Objects as JSON trees and arrays. Plain JSON values stand for themselves; anything else is {kind: content}."""

import datetime
import decimal
import math
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

from fgraph.saving import schema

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
_PANDAS = ("timestamp", "period", "levels", "zoned", "index")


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
    if ours := schema.kind_of(value):
        return {ours.tag: {name: encode(part, arrays) for name, part in ours.fields_of(value).items()}}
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
    return _decode_pandas(kind, **state) if kind in _PANDAS else schema.build(kind, state)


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
