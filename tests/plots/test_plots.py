import io

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import fgraph as fg
from fgraph import plots

GRAPH = fg.delayed(12, 2)
LOSSES = np.random.default_rng(0).random((12, 3))
AWKWARD = ["_hidden", r"$\nonsense{$", "a$b$c"]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def ax():
    return Figure().add_subplot()


def rendered(ax):
    svg = io.StringIO()
    with plt.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg, format="svg")
    return svg.getvalue()


@pytest.mark.parametrize("graph", [fg.delayed(1, 0), fg.batched(3, 3), fg.window(7, 1)], ids=repr)
def test_every_plot_draws_on_the_axes_given_or_on_new_ones(graph):
    run = fg.play(graph, np.ones((len(graph), 1)))
    subjects = {
        "visibility": graph,
        "orders": graph,
        "round_weights": fg.upper_bound(graph),
        "bounds": fg.compare({"graph": graph}),
        "cumulative_loss": fg.combine(np.ones((len(graph), 1)), np.ones(len(graph)), graph),
        "regret": run,
        "weights": run,
        "hit_rates": fg.ksets.replay(["a"] * len(graph), 1),
    }
    assert sorted(subjects) == plots.__all__
    for name, subject in subjects.items():
        given = Figure().add_subplot()
        assert getattr(plots, name)(subject, ax=given) is given
        assert given.has_data()
        assert not plt.get_fignums()
        getattr(plots, name)(subject).figure.canvas.draw()
        plt.close()


@pytest.mark.parametrize(
    "graph",
    [
        fg.delayed(600, np.random.default_rng(0).integers(0, 90, 600)),
        fg.window(600, 7, 2),
        fg.random_partial_order(600, 0.1, seed=0, reach=20),
        fg.random_dag(600, 0.1, seed=0),
        fg.bounded_recall(600, 40, delay=9),
        fg.longformer(600, 20, [0, 100]),
        fg.longformer(600, 20, [0, 100], causal=True),
        fg.agents(nx.cycle_graph(6), 100, 4),
    ],
    ids=lambda graph: type(graph).__name__,
)
@pytest.mark.parametrize("summed", [False, True])
def test_visibility_is_the_matrix_or_its_block_means(graph, summed, ax, monkeypatch):
    if summed and graph.kind != "transitive":
        monkeypatch.setattr(plots.graphs, "MAX_WALKED", 0)
    matrix = graph.matrix().toarray()
    assert np.allclose(plots.visibility(graph, ax).images[0].get_array(), matrix.reshape(200, 3, 200, 3).mean((1, 3)))
    assert np.array_equal(
        plots.visibility(graph, ax, rounds=range(50, 170)).images[1].get_array(), matrix[50:170, 50:170]
    )


def test_graphs_with_billions_of_edges_are_drawn(ax):
    graph = fg.delayed(100_000, 3)
    assert plots.visibility(graph, ax).images[0].get_array().mean() == pytest.approx(0.5, abs=1e-3)
    assert plots.orders(graph, rounds=range(99_980, 100_000)).get_ylabel() == "4 orders"


def test_a_large_partial_order_says_that_it_is_sampled(ax):
    graph = fg.parallel(fg.delayed(10_000, 0), fg.delayed(10_000, 0))
    assert plots.visibility(graph, ax).images[0].get_array().mean() == pytest.approx(0.25, abs=1e-3)
    assert "sampled rows" in rendered(ax)


def test_orders_shows_the_basis_and_the_edges_that_are_not_implied(ax):
    basis = fg.order_basis(fg.batched(5, [1, 2, 2]))
    arcs, _, *dots = plots.orders(basis, ax).collections
    ends = {(round(arc[0, 0]), round(arc[-1, 0])) for arc in arcs.get_segments()}
    assert ends == {(0, 1), (0, 2), (1, 3), (1, 4), (2, 3), (2, 4)}
    for row, order, weights in zip(dots, basis.orders, basis.weights, strict=True):
        assert row.get_offsets()[:, 0].tolist() == order.tolist()
        assert row.get_sizes() / row.get_sizes().sum() == pytest.approx(weights / weights.sum())


@pytest.mark.parametrize("program", [fg.dual_bound, fg.lower_bound, fg.independent_set_bound])
@pytest.mark.parametrize("rounds", [12, 1001])
def test_the_area_under_the_round_weights_is_the_bound(program, rounds, ax):
    bound = program(fg.delayed(rounds, 4))
    x, y = plots.round_weights(bound, ax).lines[0].get_data()
    assert np.diff(x) @ y[:-1] == pytest.approx(bound.value)


def test_bars_mark_failures_and_open_gaps(ax):
    table = fg.compare({"dag": fg.random_dag(30, seed=0)}, ["upper_bound", "minimax_regret"], time_limit=0)
    bar = plots.bounds(table, ax).patches[0]
    assert (bar.get_width(), bar.get_hatch()) == (table.upper_bound["dag"], "////")
    assert ">failed<" in rendered(ax)


def test_an_unconverged_value_shows_both_its_ends(ax):
    columns = {"upper_bound": [8, 10], "upper_bound_gap": [0, 0.2], "lower_bound": [3, 4], "lower_bound_gap": [0.5, 0]}
    table = pd.DataFrame({"family": "f", "rounds": [5, 6], **columns})
    whiskers = plots.bounds(table[list(columns)], ax).lines
    assert [list(line.get_xdata()) for line in whiskers] == [[8, 10], [3, 6]]
    assert ">3 to 6<" in rendered(ax)
    bars = [each.get_segments()[0].tolist() for each in plots.bounds(table).collections]
    assert bars == [[[6, 8], [6, 10]], [[5, 3], [5, 6]]]


def test_a_curve_under_another_is_wider_than_it():
    same, other = fg.play(GRAPH, LOSSES), fg.play(GRAPH, LOSSES[::-1] ** 4)
    first, _, second, _, third, _ = (line.get_linewidth() for line in plots.regret([same, same, other]).lines)
    assert first > second == third
    upper, dual = plots.bounds(
        fg.sweep(fg.delayed, {"rounds": [5, 500], "delay": 1}, ["upper_bound", "dual_bound"])
    ).lines
    assert upper.get_linewidth() > dual.get_linewidth()


def test_a_sweep_is_drawn_against_the_parameter_that_varies(ax):
    table = fg.sweep(fg.batched, {"rounds": 36, "size": [9, 1, 4]}, "upper_bound")
    (line,) = plots.bounds(table, ax).lines
    assert ax.get_xlabel() == "size"
    assert line.get_xydata() == pytest.approx(np.array([[1, 6], [4, 12], [9, 18]]))


def test_a_long_regret_curve_keeps_its_extremes_and_its_guarantee(ax):
    run = fg.play(fg.delayed(100_000, 3), np.random.default_rng(0).random((100_000, 2)))
    curve, guarantee = (line.get_ydata() for line in plots.regret(run, ax).lines)
    assert len(curve) < 1000
    assert (curve.min(), curve.max(), curve[-1]) == (run.curve.min(), run.curve.max(), run.regret)
    assert set(guarantee) == {run.guarantee}


def test_a_backtest_has_a_curve_per_run_and_a_line_per_guarantee(ax):
    result = fg.backtest(GRAPH, LOSSES)
    lines = plots.regret(result, ax).lines
    assert [line.get_ydata()[-1] for line in lines if line.get_linestyle() == "-"] == result.table.regret.tolist()
    assert len(lines) == len(result.runs) + result.table.guarantee.count()


def test_weights_name_the_heaviest_actions_and_pool_the_rest(ax):
    run = fg.play(GRAPH, np.tile(np.linspace(1, 0, 30), (12, 1)))
    names = [text.get_text() for text in plots.weights(run, ax).get_legend().get_texts()]
    assert names == ["21 others", *(f"action {number}" for number in range(29, 20, -1))]
    assert ax.collections[-1].get_paths()[0].vertices[:, 1].max() == pytest.approx(1)


def test_hit_rates_end_at_the_replays_figures(ax):
    runs = [fg.ksets.replay(list("abacabad") * 200, 2, policy=policy, seed=0) for policy in ("sage-hedge", "lru")]
    ends = [line.get_ydata()[-1] for line in plots.hit_rates(runs, ax).lines]
    assert sorted(ends) == pytest.approx(sorted([runs[0].best_hit_rate, *(run.hit_rate for run in runs)]))


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.visibility(fg.from_visible(dict.fromkeys(AWKWARD, ()))),
        lambda: plots.orders(fg.from_visible(dict.fromkeys(AWKWARD, ()))),
        lambda: plots.bounds(fg.compare(dict.fromkeys(AWKWARD, GRAPH))),
        lambda: plots.bounds(fg.sweep(dict.fromkeys(AWKWARD, fg.delayed), {"rounds": [3, 5], "delay": 1})),
        lambda: plots.regret(dict.fromkeys(AWKWARD, fg.play(GRAPH, LOSSES))),
        lambda: plots.weights(fg.combine(pd.DataFrame(LOSSES, columns=AWKWARD), np.ones(12), GRAPH)),
        lambda: plots.hit_rates(dict.fromkeys(AWKWARD, fg.ksets.replay(list("abab"), 1))),
    ],
)
def test_labels_are_drawn_as_they_were_given(draw):
    svg = rendered(draw())
    assert [label for label in AWKWARD if f">{label}<" in svg] == AWKWARD


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda: plots.visibility(np.eye(3)), TypeError, "feedback graph"),
        (lambda: plots.visibility(GRAPH, ax="left"), TypeError, "Axes"),
        (lambda: plots.visibility(GRAPH, rounds=range(20)), ValueError, "within 0..11"),
        (lambda: plots.orders(GRAPH, rounds=5), TypeError, "range"),
        (lambda: plots.orders(fg.delayed(500, 1), rounds=range(500)), ValueError, "limit"),
        (lambda: plots.round_weights(fg.minimax_regret(fg.delayed(2, 0))), TypeError, "MinimaxRegret"),
        (lambda: plots.bounds({}), TypeError, "compare or sweep"),
        (lambda: plots.bounds(pd.DataFrame({"upper_bound": np.ones(61)})), ValueError, "limit"),
        (lambda: plots.bounds(fg.sweep(fg.delayed, {"rounds": [2, 3], "delay": range(11)})), ValueError, "limit"),
        (lambda: plots.regret([]), ValueError, "1 to 10"),
        (lambda: plots.weights(LOSSES), TypeError, "play or combine"),
        (lambda: plots.hit_rates(fg.play(GRAPH, LOSSES)), TypeError, "ksets.replay"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_no_figure(call, error, cause):
    with pytest.raises(error, match=cause):
        call()
    assert not plt.get_fignums()
