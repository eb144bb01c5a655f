"""The readers beside pandas' own read of the same file, which checks nothing."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import duration, heading, options, row, timed

from fgraph import files

ROWS = 1_000_000


def tables(rows):
    """Each table with the call that reads it."""
    rng = np.random.default_rng(0)
    start = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(10**8, size=rows)), "s"))
    end = (start + pd.to_timedelta(rng.integers(10**5, size=rows), "s")).mask(rng.random(rows) < 0.02)
    items = rng.zipf(1.2, rows) % 50_000
    events = partial(files.read_events, start="start", end="end")
    return {
        "losses of 10 actions": (pd.DataFrame(rng.random((rows, 10)).round(6)).add_prefix("a"), files.read_losses),
        "events, datetimes": (pd.DataFrame({"start": start, "end": end}), events),
        "events, numbers": (pd.DataFrame({"start": start, "end": end}).sub(start[0]) / pd.Timedelta("1h"), events),
        "trace of numbers": (pd.DataFrame({"item": items}), files.read_trace),
        "trace of names, as Python strings": (
            pd.DataFrame({"item": "/page/" + pd.Series(items).astype(str)}),
            files.read_trace,
        ),
    }


def side_by_side(title, suffix, write, peer, rows=ROWS):
    heading(f"{title}, {rows:,} rows", "Table", "fgraph", "pandas", "fgraph / pandas")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table" + suffix)
        for name, (frame, read) in tables(rows).items():
            write(frame, path, index=False)
            own, result = timed(partial(read, path))
            theirs, _ = timed(partial(peer, path, frame))
            assert len(result[0] if isinstance(result, tuple) else result) == rows
            row(name, duration(own), duration(theirs), f"{own / theirs:.1f}x")


def parquet(_):
    side_by_side("Parquet", ".parquet", pd.DataFrame.to_parquet, lambda path, _: pd.read_parquet(path))


def csv(_):
    def peer(path, frame):
        return pd.read_csv(path, parse_dates=list(frame.select_dtypes("datetime")))

    side_by_side("CSV", ".csv", pd.DataFrame.to_csv, peer, ROWS // 5)


if __name__ == "__main__":
    options(__doc__, {"parquet": parquet, "csv": csv})
