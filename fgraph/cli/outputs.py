"""The files that a command writes: checked before the work, and replaced in one step after it."""

import os
import re
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fgraph._libraries import pa, pd
from fgraph.cli.display import Answer
from fgraph.cli.messages import UsageError
from fgraph.files.atomic import replacing, resolved

_ENDINGS = {"output": (".csv", ".csv.gz", ".parquet"), "plot": (".png", ".svg", ".pdf")}
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?")


class InputPath(str):
    """The argument type of every file that is read, by which `check_outputs` finds them all."""


def add_output_options(parser: ArgumentParser, *, plot: str | None = None, output: str | None = None) -> None:
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print JSON and nothing else")
    parser.set_defaults(plot=None, output=None)
    if plot is not None:
        group.add_argument("--plot", metavar="FILE", help=f"draw {plot} ({', '.join(_ENDINGS['plot'])})")
    if output is not None:
        group.add_argument("--output", metavar="FILE", help=f"write {output} ({', '.join(_ENDINGS['output'])})")


def check_outputs(options: Namespace) -> None:
    inputs = list(_input_paths(list(vars(options).values())))
    for flag, endings in _ENDINGS.items():
        if (name := getattr(options, flag)) is not None and (problem := _obstacle(name, endings, inputs)):
            raise UsageError(f"--{flag} {name}: {problem}")


def same_file(first: str, second: str) -> bool:
    paths = resolved(first), resolved(second)
    return all(map(os.path.exists, paths)) and os.path.samefile(*paths)


def write_outputs(answer: Answer, options: Namespace) -> None:
    if answer.frame is not None and options.output is not None:
        _write_table(answer.frame(), options.output)
    if options.plot is not None:
        _write_plot(answer.panels, options.plot)


def _write_table(frame: "pd.DataFrame", name: str) -> None:
    """Write the frame with its index as the first column."""
    frame = frame.rename_axis([name or "round" for name in frame.index.names]).reset_index(allow_duplicates=True)
    with replacing(name) as draft:
        if draft.suffix.lower() == ".parquet":
            frame.rename(columns=str).to_parquet(draft, index=False)
        else:
            _write_csv(frame, draft)


def _write_csv(frame: "pd.DataFrame", path: Path) -> None:
    """Arrow prints numbers ten times as fast as pandas, but quotes either all text or none."""
    from pyarrow import csv

    columns, quoting = [], "none"
    for _, column in frame.items():
        if column.dtype.kind not in "iuf":
            column = column.astype("string").map(_inert, na_action="ignore").astype("string")
            quoting = "needed" if column.str.contains('[",\r\n]').any() else quoting
        columns.append(pa.array(column))
    with pa.output_stream(path, "gzip" if path.suffix.lower() == ".gz" else None) as stream:
        stream.write(frame.head(0).rename(columns=_inert).to_csv(index=False, lineterminator="\n").encode())
        body = pa.table(columns, list(map(str, frame)))
        csv.write_csv(body, stream, csv.WriteOptions(include_header=False, quoting_style=quoting))


def _write_plot(panels: Sequence[Callable[[Any], object]], name: str) -> None:
    from matplotlib.figure import Figure

    picture = Figure(figsize=(7 * len(panels), 4.5), layout="constrained")
    for panel, ax in zip(panels, picture.subplots(1, len(panels), squeeze=False)[0], strict=True):
        panel(ax)
    with replacing(name) as draft:
        picture.savefig(draft, dpi=150)


def _input_paths(value: object) -> Iterator[str]:
    if isinstance(value, InputPath):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _input_paths(each)


def _obstacle(name: str, endings: tuple[str, ...], inputs: list[str]) -> str | None:
    path = resolved(name)
    if any(same_file(name, each) for each in inputs):
        return "this is an input file, which is never overwritten"
    if path.exists() and not path.is_file():
        return "this is a folder or a device, not a file"
    if not name.lower().endswith(endings):
        return f"the name must end in one of {', '.join(endings)}"
    if not path.parent.is_dir():
        return "its folder does not exist"
    if not os.access(path.parent, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        return "there is no permission to write it"
    return None


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula, behind the apostrophe that keeps it text."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
