"""Makes the SciPy matrices that users get."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike, NDArray
from sklearn import get_config

from fastvec._matrix.scipy_private import Arrays, wrap_csr

INT32_LIMIT = np.iinfo(np.int32).max

Matrix: TypeAlias = scipy.sparse.csr_matrix | scipy.sparse.csr_array


def allocate(rows: int, entries: int, dtype: DTypeLike) -> Arrays:
    index = np.int64 if entries > INT32_LIMIT or rows > INT32_LIMIT else np.int32
    return np.empty(entries, dtype), np.empty(entries, index), np.zeros(rows + 1, index)


def as_matrix(arrays: Arrays, width: int) -> Matrix:
    """Sorted rows as the kind of CSR matrix that scikit-learn's configuration asks for."""
    interface = get_config().get("sparse_interface")
    if interface not in (None, "spmatrix", "sparray"):
        raise ValueError(f"sparse_interface must be 'spmatrix' or 'sparray'; got {interface!r}.")
    container = scipy.sparse.csr_array if interface == "sparray" else scipy.sparse.csr_matrix
    return wrap_csr(container, arrays, (len(arrays[2]) - 1, width))


def check_fit(counts: NDArray[Any], dtype: np.dtype[Any]) -> None:
    """Refuse counts that `dtype` would wrap or make infinite."""
    if dtype.kind in "iuf" and len(counts):
        if dtype.kind == "f":
            least, most = float(np.finfo(dtype).min), float(np.finfo(dtype).max)
        else:
            least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        for count in (counts.max().item(), counts.min().item()):
            if not least <= count <= most:
                raise ValueError(
                    f"A count of {count:.0f} does not fit dtype={dtype.name}. Choose a wider dtype."
                )


def sparse_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """`dtype`, if SciPy can compute with it. Older versions would make the matrix regardless."""
    checked = np.dtype(dtype)
    if checked.char not in "?bBhHiIlLqQfdgFDG" or not checked.isnative:
        raise ValueError(f"scipy.sparse does not support dtype={checked}.")
    return checked
