import numpy as np
import pytest

from fastvec._similarity.ranking import cosines, largest_of_rows


@pytest.mark.parametrize("n", [0, 1, 2, 7, 10**30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_ranks_each_row_as_a_stable_sort_does(n, dtype):
    random = np.random.default_rng(0)
    indptr = np.append(0, random.integers(0, 40, 300).cumsum())
    values = random.integers(-5, 9, indptr[-1]).astype(dtype)
    positions, bounds = largest_of_rows(values, indptr, n)
    for row, start in enumerate(indptr[:-1]):
        order = np.argsort(-values[start : indptr[row + 1]], kind="stable").tolist()
        assert (positions[bounds[row] : bounds[row + 1]] - start).tolist() == order[:n]


@pytest.mark.parametrize("width", [1, 15, 16, 200])
def test_cosines_agree_with_numpy(width):
    vectors = np.random.default_rng(0).standard_normal((12_000, width), np.float32)
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors[5] = directions[5] = 0
    np.testing.assert_allclose(cosines(vectors, vectors[0]), directions @ directions[0], atol=1e-6)
