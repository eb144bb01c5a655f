from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import graphs

import fgraph as fg
from fgraph.learners.spectral import MAX_ROUNDS
from fgraph.programs.minimax import binary_sequences
from fgraph.solvers.progress import Progress


@settings(max_examples=25)
@given(graphs(rounds=7), st.integers(0, 10**6))
def test_the_certificate_bounds_the_error_and_no_sequence_beats_the_guarantee(graph, seed):
    ranges = np.random.default_rng(seed).choice([0, 0.5, 1, 1, 3], len(graph))
    ranges[0] += not ranges.any()
    learner = fg.SpectralLearner().for_ranges(ranges).prepare(graph)
    certificate, guarantee = learner.certificate, learner.guarantee(graph, 2)
    certificate.verify()
    sequences = binary_sequences(graph)
    assert np.abs((2 * sequences - 1) @ certificate.errors(Progress("")).T).sum(axis=1).max() <= certificate.error
    assert certificate.best_hope() <= guarantee
    tables = np.stack([sequences, 1 - sequences], axis=2) * ranges[:, None]
    assert max(fg.play(graph, table, learner, loss_range=(0, ranges)).regret for table in tables) <= guarantee


def test_on_a_dense_random_graph_it_follows_the_law_and_resists_the_orthogonal_adversary(tmp_path):
    graph = fg.random_dag(420, 0.5, seed=0)
    learner = fg.SpectralLearner().prepare(graph)
    guarantee = learner.guarantee(graph, 2)
    assert guarantee < 0.85 * 420**0.75
    row = fg.monte_carlo(graph, fg.orthogonal_adversary(graph, tol=0.05), learner, runs=100, seed=0).iloc[0]
    assert row["forces"] - 4 * row["stderr"] < row["mean"] and row["worst"] <= guarantee
    fg.save(learner, tmp_path / "learner")
    assert fg.load(tmp_path / "learner").guarantee(graph, 2) == guarantee
    with pytest.raises(fg.CertificateError):
        replace(learner.certificate, rows=0.98 * learner.certificate.rows).verify()


def test_refusals():
    with pytest.raises(ValueError, match="two actions"):
        fg.play(fg.delayed(3, 0), np.zeros((3, 3)), fg.SpectralLearner())
    with pytest.raises(ValueError, match="another graph"):
        fg.SpectralLearner().prepare(fg.delayed(3, 0)).prepare(fg.delayed(3, 1))
    with pytest.raises(ValueError, match="limit"):
        fg.SpectralLearner().prepare(fg.delayed(MAX_ROUNDS + 1, 0))
