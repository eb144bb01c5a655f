"""The rounds of a live learner that await their feedback, by the caller's ids."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, NoReturn, TypeVar

Held = TypeVar("Held")


class Pending(dict[Hashable, Held]):
    def __missing__(self, id: Hashable) -> NoReturn:
        raise ValueError(f"round {id!r} is not pending: it was never predicted, or already observed or dropped")

    def add(self, id: Hashable, held: Held) -> None:
        if id in self:
            raise ValueError(f"round {id!r} is already pending; observe or drop it before its id is used again")
        if id != id:
            raise ValueError(f"{id!r} cannot be an id, because it does not equal itself")
        self[id] = held


class LiveRounds:
    """Copies and pickles are made by `restore` from `snapshot`, as saved files are, so that none shares its state."""

    _pending: dict[Any, Any]
    snapshot: Callable[..., dict[str, Any]]
    restore: Callable[..., Any]

    @property
    def pending(self) -> list[Any]:
        """The rounds that await their feedback, oldest first."""
        return list(self._pending)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self).restore, **self.snapshot()), ()


class RoundsById(LiveRounds):
    def drop(self, *ids: Hashable) -> None:
        """Forget pending rounds whose feedback will never come: all of them, or none if one is not pending."""
        for id in {id: self._pending[id] for id in ids}:
            del self._pending[id]
