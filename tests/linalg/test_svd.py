import tracemalloc

import numpy as np
import pytest
import scipy.sparse as sp

from fastvec import config_context
from fastvec._linalg.svd import decompose

SIZE = 1100  # Too many columns for the exact solver.


def with_spectrum(values, seed=0):
    """Blocks of rank one, shuffled: a sparse matrix whose singular values are `values`."""
    random = np.random.default_rng(seed)
    sides = random.random((len(values), 2, -(-SIZE // len(values)))) + 0.1
    sides /= np.linalg.norm(sides, axis=2, keepdims=True)
    blocks = [value * np.outer(*pair) for value, pair in zip(values, sides, strict=True)]
    matrix = sp.csr_array(sp.block_diag(blocks))
    return matrix[random.permutation(matrix.shape[0])]


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize("decay", [0.9, 0.55], ids=["gentle", "steep"])
def test_randomized_solver_agrees_with_numpy(centre, decay):
    matrix = with_spectrum(decay ** np.arange(100))
    dense = matrix.toarray() - centre * matrix.mean(axis=0)
    left, values, _ = np.linalg.svd(dense)
    result = decompose(matrix, 12, centre=centre, power=0, seed=0)
    np.testing.assert_allclose(result.singular_values, values[:12], rtol=1e-4)
    np.testing.assert_allclose(abs(result.vectors.T @ left[:, :12]), np.eye(12), atol=2e-3)
    shares = (left[:, :12] * values[:12]).var(axis=0) / dense.var(axis=0).sum()
    np.testing.assert_allclose(result.explained_variance_ratio, shares, rtol=1e-3)


@pytest.mark.parametrize("power", [0, 0.5])
def test_components_beyond_the_rank_are_zero(power):
    result = decompose(with_spectrum([9, 4, 1]), 6, centre=False, power=power, seed=0)
    np.testing.assert_allclose(result.singular_values, [9, 4, 1, 0, 0, 0], rtol=1e-5)
    assert not result.vectors[:, 3:].any()


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_values_whose_squares_leave_float32_are_fine(scale):
    values = scale * 0.7 ** np.arange(50)
    result = decompose(with_spectrum(values), 3, centre=False, power=0.5, seed=0)
    np.testing.assert_allclose(result.singular_values, values[:3], rtol=1e-5)


@pytest.mark.parametrize("size", [3, 7, SIZE])
def test_equal_rows_have_no_principal_components(size):
    matrix = sp.csr_array(np.tile(np.linspace(0.1, 3, size), (size, 1)))
    result = decompose(matrix, 2, centre=True, power=0.5, seed=0)
    assert not result.vectors.any()
    assert not result.explained_variance_ratio.any()


def scattered(size, entries):
    random = np.random.default_rng(0)
    return sp.csr_array((random.random(entries), random.integers(0, size, (2, entries))))


def test_threads_change_no_bit():
    matrix, results = scattered(7000, 600_000), []
    for threads in (1, 2, 7):
        with config_context(num_threads=threads):
            results.append(decompose(matrix, 5, centre=True, power=0.5, seed=0))
    for other in results[1:]:
        for expected, actual in zip(results[0], other, strict=True):
            np.testing.assert_array_equal(actual, expected)


def test_centring_never_makes_the_matrix_dense():
    matrix = scattered(20_000, 100_000)
    tracemalloc.start()
    try:
        decompose(matrix, 5, centre=True, power=0.5, seed=0)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20_000**2 * 4 / 20
