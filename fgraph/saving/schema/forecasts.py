from fgraph.forecasts.backtesting import Backtest
from fgraph.forecasts.combination import Combination
from fgraph.saving.schema import Kind

KINDS = [
    Kind("combination", Combination, "predictions losses run", was="Combination"),
    Kind("backtest", Backtest, "runs", was="Backtest"),
]
