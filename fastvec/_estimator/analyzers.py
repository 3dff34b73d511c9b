"""A vectorizer's text steps as Python functions, which give the terms that the kernels do."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import compress
from operator import attrgetter, is_not
from typing import Any

from fastvec._estimator.planning import OVERRIDABLE, check_agreement, clean_tokens, normalize_string
from fastvec._estimator.sklearn_private import STOP_LIST_ADVICE, VectorizerMixin, word_ngrams
from fastvec._estimator.types import Document, Preprocessor
from fastvec._tokens.folding import Form
from fastvec._tokens.token_rules import NativeTokenizer, Tokenize, native_rules, pattern_tokenizer

Ngrams = Callable[[list[str]], list[str]]
_METHODS = tuple(OVERRIDABLE & vars(VectorizerMixin).keys())
_methods_of = attrgetter(*_METHODS)
_STEPS = frozenset({"build_preprocessor", "build_tokenizer", "get_stop_words", "_word_ngrams"})
_steps_of = attrgetter(*_STEPS.intersection(_METHODS))


class AnalyzerMixin(VectorizerMixin):
    """scikit-learn's methods for the text steps, with what fastvec adds to them."""

    _leaves_gaps = False  # Whether the tokens go on to windows.
    # The text steps for which `super()` leads to a base class of the user's.
    _later_steps: frozenset[str] = frozenset()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        bases = cls.__mro__
        later = bases[bases.index(AnalyzerMixin) + 1 : bases.index(VectorizerMixin)]
        cls._later_steps = OVERRIDABLE & {name for base in later for name in vars(base)}

    def decode(self, doc: Document) -> Any:
        """Return one document as a string, reading it first if `input` says so.

        Parameters
        ----------
        doc : str, bytes, path or file
            One document.

        Returns
        -------
        str
            Its text. Bytes are decoded by `encoding` and `decode_error`.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer(encoding="latin-1").decode(bytes([99, 97, 102, 233]))
        'café'
        """
        if type(doc) is str and self.input == "content" and not self._later_steps:
            return doc
        return super().decode(doc)

    def get_stop_words(self) -> frozenset[str] | None:
        """Return the words that `stop_words` stands for.

        Returns
        -------
        frozenset of str, or None
            The vectorizer's own stop words, without those of a `Tokenizer`.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> "the" in CountVectorizer(stop_words="english").get_stop_words()
        True
        """
        if not self._later_steps:
            if (words := self.stop_words) is None:
                return None
            if isinstance(words, str) and words != "english":
                raise ValueError(f"not a built-in stop list: {words}. {STOP_LIST_ADVICE}")
        return super().get_stop_words()

    def build_preprocessor(self) -> Preprocessor:
        """Return the function that folds a document's text before it is cut.

        Returns
        -------
        callable
            The `preprocessor`, or else a function that normalizes, lowercases and strips accents
            as the parameters say.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer(strip_accents="unicode").build_preprocessor()("Crème")
        'creme'
        """
        preprocess, form = super().build_preprocessor(), self._normal_form()
        # scikit-learn's own ways to strip accents normalize too.
        if form is None or self.preprocessor is not None or isinstance(self.strip_accents, str):
            return preprocess
        normalize = partial(normalize_string, form, bool(self.lowercase))
        return partial(_in_turn, normalize, preprocess) if self.strip_accents else normalize

    def build_tokenizer(self) -> Callable[[str], list[str]]:
        """Return the function that cuts preprocessed text into tokens.

        Returns
        -------
        callable
            The `tokenizer`, or else a function that finds the matches of `token_pattern`.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer().build_tokenizer()("a red fox")
        ['red', 'fox']
        """
        pattern = self.token_pattern
        if self.tokenizer is None and isinstance(pattern, str) and not self._later_steps:
            return pattern_tokenizer(pattern) or super().build_tokenizer()
        return self._as_used(super().build_tokenizer())

    def build_analyzer(self) -> Callable[[Document], list[str]]:
        """Return a function from one document to its terms.

        They are the terms that the vectorizer counts, which it does without making these strings.

        Returns
        -------
        callable
            It decodes, preprocesses, cuts, drops stop words and makes n-grams.

        Examples
        --------
        >>> from fastvec import CountVectorizer
        >>> CountVectorizer(ngram_range=(1, 2)).build_analyzer()("A red fox")
        ['red', 'fox', 'red fox']
        """
        if self.analyzer == "word" and (tokenize := self._steps_in_kernels()):
            if tuple(self.ngram_range) == (1, 1):
                return partial(_in_turn, self.decode, tokenize)
            return partial(_analyze_words, self.decode, tokenize, word_ngrams(self, None))
        if self.analyzer == "tokens":
            steps = self.decode, self.build_preprocessor(), word_ngrams(self, self.get_stop_words())
            return partial(_analyze_tokens, *steps)
        if callable(self.analyzer):
            return partial(_in_turn, self.decode, self._as_used(self.analyzer))
        if self.analyzer != "word" or self.tokenizer is None:
            return super().build_analyzer()
        if isinstance(self.tokenizer, NativeTokenizer):
            check_agreement(self, self._overridden())
        analyzer = super().build_analyzer()
        tokenizer: Any = self.build_tokenizer()
        if self.ngram_range[1] > 1 and native_rules(tokenizer) and tokenizer.boundaries:
            steps = self.decode, self.build_preprocessor(), word_ngrams(self, self.get_stop_words())
            return partial(_analyze_sentences, tokenizer, *steps)
        return analyzer

    def _steps_in_kernels(self) -> Tokenize | None:
        """Preprocessing, cutting and stop words as one function, unless the user has a part."""
        pattern, accents = self.token_pattern, self.strip_accents
        if (
            self.tokenizer is not None
            or self.preprocessor is not None
            or accents not in (None, "ascii", "unicode")
            or not isinstance(pattern, str)
            or self._later_steps
            or _steps_of(type(self)) != _OUR_STEPS
            or vars(self).keys() & _STEPS
        ):
            return None
        stop_words, form = self.get_stop_words(), None if accents else self._normal_form()
        tokenize = pattern_tokenizer(pattern, bool(self.lowercase), form, accents, stop_words)
        if tokenize and stop_words and _leaves_tokens(tokenize, stop_words):
            super().build_analyzer()  # For its warning about stop words that can never match.
        return tokenize

    def _as_used(self, tokenizer: Any) -> Any:
        if self._leaves_gaps and native_rules(tokenizer, for_windows=True):
            return (
                partial(_tokenize_for_windows, tokenizer)
                if tokenizer.pattern is None
                else tokenizer
            )
        return tokenizer

    def _normal_form(self) -> Form | None:
        """The `normalize` parameter. A subclass of a class without one may use that name."""
        return None

    def _overridden(self) -> set[str]:
        """The names of the text steps that the user has replaced, in a class or on the instance."""
        names = vars(self).keys() & OVERRIDABLE
        names |= self._later_steps
        if (methods := _methods_of(type(self))) != _OUR_METHODS:
            names.update(compress(_METHODS, map(is_not, methods, _OUR_METHODS)))
        return names


_OUR_METHODS, _OUR_STEPS = _methods_of(AnalyzerMixin), _steps_of(AnalyzerMixin)


@lru_cache(maxsize=16)
def _leaves_tokens(tokenize: Tokenize, stop_words: frozenset[str]) -> bool:
    """Whether cutting the stop words gives others. Cutting each alone is most of a small fit."""
    return bool(tokenize("\n".join(word for word in stop_words if isinstance(word, str))))


def _in_turn(first: Callable[[Any], Any], second: Callable[[Any], Any], doc: Document) -> Any:
    return second(first(doc))


def _tokenize_for_windows(tokenizer: NativeTokenizer, text: str) -> list[str]:
    return tokenizer._rules(for_windows=True, quick=True).tokenize(text)


def _analyze_words(
    decode: Preprocessor, tokenize: Tokenize, ngrams: Ngrams, doc: Document
) -> list[str]:
    return ngrams(tokenize(decode(doc)))


def _analyze_tokens(
    decode: Preprocessor, preprocess: Preprocessor, ngrams: Ngrams, doc: Document
) -> list[str]:
    if isinstance(tokens := decode(doc), str):
        raise TypeError("With analyzer='tokens' a document is a list of strings, not one string.")
    return ngrams(clean_tokens(preprocess, tokens))


def _analyze_sentences(
    tokenizer: NativeTokenizer,
    decode: Preprocessor,
    preprocess: Preprocessor,
    ngrams: Ngrams,
    doc: Document,
) -> list[str]:
    sentences = tokenizer._rules(quick=True).sentences(preprocess(decode(doc)))
    return [term for tokens in sentences for term in ngrams(tokens)]
