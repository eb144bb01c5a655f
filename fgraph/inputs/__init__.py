"""The one way in for users' arrays and frames: numpy, lists, pandas, polars and Arrow.

Labels, masks, integer times and time zones are kept. pandas loads only when the input needs it.
"""

from fgraph.inputs.alignment import round_column, round_order, round_table, vector
from fgraph.inputs.frames import as_pandas, entries, row_labels
from fgraph.inputs.tables import MAX_CELLS, Table, floats, label_of, table
from fgraph.inputs.time_index import time_ranks
from fgraph.inputs.times import Times, common_clock, times

__all__ = [
    "MAX_CELLS",
    "Table",
    "Times",
    "as_pandas",
    "common_clock",
    "entries",
    "floats",
    "label_of",
    "round_column",
    "round_order",
    "round_table",
    "row_labels",
    "table",
    "time_ranks",
    "times",
    "vector",
]
