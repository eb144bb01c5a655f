"""Errors whose advice names an option, which Python and the command line each spell in their own way."""

from collections.abc import Callable
from typing import NamedTuple


class Option(NamedTuple):
    """A keyword argument, and the value to give it as Python spells it, if the advice has one."""

    name: str
    value: str | None = None

    def __str__(self) -> str:
        return self.name if self.value is None else f"{self.name}={self.value}"


class Advice(Exception):
    """An error made of text and options.

    >>> str(OptionError("raise ", Option("tol"), ", or pass ", Option("time_limit", "10")))
    'raise tol, or pass time_limit=10'
    """

    def spelled(self, spell: Callable[[Option], str]) -> str:
        return "".join(spell(part) if isinstance(part, Option) else str(part) for part in self.args)

    def __str__(self) -> str:
        return self.spelled(str)


class OptionError(Advice, ValueError):
    """Bad input that an option caused or can mend."""
