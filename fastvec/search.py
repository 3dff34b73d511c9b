"""Searches documents."""

from typing import Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from fastvec._estimator.packing import Arrays, Record, field, require, take
from fastvec._estimator.storable import Storable
from fastvec._estimator.types import Documents
from fastvec._matrix.csr import Matrix
from fastvec._matrix.validation import checked_csr
from fastvec._runtime.arrays import narrowest
from fastvec._similarity import inputs
from fastvec._similarity.matches import Matches
from fastvec._similarity.rows import Rows
from fastvec._similarity.standing_index import StandingIndex
from fastvec.bm25 import BM25Vectorizer
from fastvec.count import CountVectorizer
from fastvec.hashing import HashingVectorizer
from fastvec.tfidf import TfidfVectorizer

_VECTORIZERS = (BM25Vectorizer, CountVectorizer, HashingVectorizer, TfidfVectorizer)


class SearchIndex(Storable, BaseEstimator):
    """Index documents, and find the best of them for a query.

    The index holds no text: a match gives the document's position. It can be saved with `save`,
    and searched from several threads at once. To add documents, fit it again on all of them.

    Parameters
    ----------
    vectorizer : vectorizer, optional
        How text becomes terms and weights. A `BM25Vectorizer`, which is the default, scores by
        BM25. A `TfidfVectorizer`, `CountVectorizer` or `HashingVectorizer` scores by cosine. It is
        cloned, and so is left unchanged.

    Attributes
    ----------
    vectorizer_ : vectorizer
        The fitted clone.
    n_documents_ : int
        The number of documents in the index.

    See Also
    --------
    nearest : Compare rows that you have already made.

    Examples
    --------
    >>> from fastvec import SearchIndex
    >>> index = SearchIndex().fit(["green tea", "black tea is oxidized", "black coffee"])
    >>> index.search("oxidized black tea", k=2).other.tolist()
    [1, 0]
    """

    _nested = ("vectorizer_",)
    _transient = ("_index", "n_documents_")

    def __init__(self, vectorizer: CountVectorizer | HashingVectorizer | None = None) -> None:
        self.vectorizer = vectorizer

    def fit(self, documents: Documents, y: None = None) -> Self:
        """Fit a clone of the vectorizer on the documents, and index them.

        Parameters
        ----------
        documents : iterable of str
            Anything that the vectorizer takes. It is read once.
        y : None
            Ignored.

        Returns
        -------
        SearchIndex
            This index. After an error it is as it was.

        Examples
        --------
        >>> from fastvec import SearchIndex
        >>> SearchIndex().fit(["green tea", "black coffee"]).n_documents_
        2
        """
        given = BM25Vectorizer() if self.vectorizer is None else self.vectorizer
        if not isinstance(given, _VECTORIZERS):
            raise TypeError(
                f"vectorizer must be fastvec's BM25Vectorizer, TfidfVectorizer, CountVectorizer or "
                f"HashingVectorizer; got a {type(given).__module__}.{type(given).__name__}. "
                f"Documents go to fit, as in SearchIndex().fit(documents)."
            )
        vectorizer = clone(given)
        self._adopt(vectorizer, _rows(vectorizer.fit_transform(documents), vectorizer))
        return self

    def search(
        self,
        queries: str | Documents,
        k: int | None = 10,
        threshold: float = 0,
        allowed: ArrayLike | None = None,
    ) -> Matches:
        """Find the best documents for each query.

        Parameters
        ----------
        queries : str or iterable of str
            One string is one query. Many queries in one call share the threads.
        k : int or None, default=10
            The most matches for one query. None gives every document that reaches `threshold`.
        threshold : float, default=0
            The lowest score of a match. A match always scores above 0.
        allowed : array of bool or of int, optional
            The documents that may match, as a mask or as positions. The best `k` are chosen among
            them, with the scores that they have in the whole index.

        Returns
        -------
        Matches
            Its `row` is the query's position and its `other` the document's, best first. Ties go
            to the earlier document.

        Examples
        --------
        >>> from fastvec import SearchIndex
        >>> index = SearchIndex().fit(["green tea", "black tea is oxidized", "black coffee"])
        >>> matches = index.search(["tea", "black"], allowed=[1, 2])
        >>> matches.row.tolist(), matches.other.tolist()
        ([0, 1, 1], [1, 2, 1])
        """
        now = self.__dict__.copy()  # Another thread may be fitting.
        if "_index" not in now:
            raise NotFittedError("This SearchIndex is not fitted yet. Call fit(documents) first.")
        index: StandingIndex = now["_index"]
        vectorizer = now["vectorizer_"]
        inputs.check_threshold(threshold, index.cosine)
        most = inputs.checked_k(k, threshold)
        mask = None if allowed is None else inputs.allowed_mask(allowed, index.rows.height)
        transform = vectorizer.transform if index.cosine else vectorizer.transform_queries
        rows = _rows(
            transform([queries] if isinstance(queries, str | bytes) else queries), vectorizer
        )
        if rows.width != index.rows.width:
            raise ValueError(
                "vectorizer_ has changed since the index was made. Fit the index again."
            )
        return index.search(rows, most, threshold, mask)

    def __getstate__(self) -> dict[str, object]:
        # Of a snapshot, so that the vectorizer and the rows come from one fit.
        snapshot = object.__new__(type(self))
        snapshot.__dict__.update(self.__dict__.copy())
        return super(SearchIndex, snapshot).__getstate__()

    def _adopt(self, vectorizer: CountVectorizer | HashingVectorizer, rows: Rows) -> None:
        index = StandingIndex(rows, cosine=not isinstance(vectorizer, BM25Vectorizer))
        self.__dict__.update(vectorizer_=vectorizer, n_documents_=rows.height, _index=index)

    def _pack(self, arrays: Arrays) -> Record:
        """Only the rows are stored: postings are quick to make, and need no checking then."""
        if not hasattr(self, "_index"):
            return {}
        weights, columns, indptr = self._index.rows.arrays
        arrays["rows.weights"] = weights
        arrays["rows.columns"] = narrowest(columns)
        arrays["rows.lengths"] = narrowest(np.diff(indptr))
        return {"width": self._index.rows.width}

    def _unpack(self, learned: Record, arrays: Arrays) -> None:
        require(bool(learned) == hasattr(self, "vectorizer_"), "its rows or vectorizer are missing")
        if not learned:
            return
        require(isinstance(self.vectorizer_, _VECTORIZERS), "its vectorizer is of the wrong kind")
        weights, width = take(arrays, "rows.weights", "f", None), field(learned, "width", int)
        columns = take(arrays, "rows.columns", "u", len(weights))
        lengths = take(arrays, "rows.lengths", "u", None)
        require(
            int(columns.max(initial=0)) < width < 2**31
            and int(lengths.max(initial=0)) <= width
            and lengths.sum(dtype=np.uint64) == len(weights),
            "its rows do not fit together",
        )
        indptr = np.append(0, lengths.cumsum(dtype=np.int64))
        matrix = sp.csr_array((weights, columns.astype(np.int32), indptr), (len(lengths), width))
        self._adopt(self.vectorizer_, inputs.sparse_rows(checked_csr(matrix)))


def _rows(matrix: Matrix, vectorizer: object) -> Rows:
    """Only a subclass's matrix needs checking, which would be most of the time for one query."""
    return inputs.sparse_rows(matrix if type(vectorizer) in _VECTORIZERS else checked_csr(matrix))
