"""Whatever pandas writes, in any format, is read back with the same values."""

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from fgraph.files import read_events, read_losses, read_trace

WRITERS = {
    "comma.csv": lambda frame, path: frame.to_csv(path, index=False),
    "semicolon.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
    "tab.tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "bar.txt": lambda frame, path: frame.to_csv(path, sep="|"),
    "typed.parquet": pd.DataFrame.to_parquet,
}
ROWS = st.tuples(
    st.text("ab ,;|\"'#{}-", max_size=6).map(lambda text: f"x{text}x"),
    st.floats(-1e12, 1e12, allow_subnormal=False),
    st.integers(-(2**61), 2**61),
    st.none() | st.integers(0, 2**61),
)


@given(rows=st.lists(ROWS, min_size=1, max_size=5), name=st.sampled_from(list(WRITERS)))
def test_ids_numbers_and_times(tmp_path_factory, rows, name):
    items, losses, starts, waits = map(list, zip(*rows, strict=True))
    ends = [pd.NA if wait is None else start + wait for start, wait in zip(starts, waits, strict=True)]
    frame = pd.DataFrame({"page": items, "loss": losses, "start": starts, "end": pd.array(ends, "Int64")})
    WRITERS[name](frame, path := tmp_path_factory.getbasetemp() / name)
    assert read_trace(path, "page").tolist() == items
    assert read_losses(path, "loss", decimal="," if name == "semicolon.csv" else ".")["loss"].tolist() == losses
    assert [each.tolist() for each in read_events(path, "start", "end")] == [starts, ends]
