"""Truncated SVD and PCA of a sparse matrix, by randomized subspace iteration.

The method is that of Halko, Martinsson and Tropp, "Finding structure with randomness" (2011).
"""

from math import log
from typing import NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse as sp

from fastvec._linalg.blas import blas_on_one_thread
from fastvec._linalg.measures import Doubles
from fastvec._linalg.panels import PANEL_WIDTH
from fastvec._linalg.product import Floats, multiply
from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool

# On a dictionary, word similarity scores stop rising at three.
_ITERATIONS = 4
_OVERSAMPLING = 10
# Up to this many columns, taking every direction is about as quick as searching, and exact.
_EXACT_COLUMNS = 1024
# A singular value below this share of the largest is the rounding of float32.
_NOISE = 3e-7
_WIDEST_SPREAD = 1e5
_ROWS_PER_TASK = 2048


class Decomposition(NamedTuple):
    vectors: Floats
    singular_values: Doubles
    explained_variance_ratio: Doubles


def decompose(
    matrix: sp.csr_array, rank: int, *, centre: bool, power: float, seed: int
) -> Decomposition:
    """U times the singular values to `power`, with each column's largest entry positive.

    Components beyond the matrix's own rank are zero.
    """
    with blas_on_one_thread(), ThreadPool() as pool:
        operator = _Operator(matrix, centre, pool)
        image = operator.times(_row_space(operator, rank, np.random.default_rng(seed), pool))
        lengths, axes = _principal_axes(image, rank, pool)
        singular_values = lengths * operator.scale
        weights = np.power(singular_values, power, out=np.zeros(rank), where=lengths > 0)
        vectors = np.empty((len(image), rank), np.float32)
        _rotate(image, axes * (weights * _reciprocal(lengths)), vectors, pool)
        means = _column_means(image, pool) @ axes
    vectors *= np.where(vectors.max(axis=0) < -vectors.min(axis=0), np.float32(-1), np.float32(1))
    variances = np.maximum(lengths**2 / len(image) - means**2, 0)
    shares = variances / operator.variance if operator.variance > 0 else np.zeros(rank)
    return Decomposition(vectors, singular_values, shares)


class _Operator:
    """The matrix over its largest value, so that float32 has room for its products.

    Centring the columns of A is (I - 11'/n) A: the dense side of a product can take it instead.
    """

    def __init__(self, matrix: sp.csr_array, centre: bool, pool: ThreadPool) -> None:
        self.shape, self.scale = matrix.shape, float(matrix.data.max())
        values = np.divide(matrix.data, self.scale, out=np.empty(matrix.nnz, np.float32))
        self._matrix = sp.csr_array((values, matrix.indices, matrix.indptr), shape=self.shape)
        self._centre, self._pool = centre, pool
        pool.run(lambda prepare: prepare(), [self._transpose, self._sum_column_variances])

    def _transpose(self) -> None:
        self._transposed = self._matrix.T.tocsr()

    @blas_on_one_thread()
    def _sum_column_variances(self) -> None:
        rows, matrix = self.shape[0], self._matrix
        values = matrix.data.astype(np.float64)
        doubles = sp.csr_array((values, matrix.indices, matrix.indptr), shape=self.shape)
        means = np.ones(rows) @ doubles / rows
        self.variance = values @ values / rows - means @ means

    def times(self, dense: Floats) -> Floats:
        return self._centred(multiply(self._matrix, dense, self._pool))

    def transposed_times(self, dense: Floats) -> Floats:
        """Overwrites `dense`."""
        return multiply(self._transposed, self._centred(dense), self._pool)

    def _centred(self, dense: Floats) -> Floats:
        if self._centre:
            means = _column_means(dense, self._pool).astype(np.float32)
            self._pool.run(lambda rows: np.subtract(rows, means, out=rows), _row_ranges(dense))
        return dense


def _row_space(
    operator: _Operator, rank: int, random: np.random.Generator, pool: ThreadPool
) -> Floats:
    """Orthonormal columns that nearly span the first `rank` right singular vectors."""
    rows, columns = operator.shape
    # The kernel takes as long over a narrow panel as over a full one.
    width = -(-(rank + _OVERSAMPLING) // PANEL_WIDTH) * PANEL_WIDTH
    if columns <= max(_EXACT_COLUMNS, 2 * width):
        return np.eye(columns, dtype=np.float32)
    # Uniform numbers find the range as well as normal ones, and are several times cheaper.
    basis = operator.transposed_times(random.random((rows, width), np.float32) - np.float32(0.5))
    _orthonormalize(basis, pool)
    products, run = [operator.times, operator.transposed_times] * _ITERATIONS, 1
    while products:
        for product in products[:run]:
            basis = product(basis)
        del products[:run]
        # Each product stretches the basis by the spread of the singular values. Normalizing costs
        # as much as a product, so wait as long as float32 can hold the shortest direction.
        lengths = _orthonormalize(basis, pool)
        spread = (lengths[0] / lengths[-1]) ** (1 / run) if lengths[-1] else _WIDEST_SPREAD
        run = max(1, int(log(_WIDEST_SPREAD, max(spread, 2))))
    return basis


def _orthonormalize(tall: Floats, pool: ThreadPool) -> Doubles:
    """Replace `tall` by its left singular vectors, and return its singular values."""
    lengths, axes = _principal_axes(tall, tall.shape[1], pool)
    _rotate(tall, axes * _reciprocal(lengths), tall, pool)
    return lengths


def _principal_axes(tall: Floats, count: int, pool: ThreadPool) -> tuple[Doubles, Doubles]:
    """The first singular values and right singular vectors, from the small Gram matrix.

    That squares the condition number, which float64 has room for, and unlike QR or LU it splits
    into ranges of rows that threads take apart.
    """

    @blas_on_one_thread()
    def gram(rows: Floats) -> Doubles:
        doubles = rows.astype(np.float64)
        return doubles.T @ doubles

    squares, axes = scipy.linalg.eigh(sum(pool.map(gram, _row_ranges(tall))), driver="evd")
    lengths = np.sqrt(np.maximum(squares[::-1][:count], 0))
    lengths[lengths < _NOISE * lengths[0]] = 0
    return lengths, axes[:, ::-1][:, :count] * (lengths > 0)


def _rotate(tall: Floats, small: Doubles, out: Floats, pool: ThreadPool) -> None:
    """Write ``tall @ small`` to `out`, which may be `tall`."""
    factor = small.astype(np.float32)

    @blas_on_one_thread()
    def rotate(rows: slice) -> None:
        out[rows] = tall[rows] @ factor

    pool.run(rotate, even_slices(len(tall), _ROWS_PER_TASK))


def _column_means(tall: Floats, pool: ThreadPool) -> Doubles:
    sums = pool.map(lambda rows: rows.sum(axis=0, dtype=np.float64), _row_ranges(tall))
    return np.sum(list(sums), axis=0) / len(tall)


def _row_ranges(tall: Floats) -> list[Floats]:
    """Ranges of rows that fit in cache. The thread count has no say, so it changes no sum."""
    return [tall[rows] for rows in even_slices(len(tall), _ROWS_PER_TASK)]


def _reciprocal(lengths: Doubles) -> Doubles:
    return np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
