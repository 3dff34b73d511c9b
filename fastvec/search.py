"""Searches documents."""

from collections.abc import Iterable
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError

from fastvec._matrix.csr import Matrix
from fastvec._matrix.validation import checked_csr
from fastvec._similarity import inputs
from fastvec._similarity.matches import Matches
from fastvec._similarity.rows import Rows
from fastvec._similarity.standing_index import StandingIndex
from fastvec.bm25 import BM25Vectorizer
from fastvec.count import CountVectorizer
from fastvec.hashing import HashingVectorizer
from fastvec.tfidf import TfidfVectorizer

_VECTORIZERS = (BM25Vectorizer, CountVectorizer, HashingVectorizer, TfidfVectorizer)


class SearchIndex(BaseEstimator):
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

    def __init__(self, vectorizer: CountVectorizer | HashingVectorizer | None = None) -> None:
        self.vectorizer = vectorizer

    def fit(self, documents: Iterable[object], y: None = None) -> Self:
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
        rows = _rows(vectorizer.fit_transform(documents), vectorizer)
        index = StandingIndex(rows, cosine=not isinstance(vectorizer, BM25Vectorizer))
        vars(self).update(vectorizer_=vectorizer, n_documents_=rows.height, _index=index)
        return self

    def search(
        self,
        queries: str | Iterable[object],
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
        if not hasattr(self, "_index"):
            raise NotFittedError("This SearchIndex is not fitted yet. Call fit(documents) first.")
        index: StandingIndex = self._index
        vectorizer = self.vectorizer_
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


def _rows(matrix: Matrix, vectorizer: object) -> Rows:
    """Only a subclass's matrix needs checking, which would be most of the time for one query."""
    return inputs.sparse_rows(matrix if type(vectorizer) in _VECTORIZERS else checked_csr(matrix))
