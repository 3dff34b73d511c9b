"""A tokenizer with normalization, stop words and stemming, which runs inside the kernels."""

import re
from collections.abc import Callable, Collection
from copy import copy
from typing import Any, ClassVar

from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from fastvec._estimator.sklearn_private import StrOptions
from fastvec._tokens.folding import Folding, Form
from fastvec._tokens.patterns import WORDS
from fastvec._tokens.token_rules import NativeTokenizer, TokenRules, word_stemmer


class Tokenizer(NativeTokenizer, BaseEstimator):
    """A callable from text to tokens. Pass it to a vectorizer as ``tokenizer=``.

    The steps are: lowercase, normalize, strip accents, cut, drop stop words, stem.

    Parameters
    ----------
    pattern : str
        A regular expression for a token. The default takes words of two or more characters, with
        their combining marks.
    lowercase : bool
    normalize : {"NFC", "NFD", "NFKC", "NFKD"} or None
        The Unicode normal form, so that text which reads the same gives the same tokens.
    strip_accents : bool
        Remove the marks that writers may leave out: Latin, Greek and Cyrillic accents, and Arabic
        and Hebrew points. Indic and Thai vowels stay, and so do the letters й, ў and ї.
    stop_words : "english", collection of str, or None
        Words to drop. They are lowercased, normalized and stripped as the text is.
    stemmer : str, callable or None
        A Snowball language, which needs the ``stem`` extra, or a function from word to word. In a
        vectorizer's call it sees each distinct word once, on the calling thread.
    split_unspaced : bool
        Cut runs of Chinese, Japanese, Thai, Lao, Khmer and Burmese into overlapping pairs of
        letters, whatever the pattern.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "pattern": [str],
        "lowercase": ["boolean"],
        "normalize": [StrOptions({"NFC", "NFD", "NFKC", "NFKD"}), None],
        "strip_accents": ["boolean"],
        "stop_words": [StrOptions({"english"}), list, tuple, set, frozenset, None],
        "stemmer": [str, callable, None],
        "split_unspaced": ["boolean"],
    }
    _ready: tuple[TokenRules, Any] | None = None  # With the stop words as they were then.

    def __init__(
        self,
        pattern: str = WORDS,
        lowercase: bool = True,
        normalize: Form | None = "NFC",
        strip_accents: bool = False,
        stop_words: str | Collection[str] | None = None,
        stemmer: str | Callable[[str], str] | None = None,
        split_unspaced: bool = False,
    ) -> None:
        self.pattern = pattern
        self.lowercase = lowercase
        self.normalize = normalize
        self.strip_accents = strip_accents
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.split_unspaced = split_unspaced

    def __setattr__(self, name: str, value: Any) -> None:
        self.__dict__.pop("_ready", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_ready"}

    def _rules(self) -> TokenRules:
        ready = self._ready
        if ready is None or not (ready[1] is self.stop_words or ready[1] == self.stop_words):
            self._ready = ready = self._make_rules(), copy(self.stop_words)
        return ready[0]

    def _make_rules(self) -> TokenRules:
        self._validate_params()
        pattern = re.compile(self.pattern)
        if pattern.groups > 1:
            raise ValueError("The pattern has more than one capturing group; a token is only one.")
        fold = Folding(
            bool(self.lowercase), self.normalize, "optional" if self.strip_accents else None
        )
        stop_words = ENGLISH_STOP_WORDS if self.stop_words == "english" else self.stop_words or ()
        return TokenRules(
            fold,
            pattern,
            bool(self.split_unspaced),
            frozenset(fold(word) for word in stop_words if isinstance(word, str)),
            None if self.stemmer is None else word_stemmer(self.stemmer),
        )
