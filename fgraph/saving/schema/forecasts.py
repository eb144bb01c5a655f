from fgraph.forecasts.backtesting import Backtest
from fgraph.forecasts.combination import Combination, History
from fgraph.forecasts.layouts import Layout
from fgraph.forecasts.live import LiveCombiner
from fgraph.forecasts.live_table import LiveTable
from fgraph.forecasts.live_task import Task
from fgraph.forecasts.losses import Loss
from fgraph.forecasts.tables import TableCombination
from fgraph.saving.schema import Fields, Kind


def _from_version_1(old: Fields) -> Fields:
    """It kept no forecasts, and its guarantee was the run's."""
    regret = float(old["losses"].sum() - old["run"].totals.min())
    return old | {"regret": regret, "guarantee": old["run"].guarantee, "history": None, "saved_rivals": None}


def _without_code(result: Combination) -> Fields:
    """A custom loss cannot be stored, so what it gives the baselines is."""
    is_custom = result.history is not None and callable(result.history.loss.rule)
    return vars(result) | ({"history": None, "saved_rivals": result.rival_losses} if is_custom else {})


KINDS = [
    Kind("forecast_loss", Loss, "rule quantile"),
    Kind("forecast_history", History, "graph forecasts outcomes loss method"),
    Kind(
        "combination",
        Combination,
        "predictions losses run regret guarantee history saved_rivals",
        was={"Combination": _from_version_1},
        write=_without_code,
    ),
    Kind("live_combiner", LiveCombiner, "loss method window experts settled sums ids rounds revised"),
    Kind(
        "table_layout",
        Layout,
        "time made series horizon level expert value outcome outcome_time experts ignore share lag ties_visible "
        "output_type intervals",
    ),
    Kind(
        "table_combination",
        TableCombination,
        "method loss index made experts forecasts outcomes levels tasks plays predictions regret guarantee left_out",
    ),
    Kind("live_task", Task, "combiner times held frontier"),
    Kind("live_table", LiveTable, "loss quantile method window layout clock keys tasks"),
    Kind("backtest", Backtest, "runs", was="Backtest"),
]
