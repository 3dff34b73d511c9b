"""A few rows are ranked without the kernels, with the same results and errors."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from fastvec import CountVectorizer, top_terms

TERMS = ["aa", "bb", "cc", "dd"]
MODEL = CountVectorizer(vocabulary=TERMS)
cells = st.lists(st.tuples(st.integers(0, 3), st.integers(-2, 2)), max_size=5)


def matrix_of(rows, dtype=float):
    """With the cells as they are given: in any order, repeated or zero."""
    columns, weights = ([cell[side] for row in rows for cell in row] for side in (0, 1))
    arrays = np.array(weights, dtype), np.array(columns, int), np.cumsum([0, *map(len, rows)])
    return sp.csr_matrix(arrays, shape=(len(rows), len(TERMS)))


@given(
    rows=st.lists(cells | cells.map(lambda row: sorted(dict(row).items())), max_size=3),
    dtype=st.sampled_from([np.int8, np.int64, np.float32, np.float64]),
    n=st.integers(0, 5),
)
def test_few_rows_are_ranked_as_sorting_ranks_them(rows, dtype, n):
    matrix = matrix_of(rows, dtype)
    pairs = [zip(TERMS, row, strict=True) for row in matrix.toarray().tolist()]
    ranked = [sorted((p for p in row if p[1]), key=lambda p: -p[1])[:n] for row in pairs]
    assert top_terms(matrix, MODEL, n) == ranked


@pytest.mark.parametrize("weight", [np.nan, np.inf, -np.inf])
def test_a_weight_that_is_no_number_is_refused(weight):
    with pytest.raises(ValueError, match="NaN or infinity"):
        top_terms(matrix_of([[(0, 1), (1, weight), (2, 3)]]), MODEL, 1)


@pytest.mark.parametrize("column", [-1, 4])
def test_a_column_outside_the_matrix_is_refused(column):
    with pytest.raises(ValueError, match="ind"):
        top_terms(matrix_of([[(column, 1)]]), MODEL)


@pytest.mark.parametrize("term", ["format", "ndim", "dtype", "data"])
def test_a_frames_terms_are_not_taken_for_a_matrixs_attributes(term):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame([[1, 2]], columns=["aa", term])
    assert top_terms(frame, CountVectorizer(vocabulary=["aa", term])) == [[(term, 2), ("aa", 1)]]
