"""A tokenizer with normalization, phrases, stop words and stemming, which runs in the kernels."""

import warnings
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from copy import copy
from typing import ClassVar, NamedTuple

from fastvec._estimator.packing import Arrays, Record, field, require
from fastvec._estimator.sklearn_private import StrOptions
from fastvec._estimator.storable import Storable
from fastvec._estimator.types import Constraints
from fastvec._tokens.folding import FORMS, Folding, Form
from fastvec._tokens.patterns import MARKS, read_default, token_finder, words_pattern
from fastvec._tokens.phrases import Phrases, read_phrases
from fastvec._tokens.re_fallback import Cutter
from fastvec._tokens.stemming import Stemmer, stemmer_for
from fastvec._tokens.stop_lists import stop_list
from fastvec._tokens.token_rules import NativeTokenizer, TokenRules

_COLLECTIONS = [list, tuple, set, frozenset]
_FEW_WORDS = 256  # Comparing this many with a copy takes less time than cutting a short text.


class _Ready(NamedTuple):
    """The rules for each use, and copies of the parameters that can be edited in place."""

    rules: dict[bool, TokenRules]
    stop_words: Collection[object] | None
    phrases: Collection[object] | None
    can_change: bool

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy is None, however a subclass pickles it."""
        return type(None), ()


class Tokenizer(NativeTokenizer, Storable):
    """A callable from text to tokens. Pass it to a vectorizer as ``tokenizer=``.

    The steps are: lowercase, normalize, strip accents, cut, join phrases, drop stop words, stem.

    Parameters
    ----------
    pattern : str or None, default=None
        A regular expression for a token. None takes words of two or more characters, with their
        combining marks. Inside `CooccurrenceVectorizer` and `WordVectors` it takes one-letter
        words too.
    lowercase : bool, default=True
        Whether to lowercase the text.
    normalize : {"NFC", "NFD", "NFKC", "NFKD"} or None, default="NFC"
        The Unicode normal form, so that text which reads the same gives the same tokens.
    strip_accents : bool, default=False
        Remove Latin, Greek and Cyrillic accents, and Arabic and Hebrew points. This merges words
        that differ only in those, such as "schön" and "schon". Indic and Thai vowels stay, and so
        do the letters й, ў and ї.
    stop_words : str, collection of str, or None, default=None
        Words to drop, or a language. They are lowercased, normalized and stripped as the text is.
        Languages other than "english" need the ``stopwords`` extra.
    stemmer : str, callable or None, default=None
        A Snowball language, which needs the ``stem`` extra, or a function from word to word. A
        function runs on the calling thread, and its answers are remembered.
    split_unspaced : bool, default=False
        Cut runs of Chinese, Japanese, Thai, Lao, Khmer and Burmese into overlapping pairs of
        letters, whatever the pattern.
    boundaries : str or None, default=None
        Characters, such as ``".!?"``, that no token, phrase, n-gram or window crosses.
    phrases : collection or None, default=None
        Tokens to join with "_", longest first and from the left. Each phrase is a string such as
        "new york", a sequence of tokens, or one result of `collocations`. Its words are folded
        and stemmed as the text is, and may be stop words.

    Examples
    --------
    >>> from fastvec import CountVectorizer, Tokenizer
    >>> tokenizer = Tokenizer(stop_words="english", boundaries=".", phrases=["new york"])
    >>> tokenizer("The mayor of New York spoke. Crowds cheered.")
    ['mayor', 'new_york', 'spoke', 'crowds', 'cheered']
    >>> pairs = CountVectorizer(tokenizer=tokenizer, ngram_range=(2, 2))
    >>> list(pairs.fit(["The mayor of New York spoke. Crowds cheered."]).vocabulary_)
    ['crowds cheered', 'mayor new_york', 'new_york spoke']
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "pattern": [str, None],
        "lowercase": ["boolean"],
        "normalize": [StrOptions(set(FORMS)), None],
        "strip_accents": ["boolean"],
        "stop_words": [str, *_COLLECTIONS, None],
        "stemmer": [str, callable, None],
        "split_unspaced": ["boolean"],
        "boundaries": [str, None],
        "phrases": [*_COLLECTIONS, None],
    }
    _transient = ("_ready", "_marks", "_stop_list")
    _version_1_parameters: ClassVar[dict[str, object]] = {"boundaries": None, "phrases": None}
    _ready: _Ready | None = None
    # What an unset pattern and a language's name stand for. A saved model keeps its own.
    _marks = MARKS
    _stop_list: tuple[str, list[str]] | None = None

    def __init__(
        self,
        pattern: str | None = None,
        lowercase: bool = True,
        normalize: Form | None = "NFC",
        strip_accents: bool = False,
        stop_words: str | Collection[str] | None = None,
        stemmer: str | Callable[[str], str] | None = None,
        split_unspaced: bool = False,
        boundaries: str | None = None,
        phrases: Collection[str | Sequence[object]] | None = None,
    ) -> None:
        self.pattern = pattern
        self.lowercase = lowercase
        self.normalize = normalize
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.split_unspaced = split_unspaced
        self.boundaries = boundaries
        self.phrases = phrases

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name[0] != "_":
            self._ready = None

    def _pack(self, arrays: Arrays) -> Record:
        learned: Record = {"marks": self._marks} if self.pattern is None else {}
        if isinstance(self.stop_words, str):
            with suppress(ValueError, ImportError):  # The first use will say what is wrong.
                learned["stop_words"] = self._words_of(self.stop_words)
        return learned

    def _unpack(self, learned: Record, arrays: Arrays) -> None:
        if "marks" in learned:
            self._marks = field(learned, "marks", str)
            pattern = words_pattern(self._marks, any_length=False)
            require(read_default(pattern) is not None, "the pattern's marks are not marks")
        if "stop_words" in learned and isinstance(self.stop_words, str):
            self._stop_list = self.stop_words, field(learned, "stop_words", list)

    def _rules(self, *, for_windows: bool = False, quick: bool = False) -> TokenRules:
        ready = self._ready
        if ready is None or (ready.can_change and self._was_edited(ready, quick)):
            self._validate_params()
            stop_words, phrases = copy(self.stop_words), copy(self._parameter("phrases"))
            can_change = not (stop_words is self.stop_words and phrases is self.phrases)
            self._ready = ready = _Ready({}, stop_words, phrases, can_change)
        any_length = for_windows and self.pattern is None
        return ready.rules.get(any_length) or ready.rules.setdefault(
            any_length, self._make_rules(any_length)
        )

    def _was_edited(self, ready: _Ready, quick: bool) -> bool:
        phrases = self._parameter("phrases")
        return not (
            (ready.stop_words is self.stop_words or _same(ready.stop_words, self.stop_words, quick))
            and (ready.phrases is phrases or _same(ready.phrases, phrases, quick))
        )

    def _make_rules(self, any_length: bool) -> TokenRules:
        stemmer = None if self.stemmer is None else stemmer_for(self.stemmer)
        cutter = self._cutter(any_length)
        token_finder(cutter.pattern)  # For its errors.
        stop_words, phrases = self._stop_words(cutter), self._phrases(stemmer)
        if phrases is not None and not any_length and self.pattern is None:
            return TokenRules(self._cutter(True), stop_words, stemmer, phrases, True)
        return TokenRules(cutter, stop_words, stemmer, phrases)

    def _cutter(self, any_length: bool) -> Cutter:
        fold = Folding(
            bool(self.lowercase), self.normalize, "optional" if self.strip_accents else None
        )
        pattern = self.pattern
        if pattern is None:
            pattern = words_pattern(self._marks, any_length=any_length)
        boundaries = "".join(sorted(set("".join(map(fold, self._parameter("boundaries") or "")))))
        return Cutter(fold, str(pattern), bool(self.split_unspaced), boundaries)

    def _phrases(self, stemmer: Stemmer | None) -> Phrases | None:
        given = self._parameter("phrases") or ()
        phrases, unmatchable = read_phrases(given, self._cutter(True), stemmer)
        if unmatchable:
            warnings.warn(
                f"The phrases {unmatchable[:10]} can never match: the Tokenizer does not cut them "
                "into two or more such tokens, with no boundary between them.",
                stacklevel=2,
            )
        return phrases

    def _stop_words(self, cutter: Cutter) -> frozenset[str]:
        given = self.stop_words or ()
        listed = self._words_of(given) if isinstance(given, str) else given
        words = frozenset(cutter.fold(word) for word in listed if isinstance(word, str))
        # Cutting them all at once is quicker, and nearly always shows that all is well.
        if not isinstance(given, str) and not words.issuperset(cutter.tokens("\n".join(words))):
            found = {token for word in words for token in cutter.tokens(word)} - words
            if found:  # It opens as scikit-learn's does, for filters that match on that.
                warnings.warn(
                    "Your stop_words may be inconsistent with your preprocessing. Tokenizing the "
                    f"stop words generated tokens {sorted(found)!r} not in stop_words.",
                    stacklevel=2,
                )
        return words

    def _words_of(self, language: str) -> list[str]:
        if self._stop_list is None or self._stop_list[0] != language:
            self._stop_list = language, stop_list(language)
        return self._stop_list[1]


def _same(then: Collection[object] | None, now: Collection[object] | None, quick: bool) -> bool:
    if quick and then is not None and now is not None and len(then) > _FEW_WORDS:
        return len(then) == len(now)
    return then == now
