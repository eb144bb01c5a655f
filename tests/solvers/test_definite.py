import numpy as np
import pytest

from fgraph.solvers.semidefinite.definite import PANEL, is_definite_matrix


@pytest.mark.parametrize("size", [1, 7, PANEL + 50])
def test_definiteness_is_proved_only_where_it_holds(size):
    rng = np.random.default_rng(size)
    basis = np.linalg.qr(rng.standard_normal((size, size)))[0]
    spectrum = rng.uniform(0.1, 1, size)
    for least, expected in (1e-8, True), (0.0, False), (-1e-14, False), (-0.5, False):
        spectrum[-1] = least
        assert is_definite_matrix((basis * spectrum) @ basis.T) is expected


def test_a_matrix_that_plain_cholesky_accepts_by_rounding_is_refused():
    singular = np.array([[2.0, 2.0], [2.0, 2.0]]) / 4
    assert np.linalg.cholesky(singular)[1, 1] > 0
    assert not is_definite_matrix(singular)
    assert not is_definite_matrix(np.array([[1.0, np.nan], [np.nan, 1.0]]))
