import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

import fgraph as fg
from fgraph.cli import combine_daily

CASES = Path(__file__).parents[1] / "files" / "cases"
SALES = "shop,day,sold,naive,model\nx,2024-01-01,10,14,10.5\nx,2024-01-02,12,16,12.5\nx,2024-01-03,,15,11.5\n"
DAILY = "combine --forecasts sales.csv --series shop --time day --outcome sold --state job.fgraph"
HUB = "combine --forecasts hub.csv --outcomes observed.csv --lag 4D"


@pytest.fixture(autouse=True)
def files(shell):
    shutil.copytree(CASES, ".", dirs_exist_ok=True)
    shell.write("sales.csv", SALES)


@pytest.fixture
def hub():
    rng, weeks = np.random.default_rng(0), pd.date_range("2024-01-06", periods=6, freq="7D")
    keys = {"model_id": ["a", "b"], "reference_date": weeks, "location": ["06", "36"], "output_type_id": [0.1, 0.9]}
    table = pd.MultiIndex.from_product(keys.values(), names=list(keys)).to_frame(index=False)
    table = table.assign(target_end_date=table.reference_date, output_type="quantile", value=rng.integers(9, 99, 48))
    outcomes = table[["target_end_date", "location"]].drop_duplicates().assign(observation=rng.integers(9, 99, 12))
    table.to_csv("hub.csv", index=False)
    outcomes[::-1].to_csv("observed.csv", index=False)
    return table, fg.combine_table(table, outcomes, lag="4D")


@pytest.mark.parametrize("command", ["combine", "play"])
@pytest.mark.parametrize(
    ("flags", "forecasts", "outcomes"),
    [
        (
            "sleeping_expert.csv --outcome observed",
            [[11.5, 14, None], [10, 11.5, None], [8.5, 9, 7.2], [5, 7.5, 4.4]],
            [12, 9, 7, 4],
        ),
        ("outcome_gap.csv --outcome y", [[1.1, 2.2], [2.1, 3], [3.2, 4], [4.1, 5], [5.1, 6]], [1, None, 3, 4, 5]),
        (
            "long_format.csv --outcome observed --expert model --value predicted --index target_end_date",
            [[11.5, 14], [10, 11.5], [8.5, 9]],
            [12, 9, 7],
        ),
        (
            "experts_only.csv --outcomes outcomes_apart.csv --outcome y",
            [[1.5, 2.5], [2.5, 2], [3.5, 3]],
            [1.4, 2.2, 3.3],
        ),
    ],
)
def test_gaps_long_tables_and_outcomes_apart(shell, command, flags, forecasts, outcomes):
    result = shell.json(f"{command} --forecasts {flags} --delayed 0 --output out.csv")
    expected = fg.combine(forecasts, outcomes, fg.delayed(len(outcomes), 0))
    assert pd.read_csv("out.csv").forecast.tolist() == pytest.approx(expected.predictions)
    assert (result["regret"], result["loss_of_mean"]) == pytest.approx(
        (expected.regret, expected.baselines.loss["mean"])
    )


def test_dates_put_rows_and_outcomes_in_order(shell):
    table = pd.read_csv("newest_first.csv")[::-1]
    expected = fg.combine(table[["a", "b"]], table.y, fg.delayed(5, 0)).predictions
    shell.text("combine --forecasts newest_first.csv --time date --outcome y --output out.csv")
    assert pd.read_csv("out.csv").forecast[::-1].tolist() == pytest.approx(expected)
    table.drop(columns="y").to_csv("experts.csv", index=False)
    shell.text("combine --forecasts experts.csv --outcomes newest_first.csv --outcome y --delayed 0 --output out.csv")
    assert pd.read_csv("out.csv").forecast.tolist() == pytest.approx(expected)


def test_statsforecasts_table_needs_no_flags(shell):
    result = shell.json("combine --forecasts cross_validation_numeric_times.csv")
    assert (result["tasks"], [each["name"] for each in result["columns"]]) == (4, ["AutoETS", "Naive"])


def test_a_hubs_files_give_all_quantiles(shell, hub):
    text = shell.text(f"{HUB} --output out.csv --plot out.png")
    assert "4 tasks, 24 rounds, 2 experts" in text
    assert "best fixed blend" in text
    written = pd.read_csv("out.csv", dtype={"location": str})
    assert written.forecast.tolist() == pytest.approx(hub[1].predictions)
    assert set(written.location) == {"06", "36"}
    assert Path("out.png").stat().st_size


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",location,", ",LOCATION,", None),
        (",06,", ",6,", "both '06' and '6'"),
        ("\n2024-01-13,36,", "\n2024-01-13,36,c. ", "row 9"),
    ],
)
def test_outcomes_as_people_save_them(shell, hub, old, new, cause):
    shell.write("observed.csv", Path("observed.csv").read_text().replace(old, new))
    assert cause in shell.error(HUB) if cause else shell.json(HUB)["loss"] == pytest.approx(hub[1].losses.sum())


def test_a_daily_job_gives_the_backtest_and_remembers_its_flags(shell, hub):
    table, expected = hub
    issued = []
    for (_, place), rows in table.groupby(["reference_date", "location"]):
        rows.to_csv("hub.csv", index=False)
        result = shell.json(f"{HUB.removesuffix(' --lag 4D') if issued else HUB} --state job.fgraph")
        issued += [each["forecast"] for each in result["forecasts"] if each["location"] == place]
    assert issued == pytest.approx(expected.predictions)


def test_a_daily_job_retries_revises_and_withdraws(shell):
    first, again = shell.json(DAILY), shell.json(DAILY)
    assert (again["forecasts"], again["losses"]) == (first["forecasts"], first["losses"])
    assert (again["changes"]["repeated"], again["changes"]["outcomes"]) == (3, 0)
    shell.write("late.csv", "shop,day,sold\nx,2024-01-01,\nx,2024-01-02,13\nx,2024-01-03,11\n")
    text = shell.text("combine --outcomes late.csv --state job.fgraph --withdraw")
    assert all(line in text for line in ("new outcomes: 1", "outcomes revised: 1", "outcomes withdrawn: 1"))


def test_a_daily_job_names_the_experts_who_join(shell):
    assert shell.json(DAILY)["joined"] == []
    shell.write("sales.csv", "shop,day,stock\nx,2024-01-04,7\n")
    assert "new experts: 'stock'" in shell.text(DAILY)
    assert shell.json(DAILY)["joined"] == []


def test_a_run_that_fails_or_cannot_get_the_lock_leaves_the_state(shell, monkeypatch):
    shell.text(DAILY)
    before = Path("job.fgraph").read_bytes()
    shell.write("sales.csv", SALES + "x,2024-01-04,1e99,15,11\n")
    assert "finite" in shell.error(DAILY)
    assert "started without --loss" in shell.error(f"{DAILY} --loss absolute")
    monkeypatch.setattr(combine_daily, "WAIT_SECONDS", 0)
    with FileLock("job.fgraph.lock"):
        assert "another run" in shell.error(DAILY)
    assert Path("job.fgraph").read_bytes() == before


def test_overlapping_runs_lose_nothing(shell):
    for shop in "xy":
        shell.write(f"{shop}.csv", SALES.replace("\nx,", f"\n{shop},"))
    lines = [DAILY.replace("sales", shop).split() for shop in "xy"]
    runs = [subprocess.Popen([sys.executable, "-m", "fgraph", *line], stdout=subprocess.DEVNULL) for line in lines]
    assert [run.wait() for run in runs] == [0, 0]
    assert set(fg.load("job.fgraph").combiners) == {("x",), ("y",)}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--forecasts sales.csv --outcome sold", "give --time.*or name a graph"),
        ("--forecasts sales.csv --outcome sold --time day", "'shop' does not hold numbers.*--ignore"),
        ("--forecasts sales.csv --outcome sold --time day --series shop --lag 4", "--lag must be a duration"),
        ("--forecasts sales.csv --outcome sold --time day --series shop --learner uniform", "only with a graph"),
        ("--forecasts sales.csv --outcome sold --delayed 1 --lag 0", "from the dates"),
        ("--forecasts sales.csv --outcome sold --time day --never 0", "only with a graph"),
        ("--forecasts sales.csv --withdraw", "only with --state"),
        ("--forecasts sales.csv --state losses.csv", "not a saved fgraph file"),
        ("--forecasts sales.csv --state new.csv --output new.csv", "same file"),
        ("--outcomes sales.csv --state new.fgraph", "does not exist"),
        ("--forecasts long_format.csv --outcome observed --delayed 0", "--expert and --value"),
        ("--forecasts experts_only.csv --outcomes outcome_gap.csv --outcome y --delayed 0", "5 rows for 3 rounds"),
        ("--forecasts whole_forecasts.csv --outcomes outcome_gap.csv --outcome y --delayed 0", "no row of"),
    ],
)
def test_bad_input_names_its_cause(shell, flags, cause):
    assert re.search(cause, shell.error(f"combine {flags}"))
