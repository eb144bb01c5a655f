"""The readers' options as flags."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fgraph.cli import values
from fgraph.cli.messages import flag
from fgraph.cli.values import given_options

_OPTIONS: dict[str, dict[str, Any]] = {
    "header": {"type": values.yes_or_no, "metavar": "yes|no", "help": "whether the first row names the columns"},
    "separator": {"type": values.separator, "metavar": "CHAR", "help": "one character, or tab, or space"},
    "encoding": {"metavar": "NAME", "help": "such as cp1252 or utf-16 (default: UTF-8)"},
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "decimal": {"choices": (".", ","), "metavar": ".|,", "help": "the decimal mark of numbers like 1.234"},
    "date_order": {"choices": ("dmy", "mdy", "ymd"), "metavar": "dmy|mdy|ymd", "help": "for dates like 01/02/2024"},
}


def add_file_options(parser: ArgumentParser, *, two_files: bool = False) -> None:
    group = parser.add_argument_group(
        "reading files", "Delimited text, Parquet, Excel or JSON Lines. These are needed only when a message asks."
    )
    for name, settings in _OPTIONS.items():
        group.add_argument(flag(name), **settings)
    for name, settings in _OPTIONS.items() if two_files else ():
        own: dict[str, Any] = settings | {"help": f"{flag(name)} for the graph's file alone"}
        group.add_argument(flag(f"graph_{name}"), **own)


def reader_options(options: Namespace, *, of_graph: bool = False) -> dict[str, Any]:
    """The keywords that were given."""
    own = given_options(options, *(f"graph_{name}" for name in _OPTIONS if of_graph))
    return given_options(options, *_OPTIONS) | {name.removeprefix("graph_"): value for name, value in own.items()}
