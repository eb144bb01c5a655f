import pytest
from hostile import FAMILIES, hostile_graph, solve_and_verify

import fgraph as fg


@pytest.mark.parametrize("seed", range(10 * len(FAMILIES)))
def test_hostile_graphs_converge_and_verify(seed):
    solve_and_verify(hostile_graph(seed, 1000))


@pytest.mark.parametrize("seed", [125, 181])
def test_degenerate_independent_set_programs_equal_enumeration(seed):
    graph = hostile_graph(seed, 1000)
    assert fg.independent_set_bound(graph).value == pytest.approx(fg.programs.independent_set_model(graph).solve())
