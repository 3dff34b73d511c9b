"""What multiplying every pair with NumPy gives, and rows that are hard to get right."""

import numpy as np
import scipy.sparse as sp


def as_dense(matrix):
    return (matrix.toarray() if sp.issparse(matrix) else np.asarray(matrix)).astype(np.float64)


def all_scores(rows, others, metric):
    """Sums run in column order, so the scores are right to the last bit."""
    left, right = as_dense(rows), as_dense(others)
    scores = np.zeros((len(left), len(right)))
    for column in np.flatnonzero(left.any(axis=0) & right.any(axis=0)):
        having = np.flatnonzero(left[:, column])
        scores[having] += np.outer(left[having, column], right[:, column])
    if metric == "cosine":
        norms = [np.sqrt((side * side).cumsum(axis=1)[:, -1]) for side in (left, right)]
        scores *= np.outer(*(np.divide(1, n, out=np.zeros_like(n), where=n > 0) for n in norms))
        scores[scores > 1 - 1e-13] = 1
    return scores.astype(np.float32 if rows.dtype == others.dtype == np.float32 else np.float64)


def reaching(scores, threshold, single):
    return (scores > 0) & (
        scores.astype(np.float64) >= threshold * (1 - (5e-7 if single else 1e-12))
    )


def best_of(scores, possible, k):
    order = np.argsort(np.where(possible, -scores, np.inf), axis=1, kind="stable")[:, :k]
    row, place = np.nonzero(np.take_along_axis(possible, order, axis=1))
    return row, order[row, place], scores[row, order[row, place]]


def true_matches(rows, others=None, *, k=10, threshold=0, metric="cosine", groups=None):
    right = rows if others is None else others
    scores = all_scores(rows, right, metric)
    possible = reaching(scores, threshold, np.float32 in (rows.dtype, right.dtype))
    if others is None:
        np.fill_diagonal(possible, False)
    if groups is not None:
        possible &= np.equal.outer(*((groups, groups) if others is None else groups))
    return best_of(scores, possible, k)


def true_representatives(rows, threshold, groups=None):
    scores = all_scores(rows, rows, "cosine")
    possible = reaching(scores, threshold, rows.dtype == np.float32)
    if groups is not None:
        possible &= np.equal.outer(groups, groups)
    chosen, kept = np.arange(len(scores)), np.zeros(len(scores), bool)
    for row in range(len(scores)):
        if (candidates := possible[row] & kept).any():
            chosen[row] = np.where(candidates, scores[row], -1).argmax()
        else:
            kept[row] = True
    return chosen


def assert_same(matches, expected):
    for name, array in zip(("row", "other", "score"), expected, strict=True):
        np.testing.assert_array_equal(getattr(matches, name), array, err_msg=name, strict=True)


def awkward_rows(random, height, width, length, weights, dtype):
    """Rows with common and rare terms, of which some are empty, equal, or nearly equal."""
    dense = np.zeros((height, width))
    for row in dense:
        columns = (width ** random.random(random.integers(0, 2 * length + 1))).astype(int) - 1
        row[columns] = {
            "ones": lambda size: np.ones(size),
            "counts": lambda size: random.integers(1, 4, size),
            "signed counts": lambda size: random.integers(-2, 3, size),
            "reals": lambda size: random.random(size),
            "signed": lambda size: random.standard_normal(size),
            "wide": lambda size: 10 ** random.uniform(-6, 6, size),
        }[weights](len(columns))
    for row in random.integers(0, height, height // 2):
        dense[row] = dense[random.integers(height)]
        if random.random() < 0.6:
            dense[row, random.integers(width)] = random.integers(0, 2)
    return sp.csr_array(dense.astype(dtype))
