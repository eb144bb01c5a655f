"""What `fgraph combine` shows of a result."""

from collections.abc import Sequence
from typing import Any

import fgraph as fg
from fgraph._libraries import pd
from fgraph.cli.display import Answer, figure, table
from fgraph.forecasts.combination import Combination
from fgraph.forecasts.tables import TableCombination

SHOWN_EXPERTS = 10


def backtest_answer(result: Combination | TableCombination, title: str, experts: Sequence[dict[str, Any]]) -> Answer:
    """`experts` have a name and a mean weight."""
    heaviest = sorted(experts, key=lambda each: -each["mean_weight"])[:SHOWN_EXPERTS]
    rows = [(each["name"], figure(each["mean_weight"], ".3f")) for each in heaviest]
    lines = [
        title,
        "",
        *baseline_lines(result.baselines),
        "",
        f"  regret {figure(result.regret)}, guarantee {figure(result.guarantee)}",
        "",
        *table(("expert", "mean weight"), rows, "<>", len(experts)),
    ]
    panels = [lambda ax: fg.plots.cumulative_loss(result, ax), lambda ax: fg.plots.weights(result, ax)]
    data = result.summary() | {"columns": list(experts)}
    return Answer(data, lines, panels, lambda: output_frame(result.forecast, result.weights))


def baseline_lines(baselines: "pd.DataFrame") -> list[str]:
    rows = [
        (name, figure(loss), figure(mean, ".5g"), figure(ratio, ".3f"))
        for name, loss, mean, ratio in baselines.itertuples()
    ]
    return table(("forecast", "total loss", "per round", "combination / this"), rows, "<>>>")


def output_frame(forecast: "pd.Series", weights: "pd.DataFrame") -> "pd.DataFrame":
    frame = weights.add_prefix("weight of ")
    frame.insert(0, "forecast", forecast.to_numpy())
    return frame
