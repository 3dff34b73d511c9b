"""Puts names to the numbers in a result."""

from itertools import islice
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.utils import check_scalar

from fastvec._linalg.pmi import positive_pmi
from fastvec._matrix.validation import checked_cooccurrence, checked_csr, column_terms
from fastvec._runtime.extras import import_extra
from fastvec._similarity.ranking import largest, largest_of_rows
from fastvec.cooccurrence import CooccurrenceVectorizer
from fastvec.word_vectors import WordVectors

if TYPE_CHECKING:
    import pandas as pd

_MOST_DENSE_CELLS = 10_000_000


def to_frame(matrix: Any, vectorizer: Any, index: Any = None) -> "pd.DataFrame":
    """A result as a pandas frame, with its terms as labels.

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
        A copy. A sparse matrix of more than ten million cells gives sparse columns.
    """
    pandas = import_extra("pandas", extra="frames", purpose="to_frame")
    table: Any = checked_csr(matrix) if sp.issparse(matrix) else np.atleast_2d(matrix)
    columns = None if isinstance(vectorizer, HashingVectorizer) else column_terms(table, vectorizer)
    if index is None:
        if isinstance(vectorizer, CooccurrenceVectorizer) and table.shape[0] == table.shape[1]:
            index = columns
        elif isinstance(vectorizer, WordVectors) and np.array_equal(table, vectorizer.vectors_):
            index = vectorizer.words_
    if not sp.issparse(table):
        return pandas.DataFrame(table, index=index, columns=columns, copy=True)
    if table.shape[0] * table.shape[1] <= _MOST_DENSE_CELLS:
        return pandas.DataFrame(table.toarray(), index=index, columns=columns, copy=False)
    frame = pandas.DataFrame.sparse.from_spmatrix(table, index=index, columns=columns)
    # Some releases of pandas read the cells that are not stored as NaN.
    return frame if frame.dtypes.iloc[0].fill_value == 0 else frame.fillna(0)


def top_terms(matrix: Any, vectorizer: Any, n: int = 10) -> list[list[tuple[str, float]]]:
    """The `n` heaviest terms of each row, as (term, weight), heaviest first.

    Parameters
    ----------
    matrix : sparse matrix or array of shape (n_rows, n_terms)
        Documents, or anything else with a column for each term, such as a model's coefficients.
    vectorizer : fitted vectorizer
        The one that made the columns.
    n : int, default=10
        Terms of weight zero are left out, so a row may have fewer. Ties go to the earlier column.
    """
    check_scalar(n, "n", Integral, min_val=0)
    rows = _without_zeros(checked_csr(matrix))
    terms = column_terms(rows, vectorizer)
    positions, bounds = largest_of_rows(rows.data, rows.indptr, n)
    names, weights = terms[rows.indices[positions]].tolist(), rows.data[positions].tolist()
    best = zip(names, weights, strict=True)
    return [list(islice(best, size)) for size in np.diff(bounds).tolist()]


def top_pairs(
    matrix: Any, vectorizer: Any, n: int = 10, *, by: str = "count", min_count: float = 0
) -> list[tuple[str, str, float]]:
    """The `n` strongest pairs of different words, as (focus, context, score), strongest first.

    Parameters
    ----------
    matrix : sparse matrix of shape (n_words, n_words)
        Co-occurrence counts, or scores made from them.
    vectorizer : CooccurrenceVectorizer
        The fitted vectorizer that made them. If it counts both directions, a pair is listed once,
        in the order that scores higher.
    n : int, default=10
        Pairs that score zero are left out, so there may be fewer.
    by : {"count", "ppmi"}, default="count"
        The score: the cell as it is, or its `ppmi`, which finds collocations.
    min_count : float, default=0
        Cells below this are left out. Without a floor, PPMI favours pairs that were seen once.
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


def _without_zeros(matrix: sp.csr_array) -> sp.csr_array:
    if not matrix.data.all():
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    return matrix
