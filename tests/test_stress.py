import numpy as np
import pytest
from hostile import (
    FAMILIES,
    general,
    hostile_graph,
    hostile_weights,
    solve_and_verify,
)

import fgraph as fg


@pytest.mark.parametrize("seed", range(6 * len(FAMILIES)))
def test_hostile_graphs_converge_and_verify(seed):
    graph = hostile_graph(seed, 1000)
    solve_and_verify(graph, hostile_weights(seed, len(graph)))


@pytest.mark.parametrize("seed", [125, 181, 3933])
def test_degenerate_independent_set_programs_equal_enumeration(seed):
    graph = general(np.random.default_rng(seed), 1000)
    for neighborhood in ("closed", "open"):
        exact = fg.programs.independent_set_model(graph, neighborhood=neighborhood).solve()
        assert fg.independent_set_bound(graph, neighborhood=neighborhood).value == pytest.approx(exact)


@pytest.mark.parametrize("seed", [1746, 2432, 4979])
def test_prefix_sums_with_long_rows_equal_the_literal_lower_bound(seed):
    graph = FAMILIES[seed % 14](np.random.default_rng(seed), 20_000)
    for neighborhood in ("closed", "open"):
        exact = fg.programs.lower_model(graph, "literal", neighborhood=neighborhood).solve(solver="CLARABEL")
        assert fg.lower_bound(graph, neighborhood=neighborhood).value == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("seed", [240, 1380, 4059])
def test_a_breakdown_of_the_envelope_is_survived(seed):
    graph = hostile_graph(seed, 20_000)
    solve_and_verify(graph, hostile_weights(seed, len(graph)))
