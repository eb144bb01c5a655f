"""The forecast combiner beside opera, poold and the plain mean: its loss on real tasks, and its speed."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import poold
from harness import duration, heading, options, ratio, row, timed

import fgraph as fg
from fgraph.forecasts.losses import Loss
from fgraph.graphs.transitive import ArrivalGraph
from fgraph.solvers.kernel import Floats

PEERS = {"DORM": "dorm", "DORM+": "dormplus", "AdaHedgeD": "adahedged"}
SQUARED, ABSOLUTE = Loss("squared"), Loss("absolute")
FLU_LAG = pd.Timedelta(days=4)

# opera 1.2.0 in R, with its gradient option, fed the visible outcomes: MLpol, and its best rule where that beat poold.
OPERA = {
    "regional load, delay 0": {"MLpol": 1056.9},
    "regional load, delay 1": {"MLpol": 1165.8},
    "regional load, delay 7": {"MLpol": 1381.7, "fixed share": 1360.5},
    "weekly load, delay 0": {"MLpol": 1457.5, "fixed share": 1431.4},
    "weekly load, delay 2": {"MLpol": 1507.4},
    "polls, delay 7": {"MLpol": 0.6104, "BOA": 0.5837},
    "German prices": {"MLpol": 3.3170},
    "Nordic prices": {"MLpol": 1.6151},
    "flu, horizon 1, medians": {"MLpol": 90.83, "BOA": 88.29},
}


class Series(NamedTuple):
    forecasts: Floats
    outcomes: Floats
    graph: ArrivalGraph

    def filled(self) -> "Series":
        """With the row's median in each gap, since the peers take none."""
        medians = np.nanmedian(self.forecasts, axis=1, keepdims=True)
        return self._replace(forecasts=np.where(np.isnan(self.forecasts), medians, self.forecasts))


class Task(NamedTuple):
    name: str
    loss: Loss
    series: list[Series]

    def error(self, predictions: list[Floats]) -> float:
        """The mean loss, or for the squared loss its root."""
        mean = self.loss(np.concatenate(predictions), np.concatenate([each.outcomes for each in self.series])).mean()
        return float(mean**0.5 if self.loss == SQUARED else mean)

    def ours(self, method: str = "blend") -> float:
        run = partial(fg.combine, loss=self.loss.rule, quantile=self.loss.quantile, method=method)
        return self.error([run(*each).predictions for each in self.series])

    def mean(self) -> float:
        """The better of the mean of those present and the mean with the gaps filled."""
        tables = self.series, [each.filled() for each in self.series]
        return min(self.error([np.nanmean(each.forecasts, axis=1) for each in table]) for table in tables)

    def poold(self) -> dict[str, float]:
        filled = [each.filled() for each in self.series]
        return {
            name: self.error([poold_forecasts(key, self.loss, each) for each in filled]) for name, key in PEERS.items()
        }


def poold_forecasts(name: str, loss: Loss, series: Series) -> Floats:
    """poold on gradients, called once for each batch. It holds its play on a call without feedback, where DORM would
    go back to equal weights."""
    forecasts, outcomes, graph = series
    first = np.flatnonzero(np.diff(graph.starts, prepend=-1) | np.diff(graph.ends, prepend=-1))
    batches = list(map(slice, first, [*first[1:], len(graph)]))
    level = 0.5 if loss.quantile is None else loss.quantile

    def feedback(batch: slice) -> dict:
        def gradient(w: Floats) -> Floats:
            errors = forecasts[batch] @ w - outcomes[batch]
            slopes = errors if loss.rule == "squared" else (errors > 0) - level
            return (slopes / abs(outcomes[batch]) if loss.rule == "percentage" else slopes) @ forecasts[batch]

        return {"fun": lambda w: 0.0, "grad": gradient}  # the value is only logged

    learner, predictions = poold.create(name, list(range(forecasts.shape[1])), T=len(batches)), np.empty(len(graph))
    arrived = np.searchsorted(graph.ends[first], graph.starts[first], "right").tolist()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for turn, batch in enumerate(batches):
            held, due = learner.w, range(arrived[turn - 1] if turn else 0, arrived[turn])
            learner.update_and_play([(s, feedback(batches[s])) for s in due], None)
            if not due:
                learner.w = held
                learner.history.record_play(turn, held)
            predictions[batch] = forecasts[batch] @ learner.w
    return predictions


def single(name: str, loss: Loss, table: pd.DataFrame, graph: ArrivalGraph) -> Task:
    """The table's first column is the outcome."""
    return Task(name, loss, [Series(table.iloc[:, 1:].to_numpy(), table.iloc[:, 0].to_numpy(), graph)])


def flu_series(wide: pd.DataFrame, made: pd.Series, target: pd.Series, outcomes: pd.Series) -> Series:
    graph = fg.from_events(made.to_numpy(), (target + FLU_LAG).to_numpy())
    return Series(wide.drop(columns="FluSight-ensemble", errors="ignore").to_numpy(), outcomes.to_numpy(float), graph)


def flu_medians(data: Path) -> pd.DataFrame:
    table = pd.read_csv(data / "flu_medians.csv.gz", dtype={"location": str}, parse_dates=["date", "target_end_date"])
    return table[table.location != "US"].sort_values(["location", "date"])


def flu_hub(data: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    read = partial(pd.read_csv, dtype={"location": str})
    forecasts = read(data / "flu_hub_forecasts.csv.gz", parse_dates=["reference_date", "target_end_date"])
    return forecasts, read(data / "flu_hub_outcomes.csv", parse_dates=["target_end_date"])


def reference_tasks(data: Path | None) -> Iterator[Task]:
    yield single("polls, delay 7", ABSOLUTE, fg.data.approval_polls(), fg.delayed(1001, 7))
    if data is None:
        return
    for name, file, delays in ("regional", "electric_load.csv", (0, 1, 7)), ("weekly", "weekly_load.csv", (0, 2)):
        table = pd.read_csv(data / file, index_col=0)
        yield from (single(f"{name} load, delay {d}", SQUARED, table, fg.delayed(len(table), d)) for d in delays)
    for name, market in ("German", "de"), ("Nordic", "np"):
        table = pd.read_csv(data / f"prices_{market}.csv.gz", index_col=0)
        yield single(f"{name} prices", ABSOLUTE, table, fg.batched(len(table), 24))
    places = [rows for _, rows in flu_medians(data).groupby("location")]
    series = [flu_series(rows.iloc[:, 7:], rows.date, rows.target_end_date, rows.outcome) for rows in places]
    yield Task("flu, horizon 1, medians", ABSOLUTE, series)


def simple_models(values: pd.Series, season: int, horizon: int) -> pd.DataFrame:
    """The series, and six textbook forecasts of it."""
    past, last_season = values.shift(horizon), values.shift(season * -(-horizon // season))
    growth = (past - past.shift(season)).ewm(alpha=0.3).mean()
    smooth = [past.ewm(alpha=0.3).mean(), past.rolling(season).mean(), (last_season + last_season.shift(season)) / 2]
    return pd.concat([values, past, last_season, last_season + growth, *smooth], axis=1).dropna()


def further_tasks(data: Path | None) -> Iterator[Task]:
    """The first five are other data. The rest ask other questions of the reference tasks' data."""
    import river
    from sktime import datasets

    folder = Path(datasets.__file__).with_name("data")
    moves = pd.read_csv(Path(river.__file__).with_name("datasets") / "sp500.csv.gz").next_day_return.abs()
    for name, values, season, horizon, loss in (
        ("solar power", pd.read_csv(folder / "solar/solar.csv").solar_gen[:3000], 48, 4, SQUARED),
        ("road casualties", pd.read_csv(folder / "seatbelts/seatbelts.csv").KSI, 12, 2, Loss("percentage")),
        ("lynx", pd.Series(datasets.load_lynx().to_numpy()), 10, 1, ABSOLUTE),
        ("US consumption", pd.read_csv(folder / "Uschange/Uschange.csv").Consumption, 4, 1, SQUARED),
        ("size of S&P 500 moves", moves, 5, 5, ABSOLUTE),
    ):
        table = simple_models(values, season, horizon)
        yield single(f"{name}, horizon {horizon}", loss, table, fg.delayed(len(table), horizon - 1))
    yield single("polls, delay 30, percentage", Loss("percentage"), fg.data.approval_polls(), fg.delayed(1001, 30))
    if data is None:
        return
    yield single(
        "regional load, delay 28", SQUARED, pd.read_csv(data / "electric_load.csv", index_col=0), fg.delayed(398, 28)
    )
    for name, market in ("German", "de"), ("Nordic", "np"):
        table = pd.read_csv(data / f"prices_{market}.csv.gz", index_col=0)
        days = np.arange(len(table)) // 24
        yield single(f"{name} prices, a week late, squared", SQUARED, table, fg.from_events(days, days + 7))
    yield single("Nordic prices, percentage", Loss("percentage"), table, fg.batched(len(table), 24))
    table = pd.read_csv(data / "electric_load.csv", index_col=0).filter(regex=r"^load$|0\.05$")
    yield single("regional load, delay 7, quantile 0.05", Loss("pinball", 0.05), table, fg.delayed(398, 7))
    late, places = pd.Timedelta(weeks=2), [rows for _, rows in flu_medians(data).groupby("location")]
    series = [flu_series(rows.iloc[:, 7:], rows.date, rows.target_end_date + late, rows.outcome) for rows in places]
    yield Task("flu, medians, two weeks later", ABSOLUTE, series)


def hub_tasks(data: Path) -> Iterator[Task]:
    """These were among the tasks on which the method was chosen."""
    forecasts, outcomes = flu_hub(data)
    truth = outcomes.set_index(["location", "target_end_date"]).outcome
    for horizon, level in (1, 0.1), (1, 0.9), (3, 0.1), (3, 0.5), (3, 0.9):
        series = []
        for place, rows in forecasts[(forecasts.horizon == horizon) & (forecasts.output_type_id == level)].groupby(
            "location"
        ):
            wide = rows.pivot(index=["reference_date", "target_end_date"], columns="model_id", values="value")
            made, target = (column for _, column in wide.index.to_frame().items())
            series.append(flu_series(wide, made, target, truth[place][target]))
        yield Task(f"flu, horizon {horizon}, quantile {level}", Loss("pinball", level), series)


def accuracy_table(title: str, tasks: Iterator[Task], *, with_opera: bool) -> None:
    """Without opera's figures, our own MLpol, BOA and fixed share stand in for it."""
    heading(title, "task", "ours", "mean", "MLpol", "poold's best", "best peer", "ours / best peer", "ours / mean")
    ratios = []
    for task in tasks:
        ours, mean, theirs = task.ours(), task.mean(), task.poold()
        rules = OPERA[task.name] if with_opera else {name: task.ours(name) for name in ("MLpol", "BOA", "fixed share")}
        best, name = min((value, name) for name, value in (rules | theirs).items())
        ratios.append((ours / best, ours / mean))
        figures = [f"{value:.5g}" for value in (ours, mean, rules["MLpol"], min(theirs.values()))]
        row(task.name, *figures, f"{best:.5g} {name}", *(f"{each:.3f}" for each in ratios[-1]))
    row("geometric mean", *[""] * 5, *(f"{each:.3f}" for each in np.exp(np.log(ratios).mean(axis=0))))


def accuracy(data: Path | None) -> None:
    accuracy_table("Loss on the reference tasks (RMSE for load, else MAE)", reference_tasks(data), with_opera=True)


def further(data: Path | None) -> None:
    accuracy_table("Loss on further tasks", further_tasks(data), with_opera=False)


def quantiles(data: Path | None) -> None:
    if data is not None:
        accuracy_table("Loss on flu quantiles, which shaped the method", hub_tasks(data), with_opera=False)


def tables(data: Path | None) -> None:
    if data is None:
        return
    heading("Mean loss on the flu tables", "table", "run", "ours", "mean", "median")
    wide, (forecasts, outcomes) = flu_medians(data), flu_hub(data)
    experts = wide.columns[7:].drop("FluSight-ensemble")
    filled = wide.copy()
    filled[experts] = wide[experts].mask(wide[experts].isna(), wide[experts].median(axis=1), axis=0)
    roles = {
        "series": "location",
        "made": "date",
        "time": "target_end_date",
        "outcome": "outcome",
        "experts": experts,
    }
    medians = partial(fg.combine_table, loss="absolute", lag=FLU_LAG, **roles)
    hub = partial(fg.combine_table, forecasts, outcomes, lag=FLU_LAG, ignore="FluSight-ensemble")
    for table, name, result in (
        ("medians", "as it is", medians(wide)),
        ("medians", "gaps filled by the median", medians(filled)),
        ("medians", "locations share weights", medians(wide, share="location")),
        ("hub", "as it is", hub()),
        ("hub", "locations share weights", hub(share="location")),
        ("hub", "horizons share weights", hub(share="horizon")),
    ):
        row(table, name, *(f"{each:.2f}" for each in result.baselines.per_round[:3]))


def speed(data: Path | None) -> None:
    heading(
        "Time per round of combining, K = 8, T = 5000", "graph", "poold's fastest", "combine", "ratio", "LiveCombiner"
    )
    rng = np.random.default_rng(0)
    forecasts, outcomes = rng.normal(0, np.linspace(1, 2, 8), (5000, 8)), rng.normal(size=5000)

    def step_live(delay: int) -> None:
        live = fg.LiveCombiner()
        for t, values in enumerate(forecasts):
            live.predict(t, values)
            if t >= delay:
                live.observe(t - delay, outcomes[t - delay])

    for delay in 0, 10:
        series = Series(forecasts, outcomes, fg.delayed(5000, delay))
        peer = min(timed(partial(poold_forecasts, name, SQUARED, series), 0.5)[0] for name in PEERS.values())
        own = timed(lambda delay=delay: fg.combine(forecasts, outcomes, fg.delayed(5000, delay)), 3)[0]
        live = timed(partial(step_live, delay))[0]
        row(f"delay {delay}", duration(peer / 5000), duration(own / 5000), ratio(peer, own), duration(live / 5000))

    heading("A thousand series of a thousand rounds, K = 8", "combine_table", "its baselines")
    table = pd.DataFrame(rng.normal(0, np.linspace(1, 2, 9), (10**6, 9)), columns=list("yabcdefgh"))
    table["id"], table["time"] = np.divmod(np.arange(10**6), 1000)
    seconds, result = timed(partial(fg.combine_table, table, series="id", time="time", outcome="y", lag=3))
    row(duration(seconds), duration(timed(lambda: result.baselines, repeats=1)[0]))


PARTS = {"accuracy": accuracy, "further": further, "quantiles": quantiles, "tables": tables, "speed": speed}

if __name__ == "__main__":
    options(__doc__, PARTS)
