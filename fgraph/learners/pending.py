"""The rounds of a live learner that await their feedback, by the caller's ids."""

from collections.abc import Hashable, Sequence
from typing import NoReturn, TypeVar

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

    def drop(self, ids: Sequence[Hashable]) -> None:
        """All of them, or none if one is not pending."""
        for id in {id: self[id] for id in ids}:
            del self[id]
