"""The hashing trick."""

from collections.abc import Callable, Iterable
from operator import index
from typing import Any, ClassVar, overload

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
    auto_wrap_output_keys=None,  # type: ignore[call-arg]
):
    """Turn documents into a sparse matrix whose columns are hashes of terms. It learns nothing.

    It takes the parameters of :class:`sklearn.feature_extraction.text.HashingVectorizer`, and also
    ``analyzer="tokens"`` for documents that are lists of strings. The default `token_pattern`
    takes words of two or more characters, and keeps combining marks inside them.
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

    def transform(self, X: Documents) -> Matrix:
        """Return a CSR matrix with a row for each document and `n_features` columns."""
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
    """Return the signed MurmurHash3 (x86, 32 bits) of bytes or of a string's UTF-8.

    Several tokens give an array of int32. The seed is from 0 to 2**32 - 1.
    """
    if not 0 <= index(seed) < 2**32:
        raise ValueError(f"seed must be from 0 to 2**32 - 1; got {seed}.")
    if isinstance(token, str | bytes | bytearray | memoryview):
        return hash_all([token if isinstance(token, str) else bytes(token)], seed).item()
    if not isinstance(token, Iterable):
        raise TypeError(f"murmur3 takes str or bytes, or several of them; got {token!r:.60}.")
    return hash_all(list(token), seed)
