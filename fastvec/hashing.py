"""The hashing trick."""

from collections.abc import Callable, Iterable
from operator import index
from typing import Any, ClassVar, overload

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import text as sklearn_text

from fastvec._estimator.text import ANALYZERS, TextVectorizer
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

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **sklearn_text.HashingVectorizer._parameter_constraints,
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
        preprocessor: Callable[[Any], Any] | None = None,
        tokenizer: Callable[[Any], Iterable[str]] | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = WORDS,
        ngram_range: tuple[int, int] = (1, 1),
        analyzer: str | Callable[[Any], Iterable[str]] = "word",
        n_features: int = 2**20,
        binary: bool = False,
        norm: str | None = "l2",
        alternate_sign: bool = True,
        dtype: Any = np.float64,
    ) -> None:
        self._store(locals())

    def transform(self, X: Any) -> Matrix:
        """Return a CSR matrix with a row for each document and `n_features` columns."""
        return self._transformer().transform(X)

    def _make_transformer(self, analysis: Analysis, /, *state: Any) -> RowTransformer:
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
