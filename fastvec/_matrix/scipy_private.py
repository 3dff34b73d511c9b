"""The one use of SciPy's private names: making a CSR matrix without its constructor."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]  # Values, columns, and each row's start.


def wrap_csr(container: type, arrays: Arrays, shape: tuple[int, int]) -> Any:
    """A matrix of sorted rows. The constructor would check them, and take most of a small call."""
    if (attributes := _attributes(container)) is None:
        return _constructed(container, arrays, shape)
    matrix: Any = object.__new__(container)
    matrix.__dict__ = attributes.copy()
    matrix.data, matrix.indices, matrix.indptr = arrays
    matrix._shape = shape
    return matrix


@cache
def _attributes(container: type) -> dict[str, object] | None:
    """What a matrix holds, or None if SciPy's differ in more than their arrays and `_shape`."""
    arrays = np.ones(1), np.ones(1, np.int32), np.array([0, 1, 1], np.int32)
    attributes = vars(_constructed(container, arrays, (2, 3)))
    other = vars(_constructed(container, (arrays[0][:0], arrays[1][:0], arrays[2][:1]), (0, 5)))
    differing = {name for name in attributes if repr(attributes[name]) != repr(other.get(name))}
    return attributes if differing == {"data", "indices", "indptr", "_shape"} else None


def _constructed(container: type, arrays: Arrays, shape: tuple[int, int]) -> Any:
    matrix = container(arrays, shape=shape)
    matrix.has_canonical_format = True
    return matrix
