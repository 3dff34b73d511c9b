"""How much more often words meet than chance would have them."""

from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.utils import check_scalar

from fastvec._linalg.pmi import positive_pmi
from fastvec._matrix.validation import checked_csr


def ppmi(
    matrix: Any, smoothing: float = 0.75, shift: float = 1, min_count: float = 0
) -> sp.csr_matrix | sp.csr_array:
    """Positive pointwise mutual information of each pair in a matrix of counts.

    For a cell n with row sum r and column sum c, and a = `smoothing`, this is
    ``max(0, ln(n * sum(c**a) / (r * c**a)) - ln(shift))``.

    Parameters
    ----------
    matrix : sparse matrix or array of shape (n_words, n_contexts)
        Counts, or weighted counts, such as `CooccurrenceVectorizer` gives.
    smoothing : float, default=0.75
        The power of the column sums, from 0 to 1. Below 1 it damps rare contexts, and makes
        the result asymmetric. 1 gives textbook PPMI.
    shift : float, default=1
        A pair must be this many times more frequent than chance to score above zero.
    min_count : float, default=0
        Cells below this are left out of the result. They still count in the sums.

    Returns
    -------
    sparse matrix of the same shape
        CSR with no stored zeros; a sparse array if `matrix` is one. It is float32 if `matrix`
        is, and otherwise float64.
    """
    for name, value in {"smoothing": smoothing, "shift": shift, "min_count": min_count}.items():
        if not np.isfinite(check_scalar(value, name, Real, min_val=0)):
            raise ValueError(f"{name} must be finite; got {value}.")
    check_scalar(smoothing, "smoothing", Real, max_val=1)
    check_scalar(shift, "shift", Real, min_val=0, include_boundaries="neither")
    counts = checked_csr(matrix, counts=True)
    dtype = np.float32 if counts.dtype == np.float32 else np.float64
    result = positive_pmi(counts, dtype, smoothing=smoothing, shift=shift, min_count=min_count)
    return result if isinstance(matrix, sp.sparray) else sp.csr_matrix(result)
