"""Word vectors: a co-occurrence matrix, weighted and reduced."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from copy import copy
from functools import cached_property
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from fastvec._documents.blocks import BlockSource
from fastvec._documents.containers import as_objects, open_documents
from fastvec._estimator.sklearn_private import Interval, StrOptions
from fastvec._estimator.text import TEXT_PARAMETERS
from fastvec._linalg.pmi import positive_pmi
from fastvec._linalg.product import Floats, weighted_means
from fastvec._linalg.svd import decompose
from fastvec._matrix.validation import checked_csr
from fastvec._runtime.atomic import StrPath
from fastvec._similarity.ranking import cosines, largest, unit
from fastvec._tokens.patterns import WORDS_OF_ANY_LENGTH
from fastvec.cooccurrence import CooccurrenceVectorizer
from fastvec.count import CountVectorizer
from fastvec.exports import write_word2vec

_ASSOCIATIONS: dict[str, Callable[[sp.csr_array], sp.csr_array]] = {
    "ppmi": lambda counts: positive_pmi(counts, np.float32),
    "log": lambda counts: counts.astype(np.float64, copy=False).log1p(),
    "count": lambda counts: counts,
}
_COUNTING_RULES = {
    name: rule
    for name, rule in CooccurrenceVectorizer._parameter_constraints.items()
    if name != "dtype"
}
_TEXT_PARAMETERS = [name for name in TEXT_PARAMETERS if name in _COUNTING_RULES]
# Made from `words_` on first use. A new fit drops them, and a pickle leaves them out.
_DERIVED = ("vocabulary_", "_counter")


class WordVectors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Dense vectors of words, from their co-occurrence reduced by SVD or PCA.

    Parameters
    ----------
    n_components : int, default=200
        The length of a vector; at most the number of words.
    association : {"ppmi", "log", "count"}, default="ppmi"
        What is reduced: `ppmi` of the counts, the log of one plus each, or the counts as given.
    method : {"svd", "pca"}, default="svd"
        PCA centres the columns first, which leaves the matrix sparse all the same.
    power : float, default=0.5
        The vectors are U times the singular values to this power, from 0 to 2. At 1 they are
        the usual SVD or PCA scores; lower powers give later components more say.
    random_state : int, RandomState or None, default=0
        Seeds the solver, which is randomized above 1,024 words and exact up to there.
    window, weighting, min_count : default=5, "harmonic", 5
        As in `CooccurrenceVectorizer`.
    direction, include_focus, close_gaps, max_features, vocabulary
        As in `CooccurrenceVectorizer`.
    input, encoding, decode_error, strip_accents, lowercase, preprocessor, tokenizer, \
stop_words, token_pattern, analyzer
        As in `CooccurrenceVectorizer`. They apply to `transform` too.

    Attributes
    ----------
    vectors_ : float32 array of shape (n_words, n_components)
        In each column the entry of largest magnitude is positive.
    words_ : object array of shape (n_words,)
        The word of each row.
    vocabulary_ : dict
        The row of each word. It is made from `words_`, and is not for editing.
    frequencies_ : float64 array of shape (n_words,)
        Each word's occurrences or, after `fit_matrix`, the sum of its row.
    singular_values_ : float64 array of shape (n_components,)
        Largest first.
    explained_variance_ratio_ : float64 array of shape (n_components,)
        Each component's share of the variance of the matrix that was reduced.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **_COUNTING_RULES,
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "association": [StrOptions(set(_ASSOCIATIONS))],
        "method": [StrOptions({"svd", "pca"})],
        "power": [Interval(Real, 0, 2, closed="both")],
        "random_state": ["random_state"],
    }

    vectors_: Floats
    words_: NDArray[np.object_]
    frequencies_: NDArray[np.float64]
    singular_values_: NDArray[np.float64]
    explained_variance_ratio_: NDArray[np.float64]

    def __init__(
        self,
        n_components: int = 200,
        *,
        association: str = "ppmi",
        method: str = "svd",
        power: float = 0.5,
        random_state: int | np.random.RandomState | None = 0,
        window: int = 5,
        weighting: str | Sequence[float] = "harmonic",
        min_count: int = 5,
        direction: str = "both",
        include_focus: bool = False,
        close_gaps: bool = False,
        max_features: int | None = None,
        vocabulary: Mapping[str, int] | Iterable[str] | None = None,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        tokenizer: Callable[[str], Iterable[str]] | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = WORDS_OF_ANY_LENGTH,
        analyzer: str | Callable[[Any], Iterable[str]] = "word",
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: object = None) -> Self:
        """Learn the vectors from the documents `X`."""
        self._validate_params()
        counter = CooccurrenceVectorizer(**self._values(_COUNTING_RULES))
        counts = checked_csr(counter.fit_transform(X), counts=True)  # Weights may be negative.
        return self._reduce(counts, counter.get_feature_names_out(), counter.term_counts_)

    def fit_matrix(self, matrix: Any, words: Iterable[str] | Mapping[str, int]) -> Self:
        """Learn the vectors from a words x words matrix of counts.

        `words` is the word of each row, or a mapping from word to row. The parameters that say
        how to count, from `window` to `vocabulary`, play no part.
        """
        self._validate_params()
        counts = checked_csr(matrix, counts=True)
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise TypeError(
                f"words must be the word of each row, such as "
                f"vectorizer.get_feature_names_out(); got {type(words).__name__}."
            )
        names = CountVectorizer(vocabulary=words, lowercase=False).fit([]).get_feature_names_out()
        if counts.shape != (len(names), len(names)):
            raise ValueError(
                f"Expected a matrix with a row and a column for each of the {len(names):,} "
                f"words; got one of shape {counts.shape}."
            )
        return self._reduce(counts, names, counts @ np.ones(len(names)))

    def transform(self, X: Any) -> Floats:
        """For each document of `X`, the mean vector of its known words, or zeros if it has none."""
        model = self._pinned()
        return weighted_means(model._word_counter().transform(X), model.vectors_)

    def fit_transform(self, X: Any, y: object = None) -> Floats:
        """`fit`, then `transform`. Documents that can be read only once are held in memory."""
        documents = self._repeatable(X)
        fitted = copy(self).fit(documents)
        means = fitted.transform(documents)
        self.__dict__ = fitted.__dict__  # Only now that nothing can fail.
        return means

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary_

    def __getitem__(self, words: str | Iterable[str]) -> Floats:
        """A copy of a word's vector, or of one row for each of several words."""
        model = self._pinned()
        rows = model._rows(words)
        return model.vectors_[rows[0]].copy() if isinstance(words, str) else model.vectors_[rows]

    __iter__ = None  # Or Python would iterate by asking for the words 0, 1, 2 and so on.

    def similarity(self, a: str, b: str) -> float:
        """The cosine of two words' vectors, or 0 if either is zero."""
        one, other = unit(self[a, b])
        return float(np.clip(one @ other, -1, 1))

    def most_similar(
        self, positive: str | Iterable[str] = (), negative: str | Iterable[str] = (), topn: int = 10
    ) -> list[tuple[str, float]]:
        """The `topn` other words nearest to `positive` less `negative`, each with its cosine.

        Each word counts by its direction alone, so ``most_similar(["king", "woman"], "man")``
        asks what is to woman as king is to man.
        """
        check_scalar(topn, "topn", Integral, min_val=0)
        model = self._pinned()
        plus, minus = model._rows(positive), model._rows(negative)
        query = unit(model.vectors_[plus]).sum(axis=0) - unit(model.vectors_[minus]).sum(axis=0)
        if not query.any():
            raise ValueError(
                "There is no direction to search in: give at least one word whose vector is not "
                "zero, and words that do not cancel out."
            )
        scores, asked = cosines(model.vectors_, query), {*plus, *minus}
        rows = [row for row in largest(scores, topn + len(asked)).tolist() if row not in asked]
        return list(zip(model.words_[rows[:topn]], scores[rows[:topn]].tolist(), strict=True))

    def save_word2vec(self, path: StrPath, binary: bool = False) -> None:
        """Write word2vec's text or binary format, most frequent word first, with no rounding."""
        check_is_fitted(model := self._pinned())
        order = np.argsort(-model.frequencies_, kind="stable")
        write_word2vec(path, model.words_[order], model.vectors_[order], binary)

    @cached_property
    def vocabulary_(self) -> dict[str, int]:
        check_is_fitted(self)
        return {word: row for row, word in enumerate(self.words_)}

    @property
    def _n_features_out(self) -> int:
        return self.vectors_.shape[1]

    def __getstate__(self) -> dict[str, Any]:
        return _without_derived(super().__getstate__())

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "vectors_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _pinned(self) -> Self:
        """The model as it is now, whatever another thread's fit does, as that swaps `__dict__`."""
        pinned = object.__new__(type(self))
        pinned.__dict__ = self.__dict__
        return pinned

    def _repeatable(self, documents: Any) -> Any:
        """The same documents in a form that can be read twice."""
        self._validate_params()
        any_object = CountVectorizer(**self._values(_TEXT_PARAMETERS))._analysis().takes_rows
        of_iterators = self.input == "file" or any_object  # Each document may be read only once.
        if isinstance(documents, BlockSource) or (
            isinstance(documents, Sized) and not of_iterators
        ):
            return documents
        items = as_objects(open_documents(documents, rows_are_documents=any_object))
        if self.input == "file":
            return list(map(_kept_file, items))
        return [list(item) if isinstance(item, Iterator) else item for item in items]

    def _reduce(
        self, counts: sp.csr_array, words: NDArray[np.object_], frequencies: NDArray[Any]
    ) -> Self:
        if self.n_components > len(words):
            raise ValueError(
                f"n_components={self.n_components} is more than the vocabulary's {len(words):,} "
                f"words. Set n_components={len(words)} or fewer, or keep more words (with more "
                f"text, or a lower min_count)."
            )
        weights = _ASSOCIATIONS[self.association](counts)
        if not weights.data.any():
            cause = "more often than chance" if counts.data.any() else "at all"
            raise ValueError(f"There is nothing to learn: no two words occur together {cause}.")
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        reduced = decompose(
            weights,
            int(self.n_components),
            centre=self.method == "pca",
            power=self.power,
            seed=seed,
        )
        # One assignment, so that Ctrl-C cannot leave half of each fit.
        self.__dict__ = _without_derived(self.__dict__) | {
            "words_": words,
            "frequencies_": frequencies.astype(np.float64),
            "vectors_": reduced.vectors,
            "singular_values_": reduced.singular_values,
            "explained_variance_ratio_": reduced.explained_variance_ratio,
        }
        return self

    def _values(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _word_counter(self) -> CountVectorizer:
        """Counts `words_`. It is kept between calls, until a text parameter changes."""
        text, counter = self._values(_TEXT_PARAMETERS), self.__dict__.get("_counter")
        if counter is None or any(getattr(counter, name) is not text[name] for name in text):
            check_is_fitted(self)
            self._counter = counter = CountVectorizer(**text, vocabulary=self.words_)
        return counter

    def _rows(self, words: str | Iterable[str]) -> list[int]:
        vocabulary = self.vocabulary_
        listed = [words] if isinstance(words, str) or not isinstance(words, Iterable) else words
        try:
            return [vocabulary[word] for word in listed]
        except KeyError as error:
            word = error.args[0]
            lowered = word.lower() if isinstance(word, str) else None
            hint = f" Did you mean {lowered!r}?" if lowered in vocabulary else ""
            raise KeyError(f"The word {word!r} is not in the vocabulary.{hint}") from None


def _without_derived(state: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in state.copy().items() if name not in _DERIVED}


def _kept_file(file: Any) -> Any:
    if not hasattr(file, "read"):
        return file
    content = file.read()
    return SimpleNamespace(read=lambda: content)
