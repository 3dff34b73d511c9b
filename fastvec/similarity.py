"""Finds similar rows and duplicates."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.validation import AnyMatrix
from fastvec._similarity import inputs
from fastvec._similarity.inputs import Labels
from fastvec._similarity.joins import join, representatives
from fastvec._similarity.matches import Matches

__all__ = ["Matches", "deduplicate", "nearest"]


def nearest(
    rows: AnyMatrix,
    others: AnyMatrix | None = None,
    *,
    k: int | None = 10,
    threshold: float = 0,
    metric: Literal["cosine", "dot"] = "cosine",
    groups: Labels | tuple[Labels, Labels] | None = None,
) -> Matches:
    """Find the most similar rows to each row.

    The result is exact: it is what multiplying every pair would give. Pairs that cannot be among
    the best are skipped, so a higher `threshold` is faster, and memory follows the inputs and the
    result.

    Parameters
    ----------
    rows : sparse matrix or array of shape (n_rows, n_columns)
        The rows to find matches for. An array of one dimension is one row.
    others : sparse matrix or array of shape (n_others, n_columns), optional
        The rows to find them among. By default each row is compared with the rest of `rows`.
    k : int or None, default=10
        The most matches for one row. None gives every pair that reaches `threshold`.
    threshold : float, default=0
        The lowest score of a match, allowing for rounding, so that 1 finds equal rows. A match
        always scores above 0.
    metric : {"cosine", "dot"}, default="cosine"
        ``"cosine"`` divides by the rows' lengths, and is never above 1. An empty row matches
        nothing. ``"dot"`` is the plain product.
    groups : sequence, or pair of sequences, optional
        A label for each row or, with `others`, a pair: the labels of `rows` and of `others`.
        Only rows with equal labels are compared.

    Returns
    -------
    Matches
        By row, and then by falling score. Ties go to the lower position.

    Raises
    ------
    MemoryError
        If the matches cannot fit in memory.

    See Also
    --------
    deduplicate : Choose one row to stand for each set of similar rows.
    SearchIndex : Index documents once, and search them many times.

    Examples
    --------
    >>> from fastvec import TfidfVectorizer, nearest
    >>> names = ["Northwind Trading", "Globex", "Northwind Tradng Ltd", "GLOBEX"]
    >>> rows = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(names)
    >>> matches = nearest(rows, k=1, threshold=0.5)
    >>> matches.row.tolist(), matches.other.tolist()
    ([0, 1, 2, 3], [2, 3, 0, 1])
    """
    cosine = inputs.is_cosine(metric)
    inputs.check_threshold(threshold, cosine)
    most = inputs.checked_k(k, threshold)
    sets = inputs.checked_rows(rows) if others is None else inputs.checked_rows(rows, others)
    numbers = [None, None] if groups is None else inputs.group_numbers(groups, len(sets))
    for labels, matrix, name in zip(numbers, sets, ("rows", "others"), strict=False):
        inputs.check_group_size(labels, matrix.height, name)
    return join(sets, numbers, most, threshold, cosine)


def deduplicate(
    rows: AnyMatrix, threshold: float = 0.8, *, groups: Labels | None = None
) -> NDArray[np.int64]:
    """Find the row that stands for each row.

    The rows are taken in order. A row joins the most similar earlier row that was kept, if their
    cosine reaches `threshold`. Otherwise it is kept, and stands for itself. So every row is close
    to its representative, and no chain of small steps joins two rows that are far apart. Put the
    rows that you would rather keep first.

    Parameters
    ----------
    rows : sparse matrix or array of shape (n_rows, n_columns)
        An empty row matches nothing, and so is kept.
    threshold : float, default=0.8
        The lowest cosine of a duplicate, allowing for rounding, so that 1 finds equal rows.
    groups : sequence, optional
        A label for each row. Only rows with equal labels are compared.

    Returns
    -------
    ndarray of int64, of shape (n_rows,)
        The position of each row's representative. Of two that are as close, it is the earlier.

    See Also
    --------
    nearest : List the similar pairs, with their scores.

    Examples
    --------
    >>> from fastvec import TfidfVectorizer, deduplicate
    >>> names = ["Northwind Trading", "Globex", "Northwind Tradng Ltd", "GLOBEX"]
    >>> rows = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3)).fit_transform(names)
    >>> deduplicate(rows, threshold=0.5).tolist()
    [0, 1, 0, 1]
    """
    inputs.check_threshold(threshold, cosine=True)
    (matrix,) = inputs.checked_rows(rows)
    labels = None if groups is None else inputs.group_numbers(groups, 1)[0]
    inputs.check_group_size(labels, matrix.height, "rows")
    return representatives(matrix, threshold, labels)
