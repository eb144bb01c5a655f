import pytest
from hostile import FAMILIES, hostile_graph, solve_and_verify

import fgraph as fg


@pytest.mark.parametrize("seed", range(10 * len(FAMILIES)))
def test_hostile_graphs_converge_and_verify(seed):
    solve_and_verify(hostile_graph(seed, 1000))


@pytest.mark.parametrize("seed", [125, 181, 3933])
def test_degenerate_independent_set_programs_equal_enumeration(seed):
    graph = hostile_graph(seed, 1000)
    for neighborhood in ("closed", "open"):
        exact = fg.programs.independent_set_model(graph, neighborhood=neighborhood).solve()
        assert fg.independent_set_bound(graph, neighborhood=neighborhood).value == pytest.approx(exact)


@pytest.mark.parametrize("seed", [1746, 2432, 4979])
def test_prefix_sums_with_long_rows_equal_the_literal_lower_bound(seed):
    graph = hostile_graph(seed, 20_000)
    for neighborhood in ("closed", "open"):
        exact = fg.programs.lower_model(graph, "literal", neighborhood=neighborhood).solve(solver="CLARABEL")
        assert fg.lower_bound(graph, neighborhood=neighborhood).value == pytest.approx(exact, rel=1e-5)
