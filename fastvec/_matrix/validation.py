"""Checks the matrices that users hand back to us."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray

AnyMatrix: TypeAlias = sp.sparray | sp.spmatrix | ArrayLike
Table: TypeAlias = sp.csr_array | NDArray[np.number]  # Or sparse in another format.


def as_table(matrix: AnyMatrix) -> Table:
    """A sparse matrix or an array of real numbers, in two dimensions. A vector is one row."""
    first: object = matrix
    while isinstance(first, list | tuple) and first:
        first = first[0]
    # Not the whole list, because NumPy would pad every string to the length of the longest.
    given: Any = matrix if sp.issparse(matrix) else np.asarray("" if _is_text(first) else matrix)
    if given.dtype.kind in "OSUT" and given.size and _is_text(given.flat[0]):
        raise TypeError(
            "Expected a matrix, but got text. Vectorize it first, as in "
            "TfidfVectorizer().fit_transform(documents)."
        )
    if given.ndim not in (1, 2) or given.dtype.kind not in "biuf":
        raise _not_a_matrix(matrix, given)
    return given.reshape(1, given.shape[0]) if given.ndim == 1 else given


def _is_text(item: object) -> bool:
    return isinstance(item, str | bytes)


def _not_a_matrix(matrix: object, given: Table) -> ValueError:
    return ValueError(
        f"Expected a two-dimensional matrix of real numbers; got {type(matrix).__name__} "
        f"with shape {given.shape} and dtype {given.dtype}."
    )


def check_finite(values: NDArray[np.number]) -> None:
    if not (np.isfinite(values.min(initial=0)) and np.isfinite(values.max(initial=0))):
        raise ValueError("The matrix holds NaN or infinity.")


def checked_csr(matrix: AnyMatrix, *, counts: bool = False) -> sp.csr_array:
    """`matrix` as CSR that kernels can trust: finite, in bounds, sorted, with no cell twice.

    The result may share memory with `matrix`, which is never changed.
    """
    given: Any = matrix if sp.issparse(matrix) else np.asarray(matrix)
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        raise _not_a_matrix(matrix, given)
    if given.shape[1] > np.iinfo(np.int32).max:
        raise ValueError(f"The matrix has {given.shape[1]:,} columns; the limit is 2**31 - 1.")
    usable = np.dtype("f" if given.dtype.char == "e" else given.dtype.char)  # In native byte order.
    csr = sp.csr_array(given.astype(usable, copy=False))
    csr.check_format(full_check=True)
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    check_finite(csr.data)
    if counts and (lowest := csr.data.min(initial=0)) < 0:
        raise ValueError(f"Expected counts, but the matrix holds a negative number, {lowest}.")
    return csr


def kernel_indices(matrix: sp.csr_array) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """`indptr` and `indices` in the types that the kernels take."""
    indptr = np.ascontiguousarray(matrix.indptr, dtype=np.int64)
    return indptr, np.ascontiguousarray(matrix.indices, dtype=np.int32)


def column_terms(matrix: Table, vectorizer: object) -> NDArray[np.object_]:
    """The term of each of the matrix's columns."""
    if not hasattr(vectorizer, "get_feature_names_out"):
        raise TypeError(
            f"{type(vectorizer).__name__} keeps no terms to name the columns with. Pass the "
            f"fitted vectorizer that made the matrix, which must be one that learns a vocabulary."
        )
    terms = np.asarray(vectorizer.get_feature_names_out(), dtype=object)
    check_width(matrix, len(terms))
    return terms


def check_width(matrix: Table, terms: int) -> None:
    if terms != matrix.shape[1]:
        raise ValueError(
            f"The matrix has {matrix.shape[1]:,} columns, but the vectorizer has {terms:,} "
            f"terms. Pass the vectorizer that made the matrix."
        )


def checked_cooccurrence(
    matrix: AnyMatrix, vectorizer: object
) -> tuple[sp.csr_array, NDArray[np.object_]]:
    """A words x words matrix, and its words."""
    if not hasattr(vectorizer, "window") or hasattr(vectorizer, "n_components"):
        raise TypeError(
            f"Expected the CooccurrenceVectorizer that made the matrix; got "
            f"{type(vectorizer).__name__}."
        )
    csr = checked_csr(matrix, counts=True)
    words = column_terms(csr, vectorizer)
    if csr.shape[0] != csr.shape[1]:
        raise ValueError(
            f"Expected a words x words matrix, as CooccurrenceVectorizer makes; got one of "
            f"shape {csr.shape}."
        )
    return csr, words
