"""A log of finished solves, from which an interrupted sweep resumes."""

import json
import os
from pathlib import Path
from typing import NamedTuple

from fgraph.sweeps.solves import STATUSES, Figures

HEADER = b'{"format": "fgraph sweep checkpoint", "version": 1}\n'


class Problem(NamedTuple):
    """All that a converged value depends on. `graph` is a fingerprint, so a name can never stand for a wrong graph."""

    graph: str
    program: str
    tol: float


class Checkpoint:
    """One JSON line per solve, appended and synced. With no path, nothing is written."""

    def __init__(self, path: str | os.PathLike[str] | None, time_limit: float | None) -> None:
        self._path, self._time_limit = None if path is None else Path(path).expanduser(), time_limit
        self.saved: dict[Problem, Figures] = {}
        if self._path is not None:
            self._load(self._path)

    def save(self, problem: Problem, figures: Figures) -> None:
        # A failure may be a lost worker or a lack of memory, so the next run tries again.
        if figures.status != "failed":
            record = problem._asdict() | figures._asdict()
            self._append(json.dumps(record).encode() + b"\n")

    def _load(self, path: Path) -> None:
        with path.open("a+b") as file:  # an unwritable path fails now, before any solve
            file.seek(0)
            header = file.read(len(HEADER))
            if not HEADER.startswith(header):
                raise ValueError(
                    f"{path} is not a sweep checkpoint of version 1; it is unchanged, so choose a new path"
                )
            lines = file.readlines()
        for line in lines:
            self._read(line)
        # Finish whatever a torn write left open, so that it cannot swallow the next record.
        self._append(b"\n" if lines and not lines[-1].endswith(b"\n") else HEADER[len(header) :])

    def _read(self, line: bytes) -> None:
        try:
            record = json.loads(line)
            problem = Problem(str(record["graph"]), str(record["program"]), float(record["tol"]))
            value, gap, seconds = (float(record[name]) for name in ("value", "gap", "seconds"))
            figures = Figures(record["status"], value, gap, seconds, str(record["message"]), record["time_limit"])
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            return  # a damaged line costs one solve
        if figures.status == "ok" or (
            figures.time_limit == self._time_limit and figures.status in STATUSES and problem not in self.saved
        ):
            self.saved[problem] = figures

    def _append(self, data: bytes) -> None:
        if self._path is not None:
            with self._path.open("ab") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
