"""Window co-occurrence."""

import warnings
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import Tags

from fastvec._estimator.learning import (
    NOT_METADATA,
    LearningVectorizer,
    fitted_state,
    rules_of,
    set_state,
)
from fastvec._estimator.sklearn_private import Interval, StrOptions
from fastvec._estimator.spelling import describe_unreachable
from fastvec._estimator.state import FittedColumns
from fastvec._estimator.text import NORMAL_FORMS, TEXT_PARAMETERS
from fastvec._estimator.types import (
    Constraints,
    Documents,
    GivenVocabulary,
    Preprocessor,
    TokenFunction,
)
from fastvec._matrix.csr import Matrix, sparse_dtype
from fastvec._matrix.fitting import fit_ids
from fastvec._matrix.id_store import IdStore
from fastvec._matrix.window_weights import WindowRule, checked_weighting
from fastvec._matrix.windows import WindowTransformer, count_windows
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pruning import Pruning
from fastvec._terms.table import TermTable
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.folding import Form
from fastvec._tokens.patterns import WORDS_OF_ANY_LENGTH
from fastvec.count import CountVectorizer

_SHARED = {*TEXT_PARAMETERS, "max_features", "vocabulary", "dtype"} - {"ngram_range"}


class CooccurrenceVectorizer(LearningVectorizer):
    """Count how often each word stands near each other word.

    Cell (f, c) of the words-by-words matrix sums a weight over every time that the context c stands
    within `window` positions of the focus f in one document.

    Parameters
    ----------
    window : int, default=5
        The greatest distance between the two words.
    weighting : {"flat", "harmonic", "linear"} or sequence of float, default="flat"
        At distance d: 1, 1 / d, (window - d + 1) / window, or the sequence's d-th weight.
    direction : {"both", "left", "right"}, default="both"
        The side of the focus word on which context counts.
    include_focus : bool, default=False
        Whether each occurrence of a word adds 1 to its cell on the diagonal.
    close_gaps : bool, default=False
        Whether stop words and words outside the vocabulary give up their positions, as in GloVe.
    min_count : int, default=1
        Leave out words that occur fewer times than this.
    max_features : int or None, default=None
        Keep only this many terms, those that occur most often. A tie goes to the term that sorts
        first.
    vocabulary : mapping, iterable of str or None, default=None
        Fixed terms in column order, or a mapping from term to column. They are never pruned.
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
    dtype : dtype or None, default=None
        The type of the cells. None is int64 for flat weights, and float64 for any other.

    Attributes
    ----------
    vocabulary_ : dict
        The column of each term. It is built when first read, and can be edited or assigned.
    term_counts_ : ndarray of int64
        How often each column's term occurred in the fitted documents.
    fixed_vocabulary_ : bool
        Whether the terms came from the `vocabulary` parameter.

    See Also
    --------
    collocations : The strongest pairs of a corpus.
    WordVectors : Dense vectors made from these counts.

    Examples
    --------
    >>> from fastvec import CooccurrenceVectorizer
    >>> vectorizer = CooccurrenceVectorizer(window=1)
    >>> vectorizer.fit_transform(["a red fox", "red fox"]).toarray()
    array([[0, 0, 1],
           [0, 0, 2],
           [1, 2, 0]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['a', 'fox', 'red']
    """

    __metadata_request__transform = NOT_METADATA

    _parameter_constraints: ClassVar[Constraints] = {
        **{k: v for k, v in CountVectorizer._parameter_constraints.items() if k in _SHARED},
        "analyzer": [StrOptions({"word", "tokens"}), callable],
        "normalize": NORMAL_FORMS,
        "window": [Interval(Integral, 1, 2**53, closed="left")],
        "weighting": [StrOptions({"flat", "harmonic", "linear"}), "array-like"],
        "direction": [StrOptions({"both", "left", "right"})],
        "include_focus": ["boolean"],
        "close_gaps": ["boolean"],
        "min_count": [Interval(Integral, 1, None, closed="left")],
    }
    _version_1_parameters: ClassVar[dict[str, object]] = {"normalize": None}
    _collector = IdCollector
    _leaves_gaps = True
    ngram_range = (1, 1)

    def __init__(
        self,
        window: int = 5,
        weighting: str | Sequence[float] = "flat",
        direction: str = "both",
        include_focus: bool = False,
        close_gaps: bool = False,
        min_count: int = 1,
        max_features: int | None = None,
        vocabulary: GivenVocabulary | None = None,
        *,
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
        dtype: DTypeLike | None = None,
    ) -> None:
        self.window = window
        self.weighting = weighting
        self.direction = direction
        self.include_focus = include_focus
        self.close_gaps = close_gaps
        self.min_count = min_count
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.input = input
        self.encoding = encoding
        self.decode_error = decode_error
        self.strip_accents = strip_accents
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.token_pattern = token_pattern
        self.analyzer = analyzer
        self.normalize = normalize
        self.dtype = dtype

    def fit_transform(self, raw_documents: Documents, y: object = None) -> Matrix:
        """Learn the words from documents and return their co-occurrence, in one pass.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.
        y : None
            Ignored. Pipelines pass it.

        Returns
        -------
        sparse matrix of shape (n_words, n_words)
            A row for each focus and a column for each context, in CSR form.

        Examples
        --------
        >>> from fastvec import CooccurrenceVectorizer
        >>> CooccurrenceVectorizer(direction="right").fit_transform(["red fox"]).toarray().tolist()
        [[0, 0], [1, 0]]
        """
        analysis, _, fixed, pruning = rules_of(self)
        with IdStore() as store, ThreadPool() as pool:
            columns, moves = fit_ids(pool, analysis, raw_documents, pruning, fixed, store.append)
            width = len(columns.counts.terms)
            matrix = count_windows(pool, store.drain(), self._rule(), width, moves)
        set_state(self, fitted_state(self, columns))
        return matrix

    def transform(self, raw_documents: Documents) -> Matrix:
        """Return the co-occurrence of the fitted words in documents.

        Parameters
        ----------
        raw_documents : iterable
            Strings, in a list, a generator, an array or a column. They are read once.

        Returns
        -------
        sparse matrix of shape (n_words, n_words)
            A row for each focus and a column for each context, in CSR form.

        Examples
        --------
        >>> from fastvec import CooccurrenceVectorizer
        >>> vectorizer = CooccurrenceVectorizer().fit(["red fox"])
        >>> vectorizer.transform(["the fox is red"]).toarray().tolist()
        [[0, 1], [1, 0]]
        """
        return self._transformer().transform(raw_documents)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _normal_form(self) -> Form | None:
        return self._parameter("normalize")

    def _check_settings(self) -> None:
        self._rule()
        super()._check_settings()

    def _fixed_terms(self) -> TermTable | None:
        terms = super()._fixed_terms()
        if terms is not None and (problem := describe_unreachable(self, terms)):
            warnings.warn(problem, stacklevel=2)
        return terms

    def _rule(self) -> WindowRule:
        weighting = checked_weighting(self.weighting, self.window)
        default = np.int64 if isinstance(weighting, str) and weighting == "flat" else np.float64
        return WindowRule(
            int(self.window),
            weighting,
            self.direction,
            bool(self.include_focus),
            bool(self.close_gaps),
            sparse_dtype(default if self.dtype is None else self.dtype),
        )

    def _pruning(self) -> Pruning:
        return Pruning(min_count=self.min_count, max_features=self.max_features)

    def _transformer(self) -> Any:
        if not isinstance(self.weighting, str):
            self._call_cache().ready = None  # A sequence of weights can change in place.
        return super()._transformer()

    def _make_transformer(self, analysis: Analysis, columns: FittedColumns) -> WindowTransformer:
        self._validate_params()
        return WindowTransformer(analysis, columns.vocabulary, self._rule())


def window_rule(vectorizer: CooccurrenceVectorizer) -> WindowRule:
    """How a vectorizer's parameters say that pairs are counted."""
    return vectorizer._rule()
