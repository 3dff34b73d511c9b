"""The result of a search."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from fastvec._matrix.csr import Matrix, allocate, as_matrix
from fastvec._runtime.extras import import_extra

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False)
class Matches:
    """Pairs of similar rows, as `nearest` and `SearchIndex.search` find them.

    The three arrays have one item for each match, and ``len(matches)`` is their length. Matches
    are ordered by `row` and then by falling `score`. Of equal scores, the lower `other` is first.

    Parameters
    ----------
    row : ndarray of int64
        The position of the row, or of the query, that has the match.
    other : ndarray of int64
        The position of the row, or of the document, that it matches.
    score : ndarray of float32 or float64
        Their similarity, which is above 0. It is float32 if both matrices were.
    shape : tuple of (int, int)
        How many rows, and how many others, were compared.

    Examples
    --------
    >>> from fastvec import nearest
    >>> matches = nearest([[3, 4], [0, 1]], [[1, 0], [0, 2]])
    >>> matches.row.tolist(), matches.other.tolist(), matches.score.round(2).tolist()
    ([0, 0, 1], [1, 0, 1], [0.8, 0.6, 1.0])
    """

    row: NDArray[np.int64]
    other: NDArray[np.int64]
    score: NDArray[np.floating]
    shape: tuple[int, int]

    def __len__(self) -> int:
        return len(self.row)

    def to_sparse(self) -> Matrix:
        """Return the matches as a matrix, which is also a weighted graph of neighbours.

        Returns
        -------
        CSR matrix of shape `shape`
            Each match's score, in its `row` and in the column of its `other`.

        Examples
        --------
        >>> from fastvec import nearest
        >>> nearest([[3, 4], [0, 1]], [[1, 0], [0, 2]]).to_sparse().toarray().round(2).tolist()
        [[0.6, 0.8], [0.0, 1.0]]
        """
        csr = sp.coo_array((self.score, (self.row, self.other)), shape=self.shape).tocsr()
        arrays = allocate(self.shape[0], csr.nnz, csr.dtype)
        for array, source in zip(arrays, (csr.data, csr.indices, csr.indptr), strict=True):
            array[:] = source
        return as_matrix(arrays, self.shape[1])

    def to_frame(self) -> "pd.DataFrame":
        """Return the matches as a table. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A copy, with a line for each match and the columns ``row``, ``other`` and ``score``.

        Examples
        --------
        >>> from fastvec import nearest
        >>> nearest([[3, 4], [0, 1]], [[1, 0], [0, 2]]).to_frame()
           row  other  score
        0    0      1    0.8
        1    0      0    0.6
        2    1      1    1.0
        """
        pandas = import_extra("pandas", extra="frames", purpose="Matches.to_frame")
        return pandas.DataFrame({"row": self.row, "other": self.other, "score": self.score})
