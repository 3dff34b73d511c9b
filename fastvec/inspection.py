"""Puts names to the numbers in a result."""

import gc
from collections.abc import Collection, Hashable
from itertools import islice, pairwise
from math import inf
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils import check_scalar

from fastvec._estimator.learning import LearningVectorizer, columns_of
from fastvec._linalg.pmi import positive_pmi
from fastvec._matrix.validation import (
    AnyMatrix,
    Table,
    as_table,
    check_width,
    checked_cooccurrence,
    checked_csr,
    column_terms,
)
from fastvec._runtime.extras import import_extra
from fastvec._similarity.ranking import largest, largest_of_rows
from fastvec.cooccurrence import CooccurrenceVectorizer
from fastvec.word_vectors import WordVectors

if TYPE_CHECKING:
    import pandas as pd

_FEW_ROWS, _FEW_CELLS = 8, 1 << 12
_MOST_DENSE_CELLS = 10_000_000
_MOST_DENSE_ROWS = 100  # The objects of one sparse column take the room of this many numbers.


def to_frame(
    matrix: AnyMatrix, vectorizer: BaseEstimator, index: Collection[Hashable] | None = None
) -> "pd.DataFrame":
    """Return a result as a pandas frame, with its terms as labels.

    Parameters
    ----------
    matrix : sparse matrix or array
        What `vectorizer` returned, or the ``vectors_`` of a `WordVectors`.
    vectorizer : fitted estimator
        It names the columns, and the rows too where they are words. Hashed columns are numbered.
    index : sequence, optional
        Labels for the rows.

    Returns
    -------
    pandas.DataFrame
        A copy. A sparse matrix of more than 100 rows and ten million cells gives sparse columns.
        pandas makes objects for each of those, so take the rows that you need first.

    Examples
    --------
    >>> from fastvec import CountVectorizer, to_frame
    >>> vectorizer = CountVectorizer()
    >>> to_frame(vectorizer.fit_transform(["tea pot tea", "hot tea"]), vectorizer, index=["a", "b"])
       hot  pot  tea
    a    0    1    2
    b    1    0    1
    """
    pandas = import_extra("pandas", extra="frames", purpose="to_frame")
    table: Table = checked_csr(as_table(matrix)) if sp.issparse(matrix) else np.atleast_2d(matrix)
    columns = None if isinstance(vectorizer, HashingVectorizer) else column_terms(table, vectorizer)
    height, width = table.shape
    if index is None:
        if isinstance(vectorizer, CooccurrenceVectorizer) and height == width:
            index = columns
        elif isinstance(vectorizer, WordVectors) and np.array_equal(table, vectorizer.vectors_):
            index = vectorizer.words_
    if isinstance(table, np.ndarray):
        return pandas.DataFrame(table, index=index, columns=columns, copy=True)
    if height <= _MOST_DENSE_ROWS or height * width <= _MOST_DENSE_CELLS:
        return pandas.DataFrame(table.toarray(), index=index, columns=columns, copy=False)
    collecting = gc.isenabled()
    gc.disable()  # Collecting among so many new objects, none of them garbage, is half the time.
    try:
        frame = pandas.DataFrame.sparse.from_spmatrix(table, index=index, columns=columns)
        # Some releases of pandas read the cells that are not stored as NaN.
        return frame if frame.dtypes.iloc[0].fill_value == 0 else frame.fillna(0)
    finally:
        if collecting:
            gc.enable()


def top_terms(
    matrix: AnyMatrix, vectorizer: BaseEstimator, n: int = 10
) -> list[list[tuple[str, float]]]:
    """List the heaviest terms of each row.

    Parameters
    ----------
    matrix : sparse matrix or array of shape (n_rows, n_terms) or (n_terms,)
        Documents, or anything else with a column for each term, such as a model's coefficients.
        An array of one dimension is one row.
    vectorizer : fitted vectorizer
        The one that made the columns.
    n : int, default=10
        The most terms for one row. Terms of weight zero are left out, so a row may have fewer.

    Returns
    -------
    list of list of (str, float)
        For each row, its (term, weight), heaviest first. Ties go to the earlier column.

    Examples
    --------
    >>> from fastvec import CountVectorizer, top_terms
    >>> vectorizer = CountVectorizer()
    >>> top_terms(vectorizer.fit_transform(["tea pot tea", "hot tea"]), vectorizer, n=1)
    [[('tea', 2)], [('hot', 1)]]
    """
    check_scalar(n, "n", Integral, min_val=0)
    rows: Any = matrix
    if (ranked := _rank_short_rows(rows, n)) is None:
        rows = _without_zeros(checked_csr(as_table(matrix)))
        positions, bounds = largest_of_rows(rows.data, rows.indptr, n)
        ranked = positions, np.diff(bounds).tolist()
    positions, sizes = ranked
    terms = _terms_of(rows.indices[positions], rows, vectorizer)
    best = zip(terms, rows.data[positions].tolist(), strict=True)
    return [list(islice(best, size)) for size in sizes]


def top_pairs(
    matrix: AnyMatrix,
    vectorizer: CooccurrenceVectorizer,
    n: int = 10,
    *,
    by: Literal["count", "ppmi"] = "count",
    min_count: float = 0,
) -> list[tuple[str, str, float]]:
    """List the strongest pairs of different words in a co-occurrence matrix.

    Parameters
    ----------
    matrix : sparse matrix of shape (n_words, n_words)
        Co-occurrence counts, or scores made from them.
    vectorizer : CooccurrenceVectorizer
        The fitted vectorizer that made them. If it counts both directions, a pair is listed once,
        in the order that scores higher.
    n : int, default=10
        The most pairs. Those that score zero are left out, so there may be fewer.
    by : {"count", "ppmi"}, default="count"
        The score: the cell as it is, or its `ppmi`, which finds collocations.
    min_count : float, default=0
        Cells below this are left out. Without a floor, PPMI favours pairs that were seen once.

    Returns
    -------
    list of (str, str, float)
        Each pair's (focus, context, score), strongest first.

    See Also
    --------
    collocations : Rank pairs straight from text, by any of several measures.

    Examples
    --------
    >>> from fastvec import CooccurrenceVectorizer, top_pairs
    >>> vectorizer = CooccurrenceVectorizer(window=1)
    >>> top_pairs(vectorizer.fit_transform(["green tea", "hot green tea"]), vectorizer, n=1)
    [('green', 'tea', 2)]
    """
    check_scalar(n, "n", Integral, min_val=0)
    check_scalar(min_count, "min_count", Real, min_val=0)
    if by not in ("count", "ppmi"):
        raise ValueError(f"by must be 'count' or 'ppmi'; got {by!r}.")
    scores, words = checked_cooccurrence(matrix, vectorizer)
    floor = min_count
    if by == "ppmi":
        scores, floor = positive_pmi(scores, np.float64, min_count=min_count), 0
    # Enough to leave n after dropping the diagonal and each pair's mirror.
    best = largest(scores.data, 2 * n + len(words))
    focus, context = scores.indptr.searchsorted(best, side="right") - 1, scores.indices[best]
    values = scores.data[best]
    (kept,) = np.nonzero((focus != context) & (values > 0) & (values >= floor))
    if getattr(vectorizer, "direction", "both") == "both":
        pairs = np.minimum(focus, context) * len(words) + np.maximum(focus, context)
        kept = kept[np.sort(np.unique(pairs[kept], return_index=True)[1])]
    kept = kept[:n]
    return list(zip(words[focus[kept]], words[context[kept]], values[kept].tolist(), strict=True))


def _rank_short_rows(matrix: Any, n: int) -> tuple[NDArray[np.int64], list[int]] | None:
    """Where the heaviest cells of a few plain CSR rows are, and how many each row has; or None.

    SciPy's checks, which the kernels need, take several times as long as this.
    """
    if not isinstance(matrix, (sp.csr_matrix, sp.csr_array)) or matrix.dtype.kind not in "if":
        return None
    if matrix.ndim != 2 or not 0 < matrix.shape[0] <= _FEW_ROWS or len(matrix.data) > _FEW_CELLS:
        return None
    best, negated = [], np.negative(matrix.data, dtype=np.float64)
    for start, stop in pairwise(matrix.indptr.tolist()):
        columns, weights = matrix.indices[start:stop], negated[start:stop]
        order = weights.argsort(kind="stable")  # NaN comes last.
        if len(order) and not (
            np.count_nonzero(weights) == stop - start
            and np.count_nonzero(columns[:-1] < columns[1:]) == stop - start - 1
            and -inf < weights[order[0]] <= weights[order[-1]] < inf
            and 0 <= columns[0] <= columns[-1] < matrix.shape[1]
        ):
            return None
        best.append(order[:n] + start)
    return np.concatenate(best), list(map(len, best))


def _terms_of(columns: NDArray[np.integer], rows: Table, vectorizer: BaseEstimator) -> list[str]:
    """The terms of some columns. For a few of our own, no string is made of the others."""
    naming = getattr(getattr(vectorizer, "get_feature_names_out", None), "__func__", None)
    if naming is not LearningVectorizer.get_feature_names_out or len(columns) > rows.shape[1]:
        return column_terms(rows, vectorizer)[columns].tolist()
    terms = columns_of(vectorizer).terms
    check_width(rows, len(terms))
    if len(columns) <= _FEW_CELLS:
        return terms.select(columns.astype(np.uint32)).strings()
    distinct, places = np.unique(columns, return_inverse=True)
    strings = terms.select(distinct.astype(np.uint32)).strings()
    return [strings[place] for place in places.tolist()]


def _without_zeros(matrix: sp.csr_array) -> sp.csr_array:
    if not matrix.data.all():
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    return matrix
