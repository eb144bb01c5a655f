import numpy as np
import pandas as pd
import pytest

import fgraph as fg

GRAPH = fg.delayed(40, 3)


def noise(rng):
    return rng.random((40, 3))


def test_the_figures_are_those_of_playing_each_draw():
    draws = []

    def recorded(rng):
        draws.append(noise(rng))
        return draws[-1]

    learners = {"flow": fg.FlowHedge(), "naive": fg.VisibleHedge(1)}
    table = fg.monte_carlo(GRAPH, recorded, learners, runs=67, seed=0)
    assert len({draw.tobytes() for draw in draws}) == 67
    for name, learner in learners.items():
        regrets = pd.Series([fg.play(GRAPH, draw, learner).regret for draw in draws])
        expected = [regrets.mean(), regrets.sem(), regrets.max()]
        assert table.loc[name, ["mean", "stderr", "worst"]].tolist() == pytest.approx(expected)
    assert table.guarantee.isna().tolist() == [False, True]
    assert table.forces.isna().all()


def test_the_seed_decides_the_result():
    seed = np.random.SeedSequence(1)
    first, again, other = (fg.monte_carlo(GRAPH, noise, runs=3, seed=each) for each in (seed, seed, 2))
    assert first.equals(again)
    assert not first.equals(other)


def test_one_run_has_no_standard_error():
    assert fg.monte_carlo(GRAPH, noise, runs=1).stderr.isna().all()


def test_mean_regret_lies_between_the_promises():
    table = fg.monte_carlo(GRAPH, fg.brownian_adversary(GRAPH), [fg.OrderHedge(), fg.FlowHedge()], 200, seed=0)
    assert ((table.forces < table["mean"]) & (table.worst <= table.guarantee)).all()


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ((np.zeros((40, 2)),), TypeError, "function from a Generator"),
        ((fg.coin_adversary(fg.delayed(40, 0)),), ValueError, "another graph"),
        ((lambda rng: 5 + noise(rng),), ValueError, "range"),
        ((noise, []), ValueError, "at least one learner"),
        ((noise, [fg.FlowHedge(), fg.FlowHedge()]), ValueError, "distinct names"),
        ((noise, fg.FlowHedge), TypeError, "did you mean"),
        ((noise, None, 0), ValueError, "runs"),
        ((noise, None, 10**9), ValueError, "limit"),
    ],
)
def test_bad_input_names_its_cause(arguments, error, cause):
    with pytest.raises(error, match=cause):
        fg.monte_carlo(GRAPH, *arguments)
