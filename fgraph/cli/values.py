"""The values of options. argparse puts the flag's name in front of a type's complaint."""

import math
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any


def given_options(options: Namespace, *names: str) -> dict[str, Any]:
    """Those whose flags were given, so that the others keep the library's defaults."""
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def whole(minimum: int, maximum: float = math.inf) -> Callable[[str], int]:
    def parse(text: str) -> int:
        value = int(text) if text.isdecimal() else _float(text)  # 1e6 is a fair way to write a size
        if not (minimum <= value <= maximum and value % 1 == 0):
            span = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum:,}"
            raise ArgumentTypeError(f"{text!r} is not a whole number {span}")
        return int(value)

    return parse


def real(low: float = -math.inf, high: float = math.inf) -> Callable[[str], float]:
    def parse(text: str) -> float:
        if not low <= (value := _float(text)) <= high:
            raise ArgumentTypeError(f"{text!r} is not a number from {low:g} to {high:g}")
        return value

    return parse


def listed(item: Callable[[str], float], longest: float = math.inf) -> Callable[[str], list[float]]:
    """Values joined by commas."""

    def parse(text: str) -> list[float]:
        if text.count(",") >= longest:
            raise ArgumentTypeError(f"{text!r} has more than {longest} value{'s' * (longest != 1)}")
        return [item(part) for part in text.split(",")]

    return parse


def number_or_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def delay(text: str) -> float:
    return math.inf if text.lower() in ("inf", "never") else whole(0)(text)


def yes_or_no(text: str) -> bool:
    if text.lower() not in ("yes", "no"):
        raise ArgumentTypeError(f"{text!r} is neither yes nor no")
    return text.lower() == "yes"


def separator(text: str) -> str:
    """A tab or a space is awkward to type in a shell, so each has a name."""
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def _float(text: str) -> float:
    """NaN, which is in no range, if the text is no number."""
    return math.nan if isinstance(value := number_or_text(text), str) else value
