from fgraph.forecasts.backtesting import Backtest
from fgraph.forecasts.combination import Combination, History
from fgraph.forecasts.live import LiveCombiner
from fgraph.forecasts.losses import Loss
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
    Kind(
        "live_combiner",
        LiveCombiner,
        "loss method window experts settled tally ids rounds revised",
        write=LiveCombiner.snapshot,
        read=LiveCombiner.restore,
    ),
    Kind("backtest", Backtest, "runs", was="Backtest"),
]
