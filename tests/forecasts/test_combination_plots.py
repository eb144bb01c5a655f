import pytest
from matplotlib.figure import Figure

import fgraph as fg
from fgraph.plots.forecasts import cumulative_loss, weights_by_date


@pytest.mark.parametrize("relative", [True, False])
def test_the_curves_end_at_the_baselines(hub, relative):
    polls = fg.data.approval_polls()
    for result in fg.combine(polls.iloc[:, 1:], polls.iloc[:, 0], fg.delayed(1001, 7)), fg.combine_table(*hub):
        ax, totals = cumulative_loss(result, Figure().subplots(), relative=relative), result.baselines.loss
        assert [text.get_text() for text in ax.get_legend().get_texts()] == list(totals.index)
        assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx(list(totals - relative * totals["mean"]))


def test_a_tables_weights_are_averaged_by_date(hub):
    result = fg.combine_table(*hub)
    assert weights_by_date(result) == pytest.approx(result.weights.groupby("reference_date").mean().to_numpy())
