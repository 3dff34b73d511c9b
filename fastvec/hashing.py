"""The hashing trick."""

from collections.abc import Callable, Iterable
from operator import index
from typing import Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn.feature_extraction import text as sklearn_text

from fastvec._estimator.sklearn_private import constraints_of
from fastvec._estimator.text import ANALYZERS, TextVectorizer
from fastvec._estimator.types import (
    Constraints,
    Documents,
    Preprocessor,
    TokenFunction,
)
from fastvec._matrix.csr import Matrix, sparse_dtype
from fastvec._matrix.rows import RowTransformer, RowWriter, float_dtype, norm_order
from fastvec._matrix.weights import Tf, Weighting
from fastvec._terms.murmur import Hasher, hash_all
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.patterns import WORDS


class HashingVectorizer(
    TextVectorizer,
    sklearn_text.HashingVectorizer,
    auto_wrap_output_keys=None,
):
    """Turn documents into a sparse matrix whose columns are hashes of terms.

    It learns nothing, so it needs no `fit` and no memory for a vocabulary, but a column cannot be
    traced back to its terms. It is a subclass of scikit-learn's class of this name, with the same
    parameters and columns.

    Parameters
    ----------
    input : {"content", "filename", "file"}, default="content"
        What each document is: the text itself, the path of a file, or an object with a ``read``
        method.
    encoding : str, default="utf-8"
        How bytes and files are decoded.
    decode_error : {"strict", "ignore", "replace"}, default="strict"
        Whether bytes that are not valid in `encoding` are an error, are dropped, or become U+FFFD.
    strip_accents : {"ascii", "unicode"}, callable or None, default=None
        "unicode" removes combining marks, and "ascii" all that is not ASCII once they are split
        off. Both damage many scripts; ``Tokenizer(strip_accents=True)`` does not.
    lowercase : bool, default=True
        Whether text is lowercased before it is cut.
    preprocessor : callable or None, default=None
        A function from a document to text, such as a `Cleaner`. It takes the place of `lowercase`
        and `strip_accents`.
    tokenizer : callable or None, default=None
        A function from text to tokens, in place of `token_pattern`. A `Tokenizer` runs on all
        threads; any other function runs in Python.
    stop_words : "english", list of str or None, default=None
        Tokens to drop before n-grams are made. "english" is scikit-learn's list.
    token_pattern : str or None
        A regular expression for a token, or with one group for it. The default takes words of two
        or more characters, and keeps combining marks inside them.
    ngram_range : (int, int), default=(1, 1)
        The fewest and the most tokens, or characters, in a term. (1, 2) gives words and pairs.
    analyzer : {"word", "char", "char_wb", "tokens"} or callable, default="word"
        What terms are made of: words, characters, or characters within words that are padded with a
        space. With "tokens" each document is a list of strings. A function takes a document and
        gives its terms, in place of every step after decoding.
    n_features : int, default=2**20
        The number of columns. The fewer there are, the more terms share one.
    binary : bool, default=False
        Whether a term counts once in a document, however often it occurs.
    norm : {"l2", "l1"} or None, default="l2"
        Scale each row so that its squares ("l2") or its absolute values ("l1") sum to 1. With "l2",
        the product of two rows is their cosine.
    alternate_sign : bool, default=True
        Whether a term's hash also gives it a sign, so that terms which share a column tend to
        cancel. Turn it off for a model that needs values of 0 or more.
    dtype : dtype, default=np.float64
        The type of the values. With a `norm` it is float32 if given so, and otherwise float64.

    Examples
    --------
    >>> from fastvec import HashingVectorizer
    >>> HashingVectorizer(n_features=256).transform(["red fox", "old dog"]).shape
    (2, 256)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **constraints_of(sklearn_text.HashingVectorizer),
        "analyzer": ANALYZERS,
    }

    def __init__(
        self,
        *,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Preprocessor | None = None,
        tokenizer: TokenFunction | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = WORDS,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | TokenFunction = "word",
        n_features: int = 2**20,
        binary: bool = False,
        norm: str | None = "l2",
        alternate_sign: bool = True,
        dtype: DTypeLike = np.float64,
    ) -> None:
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.strip_accents = strip_accents
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.ngram_range = ngram_range
        self.analyzer = analyzer
        self.n_features = n_features
        self.binary = binary
        self.norm = norm
        self.alternate_sign = alternate_sign
        self.dtype = dtype

    def fit(self, X: Documents, y: object = None) -> Self:
        """Check the parameters. There is nothing to learn.

        Parameters
        ----------
        X : iterable
            The documents, which are not read.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This vectorizer.

        Examples
        --------
        >>> from fastvec import HashingVectorizer
        >>> HashingVectorizer().fit([])
        HashingVectorizer()
        """
        return super().fit(X, y)

    def partial_fit(self, X: Documents, y: object = None) -> Self:
        """Do nothing, for code that feeds a model in batches.

        Parameters
        ----------
        X : iterable
            The documents, which are not read.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This vectorizer.

        Examples
        --------
        >>> from fastvec import HashingVectorizer
        >>> HashingVectorizer().partial_fit(["red fox"])
        HashingVectorizer()
        """
        return super().partial_fit(X, y)

    def fit_transform(self, X: Documents, y: object = None) -> Matrix:
        """Check the parameters, then `transform`.

        Parameters
        ----------
        X : iterable
            Strings, in a list, a generator, an array or a column. They are read once.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        sparse matrix of shape (n_documents, n_features)
            The rows, in CSR form.

        Examples
        --------
        >>> from fastvec import HashingVectorizer
        >>> HashingVectorizer().fit_transform(["red fox"]).nnz
        2
        """
        return super().fit_transform(X, y)

    def transform(self, X: Documents) -> Matrix:
        """Count each document's terms in the columns that their hashes give.

        Parameters
        ----------
        X : iterable
            Strings, in a list, a generator, an array or a column. They are read once.

        Returns
        -------
        sparse matrix of shape (n_documents, n_features)
            The rows, in CSR form.

        Examples
        --------
        >>> from fastvec import HashingVectorizer
        >>> vectorizer = HashingVectorizer(norm=None, alternate_sign=False)
        >>> vectorizer.transform(["fox fox"]).data.tolist()
        [2.0]
        """
        return self._transformer().transform(X)

    def _make_transformer(self, analysis: Analysis, columns: None) -> RowTransformer:
        tf = Tf.BINARY if self.binary or np.dtype(self.dtype) == bool else Tf.COUNT
        hasher = Hasher(index(self.n_features), signs=self.alternate_sign)
        weighting = Weighting(self.n_features, tf, norm=norm_order(self.norm))
        dtype = self.dtype if self.norm is None else float_dtype(sparse_dtype(self.dtype))
        return RowTransformer(analysis, hasher, RowWriter(weighting, dtype))


@overload
def murmur3(token: str | bytes, seed: int = 0) -> int: ...  # type: ignore[overload-overlap]
@overload
def murmur3(token: Iterable[str | bytes], seed: int = 0) -> NDArray[np.int32]: ...
def murmur3(token: Any, seed: int = 0) -> Any:
    """Return the signed MurmurHash3 (x86, 32 bits) of a token, or of each of several.

    `HashingVectorizer` puts a term in the column ``abs(murmur3(term)) % n_features``.

    Parameters
    ----------
    token : str, bytes or iterable of them
        A string is hashed as UTF-8.
    seed : int, default=0
        From 0 to 2**32 - 1.

    Returns
    -------
    int or ndarray of int32
        One hash, or one for each token.

    Examples
    --------
    >>> from fastvec import murmur3
    >>> murmur3("foo")
    -156908512
    >>> murmur3(["foo", b"foo"], seed=42).tolist()
    [-1322301282, -1322301282]
    """
    if not 0 <= index(seed) < 2**32:
        raise ValueError(f"seed must be from 0 to 2**32 - 1; got {seed}.")
    if isinstance(token, str | bytes | bytearray | memoryview):
        return hash_all([token if isinstance(token, str) else bytes(token)], seed).item()
    if not isinstance(token, Iterable):
        raise TypeError(f"murmur3 takes str or bytes, or several of them; got {token!r:.60}.")
    return hash_all(list(token), seed)
