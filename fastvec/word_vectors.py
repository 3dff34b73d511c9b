"""Word vectors: a co-occurrence matrix, weighted and reduced."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from functools import cached_property
from numbers import Integral, Number, Real
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags, check_random_state, check_scalar

from fastvec._documents.blocks import BlockSource
from fastvec._documents.containers import as_objects, open_documents
from fastvec._estimator.packing import (
    Arrays,
    Record,
    field,
    pack_terms,
    require,
    take,
    unpack_terms,
)
from fastvec._estimator.sklearn_private import Interval, StrOptions
from fastvec._estimator.spelling import unknown_word
from fastvec._estimator.storable import Storable
from fastvec._estimator.text import TEXT_PARAMETERS, analysis_of
from fastvec._estimator.types import (
    Constraints,
    Document,
    Documents,
    GivenVocabulary,
    Preprocessor,
    TokenFunction,
)
from fastvec._linalg.pmi import positive_pmi
from fastvec._linalg.product import Floats, weighted_means
from fastvec._linalg.svd import decompose
from fastvec._matrix.rows import RowTransformer, RowWriter
from fastvec._matrix.validation import AnyMatrix, checked_csr
from fastvec._matrix.weights import Tf, Weighting
from fastvec._runtime.atomic import StrPath
from fastvec._similarity.ranking import cosines, largest, unit
from fastvec._terms.table import Lookup, TermTable
from fastvec._terms.vocabulary import given_terms
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.folding import Form
from fastvec._tokens.patterns import WORDS_OF_ANY_LENGTH
from fastvec.cooccurrence import CooccurrenceVectorizer
from fastvec.exports import write_word2vec

Query: TypeAlias = str | ArrayLike | Iterable[str | ArrayLike]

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
_TEXT_PARAMETERS = [name for name in (*TEXT_PARAMETERS, "normalize") if name in _COUNTING_RULES]
_STATISTICS = ("frequencies", "singular_values", "explained_variance_ratio")


class _Words:
    """The ways to find a word's row, each made when it is first needed."""

    def __init__(self, array: NDArray[np.object_]) -> None:
        self.array = array
        self._counter: RowTransformer | None = None

    @cached_property
    def rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.array)}

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(TermTable(self.array), add=False)

    def counter(self, analysis: Analysis) -> RowTransformer:
        """Counts these words in documents. It is kept, as making one is much of a small call."""
        if (counter := self._counter) is None or counter.analysis is not analysis:
            writer = RowWriter(Weighting(len(self.array), Tf.COUNT), np.int64)
            self._counter = counter = RowTransformer(analysis, self._lookup, writer)
        return counter


class _Fit(NamedTuple):
    """What one fit has learned, whatever another thread's fit does next."""

    words: _Words
    vectors: Floats
    frequencies: NDArray[np.float64]


class WordVectors(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Storable):
    """Dense vectors of words, from their co-occurrence reduced by SVD or PCA.

    Words that are used alike get vectors that point alike. A fitted model works like a mapping:
    ``wv[word]``, ``word in wv``, ``len(wv)`` and ``for word in wv``. Single words are looked up as
    they stand in `words_`, which by default is in lower case.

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
    window : int, default=5
        The greatest distance between two words that count as neighbours.
    weighting : {"flat", "harmonic", "linear"} or sequence of float, default="harmonic"
        At distance d: 1, 1 / d, (window - d + 1) / window, or the sequence's d-th weight.
    min_count : int, default=5
        Leave out words that occur fewer times than this.
    direction : {"both", "left", "right"}, default="both"
        The side of the focus word on which context counts.
    include_focus : bool, default=False
        Whether each occurrence of a word adds 1 to its cell on the diagonal.
    close_gaps : bool, default=False
        Whether stop words and words outside the vocabulary give up their positions, as in GloVe.
    max_features : int or None, default=None
        Keep only this many words, those that occur most often. A tie goes to the word that sorts
        first.
    vocabulary : mapping, iterable of str or None, default=None
        Fixed words in row order, or a mapping from word to row. They are never pruned.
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
    normalize : {"NFC", "NFD", "NFKC", "NFKD"} or None, default="NFC"
        The Unicode normal form, so that text which reads the same gives the same terms.
    preprocessor : callable or None, default=None
        A function from a document to text, such as a `Cleaner`. It takes the place of `lowercase`,
        `normalize` and `strip_accents`.
    tokenizer : callable or None, default=None
        A function from text to tokens, in place of `token_pattern`. A `Tokenizer` runs on all
        threads; any other function runs in Python.
    stop_words : "english", list of str or None, default=None
        Words to leave out. "english" is scikit-learn's list.
    token_pattern : str or None
        A regular expression for a token, or with one group for it. The default takes words of any
        length, and keeps combining marks inside them.
    analyzer : {"word", "tokens"} or callable, default="word"
        With "tokens" each document is a list of strings. A function takes a document and gives its
        words in order, in place of every step after decoding.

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

    See Also
    --------
    CooccurrenceVectorizer : The counts that the vectors are made from.

    Examples
    --------
    >>> from fastvec import WordVectors
    >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran", "the cat ran"]
    >>> wv = WordVectors(n_components=6, min_count=1).fit(documents)
    >>> len(wv), wv["tea"].shape
    (9, (6,))
    >>> wv.most_similar("tea", topn=1)[0][0]
    'milk'
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **_COUNTING_RULES,
        "n_components": [Interval(Integral, 1, None, closed="left")],
        "association": [StrOptions(set(_ASSOCIATIONS))],
        "method": [StrOptions({"svd", "pca"})],
        "power": [Interval(Real, 0, 2, closed="both")],
        "random_state": ["random_state"],
    }
    _transient = ("words_", "vectors_", *(f"{name}_" for name in _STATISTICS), "_words", "_reader")
    _version_1_parameters: ClassVar[dict[str, object]] = {"normalize": None}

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
        vocabulary: GivenVocabulary | None = None,
        input: str = "content",
        encoding: str = "utf-8",
        decode_error: str = "strict",
        strip_accents: str | Callable[[str], str] | None = None,
        lowercase: bool = True,
        normalize: Form | None = "NFC",
        preprocessor: Preprocessor | None = None,
        tokenizer: TokenFunction | None = None,
        stop_words: str | list[str] | None = None,
        token_pattern: str | None = WORDS_OF_ANY_LENGTH,
        analyzer: str | TokenFunction = "word",
    ) -> None:
        self.n_components = n_components
        self.association = association
        self.method = method
        self.power = power
        self.random_state = random_state
        self.window = window
        self.weighting = weighting
        self.min_count = min_count
        self.direction = direction
        self.include_focus = include_focus
        self.close_gaps = close_gaps
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.strip_accents = strip_accents
        self.lowercase = lowercase
        self.normalize = normalize
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.analyzer = analyzer

    def fit(self, X: Documents, y: object = None) -> Self:
        """Learn the vectors from documents, and forget any earlier fit.

        Parameters
        ----------
        X : iterable
            Strings, in a list, a generator, an array or a column. They are read once.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        self
            This model. After an error it is as it was.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran", "the cat ran"]
        >>> wv = WordVectors(n_components=6, min_count=1).fit(documents)
        >>> wv.vectors_.shape
        (9, 6)
        """
        self.__dict__.update(self._learn(X))  # In one step, which Ctrl-C cannot cut in two.
        return self

    def fit_matrix(self, matrix: AnyMatrix, words: GivenVocabulary) -> Self:
        """Learn the vectors from counts that you already have.

        The parameters that say how to count, from `window` to `vocabulary`, play no part.

        Parameters
        ----------
        matrix : sparse matrix or array of shape (n_words, n_words)
            Counts, or weighted counts, such as `CooccurrenceVectorizer` gives.
        words : iterable of str, or mapping
            The word of each row, or the row of each word.

        Returns
        -------
        self
            This model. After an error it is as it was.

        Examples
        --------
        >>> from fastvec import CooccurrenceVectorizer, WordVectors
        >>> counter = CooccurrenceVectorizer()
        >>> counts = counter.fit_transform(["hot tea", "hot milk"])
        >>> wv = WordVectors(n_components=2).fit_matrix(counts, counter.get_feature_names_out())
        >>> list(wv)
        ['hot', 'milk', 'tea']
        """
        self._validate_params()
        counts = checked_csr(matrix, counts=True)
        if isinstance(words, str) or not isinstance(words, Iterable):
            raise TypeError(
                f"words must be the word of each row, such as "
                f"vectorizer.get_feature_names_out(); got {type(words).__name__}."
            )
        names = np.array(given_terms(words).strings(), object)
        if counts.shape != (len(names), len(names)):
            raise ValueError(
                f"Expected a matrix with a row and a column for each of the {len(names):,} "
                f"words; got one of shape {counts.shape}."
            )
        self.__dict__.update(self._reduce(counts, names, counts @ np.ones(len(names))))
        return self

    def transform(self, X: Documents) -> Floats:
        """Give each document the mean vector of its known words.

        Parameters
        ----------
        X : iterable
            Strings, in a list, a generator, an array or a column. They are cut as in `fit`.

        Returns
        -------
        float32 array of shape (n_documents, n_components)
            A document with no known word gets zeros.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran", "the cat ran"]
        >>> wv = WordVectors(n_components=6, min_count=1).fit(documents)
        >>> wv.transform(["Hot tea!", "An old dog"]).shape
        (2, 6)
        """
        fit = self._fit()
        return self._means(X, fit.words, fit.vectors)

    def fit_transform(self, X: Documents, y: object = None) -> Floats:
        """Learn the vectors from documents, and give each document their mean.

        Parameters
        ----------
        X : iterable
            Strings, in a list, a generator, an array or a column. What can be read only once, such
            as a generator, is held in memory.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        float32 array of shape (n_documents, n_components)
            As from `transform`.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> WordVectors(n_components=2, min_count=1).fit_transform(["hot tea", "hot milk"]).shape
        (2, 2)
        """
        documents = self._repeatable(X)
        learned = self._learn(documents)
        means = self._means(documents, learned["_words"], learned["vectors_"])
        self.__dict__.update(learned)  # Only now that nothing can fail.
        return means

    def similarity(self, a: str, b: str) -> float:
        """Return the cosine of two words' vectors.

        Parameters
        ----------
        a, b : str
            Words of `words_`. Any other is a KeyError.

        Returns
        -------
        float
            From -1 to 1, and 0 if either vector is zero.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran", "the cat ran"]
        >>> wv = WordVectors(n_components=6, min_count=1).fit(documents)
        >>> wv.similarity("tea", "milk") > wv.similarity("tea", "dog")
        True
        """
        one, other = unit(self[a, b])
        return float(np.clip(one @ other, -1, 1))

    def most_similar(
        self, positive: Query = (), negative: Query = (), topn: int = 10
    ) -> list[tuple[str, float]]:
        """Find the words nearest to some words or vectors, less some others.

        Each counts by its direction alone, so ``most_similar(["king", "woman"], "man")`` asks what
        is to woman as king is to man.

        Parameters
        ----------
        positive : word, vector, or a list of them
            What to be near. A word that is not in `words_` is a KeyError.
        negative : word, vector, or a list of them
            What to be far from.
        topn : int, default=10
            How many words to give.

        Returns
        -------
        list of (str, float)
            Words with their cosines, nearest first. Words given by name are left out, and ties go
            to the earlier row.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran", "the cat ran"]
        >>> wv = WordVectors(n_components=6, min_count=1).fit(documents)
        >>> [(word, round(cosine, 2)) for word, cosine in wv.most_similar("dog", topn=1)]
        [('cat', 1.0)]
        >>> sorted(word for word, _ in wv.most_similar(wv["tea"] - wv["dog"], topn=2))
        ['milk', 'tea']
        """
        if isinstance(negative, Number):
            raise TypeError(
                f"The second argument is the words to be far from. For a number of results, pass "
                f"topn={negative}."
            )
        check_scalar(topn, "topn", Integral, min_val=0)
        fit, query, asked = self._fit(), np.zeros(()), set()
        for sign, items in ((1, positive), (-1, negative)):
            for item in _listed(items):
                if isinstance(item, str):
                    asked.add(row := self._row(fit.words, item))
                    item = fit.vectors[row]
                query = query + sign * unit(_checked_vector(item, fit.vectors.shape[1]))
        if not query.any():
            raise ValueError(
                "There is no direction to search in: give at least one word whose vector is not "
                "zero, and words that do not cancel out."
            )
        scores = cosines(fit.vectors, query)
        rows = [row for row in largest(scores, topn + len(asked)).tolist() if row not in asked]
        return list(zip(fit.words.array[rows[:topn]], scores[rows[:topn]].tolist(), strict=True))

    def save_word2vec(self, path: StrPath, binary: bool = False) -> None:
        """Write the vectors in word2vec's format, most frequent word first, with no rounding.

        Parameters
        ----------
        path : str or path-like
            The file to write, whole or not at all. A name that ends in .gz, .bz2 or .xz is
            compressed.
        binary : bool, default=False
            Whether to write the binary form of the format, and not text.

        Raises
        ------
        ValueError
            For a word that the format cannot hold, such as one with a space.

        Examples
        --------
        >>> from fastvec import WordVectors
        >>> documents = ["we drink hot tea", "we drink hot milk", "the dog ran", "the cat ran"]
        >>> wv = WordVectors(n_components=6, min_count=1).fit(documents)
        >>> wv.save_word2vec("vectors.txt")
        """
        fit = self._fit()
        order = np.argsort(-fit.frequencies, kind="stable")
        write_word2vec(path, fit.words.array[order], fit.vectors[order], binary)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The row of each word."""
        words = self.__dict__.get("_words")  # Programs ask this in loops, so `_fit` is avoided.
        return (words if words and words.array is self.words_ else self._fit().words).rows

    def __getitem__(self, words: str | Iterable[str]) -> Floats:
        """A copy of a word's vector, or of one row for each of several words."""
        fit = self._fit()
        if isinstance(words, str) or not isinstance(words, Iterable):
            return fit.vectors[self._row(fit.words, words)].copy()
        return fit.vectors[[self._row(fit.words, word) for word in words]]

    def __contains__(self, word: object) -> bool:
        return word in self.vocabulary_

    def __iter__(self) -> Iterator[str]:
        return iter(self._fit().words.array)

    def __len__(self) -> int:
        return len(self._fit().vectors)

    def __bool__(self) -> bool:
        return True  # As any estimator is. Python would otherwise ask an unfitted one its length.

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "vectors_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.transformer_tags.preserves_dtype = []
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.vectors_.shape[1]

    def _fit(self) -> _Fit:
        now = self.__dict__.copy()
        if "vectors_" not in now:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        if (words := now.get("_words")) is None or words.array is not now["words_"]:
            self._words = words = _Words(now["words_"])
        return _Fit(words, now["vectors_"], now.get("frequencies_", np.ones(0)))

    def _learn(self, documents: Documents) -> dict[str, Any]:
        self._validate_params()
        counter = CooccurrenceVectorizer(**{name: getattr(self, name) for name in _COUNTING_RULES})
        counts = checked_csr(counter.fit_transform(documents), counts=True)  # Weights may be < 0.
        return self._reduce(counts, counter.get_feature_names_out(), counter.term_counts_)

    def _reduce(
        self, counts: sp.csr_array, words: NDArray[np.object_], frequencies: NDArray[Any]
    ) -> dict[str, Any]:
        """The fitted attributes that these counts give."""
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
        return {
            "words_": words,
            "frequencies_": frequencies.astype(np.float64),
            "vectors_": reduced.vectors,
            "singular_values_": reduced.singular_values,
            "explained_variance_ratio_": reduced.explained_variance_ratio,
            "_words": _Words(words),
        }

    def _text_reader(self) -> CooccurrenceVectorizer:
        """A vectorizer that cuts text as `fit` does. It is kept until a text parameter changes."""
        text = {name: self._parameter(name) for name in _TEXT_PARAMETERS}
        reader = self.__dict__.get("_reader")
        if reader is None or any(getattr(reader, name) is not text[name] for name in text):
            self._reader = reader = CooccurrenceVectorizer(**text)
        return reader

    def _means(self, documents: Documents, words: _Words, vectors: Floats) -> Floats:
        counts = words.counter(analysis_of(self._text_reader())).transform(documents)
        return weighted_means(counts, vectors)

    def _row(self, words: _Words, word: object) -> int:
        if not isinstance(word, str):
            raise KeyError(f"Vectors are looked up by word; got {word!r:.80}.")
        if word not in words.rows:
            raise KeyError(unknown_word(word, words.rows, self._text_reader()))
        return words.rows[word]

    def _repeatable(self, documents: Documents) -> Documents:
        """The same documents in a form that can be read twice."""
        self._validate_params()
        takes = analysis_of(self._text_reader()).prepare.hands_over
        of_iterators = self.input == "file" or takes != "text"  # Each may be read only once.
        if isinstance(documents, BlockSource) or (
            isinstance(documents, Sized) and not of_iterators
        ):
            return documents
        items = as_objects(open_documents(documents, takes))
        if self.input == "file":
            return list(map(_kept_file, items))
        return [list(item) if isinstance(item, Iterator) else item for item in items]

    def __getstate__(self) -> dict[str, Any]:
        """Assigned words or vectors that a file would refuse or narrow stay plain attributes."""
        now = self.__dict__.copy()
        with suppress(KeyError, AttributeError, TypeError, ValueError):
            words, vectors = now["words_"], now["vectors_"]
            shaped = vectors.dtype == np.float32 and vectors.ndim == 2 and vectors.size
            if shaped and len(set(words)) == len(words):
                return super().__getstate__()
        kept = {name: now.pop(name) for name in self._transient if name in now and name[0] != "_"}
        (rest := object.__new__(type(self))).__dict__.update(now)
        return Storable.__getstate__(rest) | kept

    def _pack(self, arrays: Arrays) -> Record:
        now = self.__dict__.copy()
        if "vectors_" in now:
            if not len(now["words_"]) == len(now["vectors_"]) == len(now["frequencies_"]):
                raise ValueError("words_, vectors_ and frequencies_ must have the same length.")
            pack_terms(TermTable(now["words_"]), arrays, "words")
            arrays["vectors"] = np.asarray(now["vectors_"], np.float32)
            arrays |= {name: np.asarray(now[f"{name}_"], np.float64) for name in _STATISTICS}
        output = now.get("_sklearn_output_config", {}).get("transform")
        return {"fitted": "vectors_" in now, "output": output}

    def _unpack(self, learned: Record, arrays: Arrays) -> None:
        self.set_output(transform=field(learned, "output", str, None))
        if not field(learned, "fitted", bool):
            return
        terms = unpack_terms(arrays, "words")
        terms.index()  # This refuses a word that comes twice.
        self.words_ = np.fromiter(terms.strings(), object, len(terms))
        self.vectors_ = take(arrays, "vectors", "f", len(terms), None)
        require(self.vectors_.size and self.vectors_.itemsize == 4, "the vectors are not float32")
        self.frequencies_ = take(arrays, "frequencies", "f", len(terms))
        self.singular_values_ = take(arrays, "singular_values", "f", None)
        self.explained_variance_ratio_ = take(arrays, "explained_variance_ratio", "f", None)


def _listed(query: Any) -> list[Any]:
    """The words and vectors of a query, which may be one of them alone."""
    if isinstance(query, str) or not isinstance(query, Iterable):
        return [query]
    items = list(query)
    return [items] if items and all(isinstance(item, Number) for item in items) else items


def _checked_vector(item: ArrayLike, length: int) -> NDArray[np.floating]:
    vector = np.asarray(item)
    if vector.dtype.kind not in "iuf" or vector.shape != (length,) or not np.isfinite(vector).all():
        raise ValueError(
            f"Expected a word, or a vector of {length} finite numbers; got {vector.tolist()!r:.80}."
        )
    return vector


def _kept_file(file: Document) -> Document:
    if not hasattr(file, "read"):
        return file
    content = file.read()
    return SimpleNamespace(read=lambda: content)
