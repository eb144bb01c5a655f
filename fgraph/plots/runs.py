"""Pictures of learners at work."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fgraph.forecasts.backtesting import Backtest
from fgraph.forecasts.combination import Combination
from fgraph.forecasts.tables import TableCombination
from fgraph.ksets.runs import Replay
from fgraph.learners.run import Run
from fgraph.plots.canvas import (
    GREY,
    Entry,
    axes,
    bin_edges,
    bin_means,
    count_ticks,
    legend,
    outline,
    sample_line,
    widen_hidden,
)
from fgraph.plots.forecasts import weights_by_date
from fgraph.solvers.kernel import Floats

MAX_RUNS, MAX_ACTIONS = 10, 9

Played = Run | Replay


def regret(runs: Played | Backtest | Sequence[Played] | Mapping[Any, Played], ax: Axes | None = None) -> Axes:
    """Regret after every round, and as a dashed line each run's guarantee, which bounds the final regret.

    It takes a run from `play` or `ksets.replay`, a list or dict of them, or a backtest.

    >>> import fgraph as fg
    >>> regret(fg.play(fg.delayed(100, 4), [[0, 1]] * 100)).get_ylabel()
    'regret'
    """
    named = _named(runs.runs if isinstance(runs, Backtest) else runs, (Run, Replay), "play or backtest")
    curves = [run.curve if isinstance(run, Run) else run.regret_curve for _, run in named]
    ax, entries = axes(ax), list[Entry]()
    drawn = len(ax.lines)
    for (name, run), curve in zip(named, curves, strict=True):
        line = _curve(ax, curve)
        entries.append((line, name))
        # Under a link, a replay's guarantee is in other units than its curve of hits.
        if run.guarantee is not None and np.isclose(run.regret, curve[-1]):
            ax.plot([0, len(curve)], [run.guarantee] * 2, color=line.get_color(), linestyle="--", linewidth=1)
    if any(line.get_linestyle() == "--" for line in ax.lines):
        entries.append((sample_line(linestyle="--", linewidth=1), "guarantee"))
    ax.set(xlabel="rounds played", ylabel="regret")
    widen_hidden(ax, ax.lines[drawn:])
    legend(ax, entries)
    return ax


def weights(run: Run | Combination | TableCombination, ax: Axes | None = None) -> Axes:
    """The weight on each action, stacked, by round. Beyond the nine heaviest, actions share one grey band.

    Above 400 rounds it shows the mean of each block of rounds. A table's series are averaged by forecast date.

    >>> import fgraph as fg
    >>> len(weights(fg.play(fg.delayed(100, 4), [[0, 1]] * 100)).collections)
    2
    """
    run = run.run if isinstance(run, Combination) else run
    if isinstance(run, TableCombination):
        plays, actions, unit = weights_by_date(run), run.experts, "forecast date"
    elif isinstance(run, Run):
        plays, actions, unit = run.plays, run.actions, "round"
    else:
        raise TypeError(f"expected the result of play or combine, not {type(run).__name__}")
    edges = bin_edges(len(plays))
    means = bin_means(plays, edges)
    kept = np.sort(np.argsort(-(np.diff(edges) @ means), kind="stable")[:MAX_ACTIONS])
    names = [f"action {action}" if actions is None else actions[action] for action in kept]
    # The default cycle's eighth colour is grey, which is kept for the rest.
    layers, colors = list(means.T[kept]), [f"C{number + (number >= 7)}" for number in range(len(kept))]
    if others := means.shape[1] - len(kept):
        layers.append(np.delete(means, kept, axis=1).sum(axis=1))
        names.append(f"{others:,} other" + "s" * (others > 1))
        colors.append("0.8")
    ax, steps = axes(ax), [np.append(layer, layer[-1]) for layer in layers]
    bands = ax.stackplot(edges - 0.5, steps, colors=colors, step="post", linewidth=0, alpha=0.85)
    count_ticks(ax.xaxis)
    ax.set(xlabel=unit, ylabel="weight", xlim=(-0.5, edges[-1] - 0.5), ylim=(0, means.sum(axis=1).max()))
    legend(ax, list(zip(bands, names, strict=True))[::-1])
    return ax


def hit_rates(replays: Replay | Sequence[Replay] | Mapping[Any, Replay], ax: Axes | None = None) -> Axes:
    """Expected hits per round so far, for one `ksets` replay or a list or dict of them.

    The dashed line is the best fixed set for the rounds so far. A replay of set functions has none.

    >>> import fgraph as fg
    >>> hit_rates(fg.ksets.replay(list("abac") * 50, k=1, seed=0)).get_ylabel()
    'hit rate so far'
    """
    named = _named(replays, (Replay,), "ksets.replay")
    ax, entries = axes(ax), list[Entry]()
    drawn = len(ax.lines)
    shared = all(np.array_equal(run.best_so_far, named[0][1].best_so_far) for _, run in named)
    for name, run in named:
        played = np.arange(1, len(run.expected_hits) + 1)
        line = _curve(ax, np.cumsum(run.expected_hits) / played)
        if run.best_so_far is not None and not (shared and entries):
            _curve(ax, run.best_so_far / played, color=GREY if shared else line.get_color(), linestyle="--")
        entries.append((line, name))
    dense = any(run.dense for _, run in named)
    ax.set(xlabel="rounds played", ylabel="mean reward so far" if dense else "hit rate so far")
    ax.set_ylim(bottom=0)
    widen_hidden(ax, ax.lines[drawn:])
    if any(run.best_so_far is not None for _, run in named):
        entries.append((sample_line(linestyle="--"), "best fixed set"))
    legend(ax, entries)
    return ax


def _named(runs: Any, kinds: tuple[type, ...], source: str) -> list[tuple[Any, Any]]:
    listed = list(runs.values()) if isinstance(runs, Mapping) else runs if isinstance(runs, list | tuple) else [runs]
    for run in listed:
        if not isinstance(run, kinds):
            hint = "; pass its .run" if isinstance(run, Combination) and Run in kinds else ""
            raise TypeError(f"expected a result of {source}, not {type(run).__name__}{hint}")
    if not 1 <= len(listed) <= MAX_RUNS:
        raise ValueError(f"a plot shows 1 to {MAX_RUNS} runs (the limit), not {len(listed)}")
    names = (
        runs if isinstance(runs, Mapping) else [run.learner if isinstance(run, Run) else run.policy for run in listed]
    )
    return list(zip(names, listed, strict=True))


def _curve(ax: Axes, values: Floats, **style: Any) -> Any:
    kept = outline(values)
    count_ticks(ax.xaxis)
    return ax.plot(kept + 1, values[kept], linewidth=1.4, marker="o" if len(values) == 1 else "", **style)[0]
