"""Argument checks that every public function shares."""

import math
import numbers
from collections.abc import Collection

import numpy as np

from fgraph._errors import Option, OptionError


def whole_number(value: object, name: str, minimum: int = 0, maximum: int | None = None) -> int:
    """Return `value` as an int, or raise an error that names it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value in (math.inf, -math.inf) or value != value or value != math.floor(value):
        raise ValueError(f"{name} must be a whole number, not {value}")
    number = int(math.floor(value))  # noqa: RUF046
    if number < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {number}")
    if maximum is not None:
        check_limit(number, name, maximum)
    return number


def check_limit(size: int, name: str, limit: int, *advice: str | Option) -> None:
    if size > limit:
        raise OptionError(f"{name} is {size:,}, above the limit of {limit:,}" + "; " * bool(advice), *advice)


def real_number(value: object, name: str, low: float = 0.0, high: float = math.inf) -> float:
    """Return `value` as a float in [low, high], or raise an error that names it."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if not (low <= number <= high and math.isfinite(number)):
        raise ValueError(f"{name} must be a finite number in [{low:g}, {high:g}], not {number:g}")
    return number


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        subject = Option(name) if name.isidentifier() else name
        raise OptionError(subject, f" must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


Seed = int | np.random.Generator | np.random.SeedSequence | None
