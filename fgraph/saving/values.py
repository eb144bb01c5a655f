"""Objects as JSON trees and arrays. Plain JSON values stand for themselves; anything else is {tag: content}."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from fgraph.saving import labels, schema

_COLLECTIONS = {"tuple": tuple, "list": list, "frozenset": frozenset}


class Encoder:
    """The tree holds positions in `arrays`. An object that is met again is stored once."""

    def __init__(self) -> None:
        self.arrays: list[Any] = []
        self._met: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any) -> Any:
        cls = type(value)
        if value is None or cls in (bool, int, str) or (cls is float and math.isfinite(value)):
            return value
        if isinstance(value, np.generic) and value.dtype.kind not in "mM" and not isinstance(value.item(), np.generic):
            return self.encode(value.item())
        if isinstance(value, np.generic):
            return {"scalar": self.encode(np.asarray(value))}
        if cls is np.ndarray and value.dtype.kind in "biufmM":
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if id(value) in self._met:
            return {"same": self._met[id(value)][0]}
        if kind := schema.kind_of(value):
            tree = self._named(kind.tag, kind.fields_of(value))
            self._met[id(value)] = len(self._met), value  # held, so that its id is not used again
            return tree
        if parts := labels.parts_of(value):
            return self._named(*parts)
        if cls is range:
            return {"range": [value.start, value.stop, value.step]}
        if cls is dict:
            return {"dict": [[self.encode(key), self.encode(part)] for key, part in value.items()]}
        for tag, collection in _COLLECTIONS.items():
            if isinstance(value, collection):
                return {tag: [self.encode(part) for part in value]}
        for tag, (text_type, to_text, _) in labels.TEXT.items():
            if cls is text_type:
                return {tag: to_text(value)}
        raise TypeError(
            f"a {cls.__name__} cannot be saved; learners and losses must be fgraph's own, and ids and labels must "
            "be text, numbers, bytes, dates, times, durations, UUIDs, or tuples of these"
        )

    def _named(self, tag: str, parts: dict[str, Any]) -> Any:
        return {tag: {name: self.encode(part) for name, part in parts.items()}}


class Decoder:
    def __init__(self, array: Callable[[int], Any]) -> None:
        self._array = array
        self._met: list[Any] = []

    def decode(self, tree: Any) -> Any:
        if not isinstance(tree, dict | list):
            return tree
        ((tag, content),) = dict(tree).items()
        if tag == "array":
            return self._array(content)
        if tag == "same":
            return self._met[content]
        if tag == "scalar":
            return self.decode(content)[()]
        if tag == "range":
            return range(*content)
        if tag == "dict":
            return {self.decode(key): self.decode(part) for key, part in content}
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](self.decode(part) for part in content)
        if tag in labels.TEXT:
            return labels.TEXT[tag][2](content)
        parts = {name: self.decode(part) for name, part in content.items()}
        if tag in labels.BUILDERS:
            return labels.BUILDERS[tag](**parts)
        self._met.append(schema.build(tag, parts))
        return self._met[-1]
