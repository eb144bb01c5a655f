"""Objects as JSON trees and arrays. Plain JSON values stand for themselves; anything else is {tag: content}."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fgraph.saving import labels, schema

_COLLECTIONS = {"tuple": tuple, "list": list, "frozenset": frozenset}


def encode(value: Any, arrays: list[Any]) -> Any:
    """Arrays are appended to `arrays`, and the tree holds their positions."""
    cls = type(value)
    if value is None or cls in (bool, int, str) or (cls is float and math.isfinite(value)):
        return value
    if isinstance(value, np.generic) and value.dtype.kind not in "mM" and not isinstance(value.item(), np.generic):
        return encode(value.item(), arrays)
    if isinstance(value, np.generic):
        return {"scalar": encode(np.asarray(value), arrays)}
    if cls is np.ndarray and value.dtype.kind in "biufmM":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if kind := schema.kind_of(value):
        return _named(kind.tag, kind.fields_of(value), arrays)
    if parts := labels.parts_of(value):
        return _named(*parts, arrays)
    if cls is range:
        return {"range": [value.start, value.stop, value.step]}
    if cls is dict:
        return {"dict": [[encode(key, arrays), encode(part, arrays)] for key, part in value.items()]}
    for tag, collection in _COLLECTIONS.items():
        if isinstance(value, collection):
            return {tag: [encode(part, arrays) for part in value]}
    for tag, (text_type, to_text, _) in labels.TEXT.items():
        if cls is text_type:
            return {tag: to_text(value)}
    raise TypeError(
        f"a {cls.__name__} cannot be saved; learners and losses must be fgraph's own, and ids and labels must be "
        "text, numbers, bytes, dates, times, durations, UUIDs, or tuples of these"
    )


def _named(tag: str, parts: dict[str, Any], arrays: list[Any]) -> Any:
    return {tag: {name: encode(part, arrays) for name, part in parts.items()}}


def decode(tree: Any, array: Callable[[int], Any]) -> Any:
    if not isinstance(tree, dict | list):
        return tree
    ((tag, content),) = dict(tree).items()
    if tag == "array":
        return array(content)
    if tag == "scalar":
        return decode(content, array)[()]
    if tag == "range":
        return range(*content)
    if tag == "dict":
        return {decode(key, array): decode(part, array) for key, part in content}
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](decode(part, array) for part in content)
    if tag in labels.TEXT:
        return labels.TEXT[tag][2](content)
    parts = {name: decode(part, array) for name, part in content.items()}
    return labels.BUILDERS[tag](**parts) if tag in labels.BUILDERS else schema.build(tag, parts)
