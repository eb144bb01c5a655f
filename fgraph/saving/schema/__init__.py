"""The schema of saved files: a stable tag and named fields for each kind of object, in one module per area.

Classes may move, merge or change their constructors freely; only their `Kind` must follow. A released tag never changes
its fields: give the new form a new tag, and list the old one in `was`.
"""

import types
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

AREAS = ("graphs", "programs", "learners", "regret", "forecasts", "ksets")  # searched, and so imported, in this order

Fields = dict[str, Any]
Step = Callable[[Fields], Fields]


class UnknownTag(ValueError):
    """The file names a kind of object that this release does not have."""


@dataclass
class Kind:
    """How the objects of exactly `cls` are stored. With no `cls`, the tag is only read.

    `fields` are separated by spaces. Each is an attribute and a constructor's argument, or "stored=attribute" where the
    names differ; `write` and `read` replace those two, as do a live object's `snapshot` and `restore`. `was` is an
    earlier tag with the same fields, or maps earlier tags to the steps that turn their fields into today's.
    """

    tag: str
    cls: type | None
    fields: str = ""
    was: str | Mapping[str, Step] | None = None
    write: Callable[[Any], Fields] | None = None
    read: Any = None

    def __post_init__(self) -> None:
        self.write = self.write or getattr(self.cls, "snapshot", None)
        self.read = self.read or getattr(self.cls, "restore", self.cls)

    @cached_property
    def names(self) -> dict[str, str]:
        """Each field's name in the code, by its name in the file."""
        return {each.split("=")[0]: each.split("=")[-1] for each in self.fields.split()}

    @cached_property
    def steps(self) -> Mapping[str, Step]:
        return {self.tag: dict, **({self.was: dict} if isinstance(self.was, str) else self.was or {})}

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return typing.get_type_hints(self.read)

    def fields_of(self, value: Any) -> Fields:
        state = self.write(value) if self.write else {name: getattr(value, name) for name in self.names.values()}
        return {stored: state[name] for stored, name in self.names.items()}

    def build(self, fields: Fields) -> Any:
        if fields.keys() != self.names.keys():
            raise ValueError(f"a {self.tag} has the fields {sorted(self.names)}, not {sorted(fields)}")
        for stored, name in self.names.items():
            if not _fits(fields[stored], self._hints.get(name, Any)):
                raise TypeError(f"the {stored} of a {self.tag} cannot be a {type(fields[stored]).__name__}")
        return self.read(**{name: fields[stored] for stored, name in self.names.items()})


def adding(**values: Any) -> Step:
    """The step for an earlier tag that lacks these fields."""
    return lambda fields: fields | values


def kinds() -> Iterator[Kind]:
    for area in AREAS:
        yield from import_module(f"{__name__}.{area}").KINDS


def kind_of(value: object) -> Kind | None:
    is_ours = type(value).__module__.startswith("fgraph.")
    return next((kind for kind in kinds() if kind.cls is type(value)), None) if is_ours else None


def build(tag: str, fields: Fields) -> Any:
    """Today's object for a tag of any release."""
    for kind in kinds():
        if tag in kind.steps:
            return kind.build(kind.steps[tag](fields))
    raise UnknownTag(tag)


def _fits(value: Any, hint: Any) -> bool:
    origin = typing.get_origin(hint)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, option) for option in typing.get_args(hint))
    expected = (int, float) if hint is float else origin or hint
    return hint is Any or not isinstance(expected, type | tuple) or isinstance(value, expected)
