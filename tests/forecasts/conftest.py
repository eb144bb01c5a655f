from itertools import product

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def hub():
    """A made-up hub's forecasts, with gaps and crossing quantiles, and its outcomes, newest first."""
    rng, weeks = np.random.default_rng(0), pd.date_range("2024-01-06", periods=16, freq="7D")
    outcomes = pd.DataFrame(product(weeks[::-1], ["06", "36"]), columns=["date", "location"])
    outcomes["value"] = rng.normal(100, 10, len(outcomes)).round()
    names = ["model_id", "reference_date", "location", "horizon", "output_type_id"]
    table = pd.DataFrame(product("abc", weeks[:14], ["06", "36"], [0, 2], [0.4, 0.5, 0.6]), columns=names)
    table["target_end_date"] = table.reference_date + pd.to_timedelta(7 * table.horizon, "D")
    truth = outcomes.set_index(["date", "location"]).value[
        list(zip(table.target_end_date, table.location, strict=True))
    ]
    noise = rng.normal(0, table.model_id.map({"a": 2, "b": 5, "c": 20}))
    table = table.assign(output_type="quantile", value=(truth.to_numpy() + noise).round(2))
    return table[(rng.random(len(table)) < 0.8) | (table.model_id == "b")], outcomes
