import math

import pandas as pd
import pytest

import fgraph as fg
from fgraph.cli import demo


def test_the_demo_runs_the_whole_chain(shell):
    result = shell.json("demo")
    bound, basis, on_basis = result["upper_bound"], result["order_basis"], result["order_hedge"]
    assert bound["value"] == pytest.approx(2226.391638, rel=1e-8) and bound["gap"] <= 1e-8
    assert bound["lower"] <= basis["value"] <= 1.001 * bound["value"]
    assert on_basis["guarantee"] == pytest.approx(basis["value"] * math.sqrt(math.log(on_basis["actions"]) / 2))
    for run in on_basis, result["default_learner"]:
        assert run["regret"] == pytest.approx(run["loss"] - min(result["mistakes"].values()))
        assert run["regret"] <= run["guarantee"]

    text = shell.text("demo")
    for shown in f"{bound['value']:.6f}", f"{basis['orders']:,} orders", f"{on_basis['regret']:,.1f}":
        assert shown in text


def test_a_flight_is_late_after_15_minutes_or_without_an_arrival():
    flights = fg.data.flights().head(3).assign(arr_delay=[15, 16, None])
    flights.loc[2, "landed"] = pd.NaT
    assert demo.mistakes(flights)["no flight is late"].tolist() == [0, 1, 1]


def test_outcomes_do_not_change_the_predictions():
    flights = fg.data.flights().dropna()
    early, late = (demo.mistakes(flights.assign(arr_delay=minutes, dep_delay=minutes)) for minutes in (0, 99))
    assert (early + late == 1).all(axis=None)
