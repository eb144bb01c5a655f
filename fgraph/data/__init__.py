"""Two real data sets that ship with the package. SOURCES.md beside this file gives their terms."""

from pathlib import Path

import pandas as pd

FLIGHTS = Path(__file__).with_name("flights.csv.gz")
APPROVAL_POLLS = Path(__file__).with_name("approval_polls.csv")


def flights() -> pd.DataFrame:
    """New York departures of January 2013 (nycflights13, CC0). `landed` is NaT where no arrival is known."""
    return pd.read_csv(FLIGHTS, parse_dates=["scheduled", "landed"])


def approval_polls() -> pd.DataFrame:
    """Daily approval ratings from five pollsters, and FiveThirtyEight's estimate (CC BY 4.0)."""
    return pd.read_csv(APPROVAL_POLLS, index_col="ordinal_date")
