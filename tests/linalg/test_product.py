import numpy as np
import pytest
import scipy.sparse as sp

from fastvec import config_context
from fastvec._linalg.product import multiply
from fastvec._runtime import simd
from fastvec._runtime.threads import ThreadPool


@pytest.fixture(params=simd.path_names())
def _each_vector_path(request):
    simd.use_path(request.param)
    yield
    simd.use_path(simd.path_names()[-1])


def summed_in_order(matrix, dense):
    out = np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    lengths = np.diff(matrix.indptr)
    for step in range(lengths.max()):
        (rows,) = np.nonzero(lengths > step)
        entries = matrix.indptr[rows] + step
        out[rows] += matrix.data[entries, np.newaxis] * dense[matrix.indices[entries]]
    return out


def operands(rows, density, width):
    random = np.random.default_rng(width)
    cells = random.standard_normal((rows, 200), np.float32) * (random.random((rows, 200)) < density)
    return sp.csr_array(cells), random.standard_normal((200, width), np.float32)


@pytest.mark.usefixtures("_each_vector_path")
@pytest.mark.parametrize("width", [1, 31, 32, 33, 96])
@pytest.mark.parametrize(("rows", "density"), [(1, 0.5), (5, 0), (90, 0.01), (90, 0.5)])
def test_sums_each_row_in_order(rows, density, width):
    matrix, dense = operands(rows, density, width)
    with ThreadPool() as pool:
        np.testing.assert_array_equal(multiply(matrix, dense, pool), summed_in_order(matrix, dense))


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_threads_change_no_bit(threads):
    matrix, dense = operands(6000, 0.5, 40)
    with config_context(num_threads=threads), ThreadPool() as pool:
        np.testing.assert_array_equal(multiply(matrix, dense, pool), summed_in_order(matrix, dense))


def test_refuses_shapes_that_do_not_meet():
    matrix, dense = operands(3, 0.5, 4)
    with pytest.raises(ValueError, match="shapes"), ThreadPool() as pool:
        multiply(matrix, dense[1:], pool)
