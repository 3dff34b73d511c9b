"""A `Tokenizer`'s settings, checked and ready to run in Python or to hand to the kernels."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from fastvec._documents.python_steps import PythonSteps
from fastvec._terms.spans import SpanSink
from fastvec._terms.table import TermTable
from fastvec._tokens import unspaced
from fastvec._tokens.analysis import Analysis, Feed, Joining
from fastvec._tokens.character_rules import Rules, character_table_for
from fastvec._tokens.folding import Accents, Folding, Form
from fastvec._tokens.pattern_shapes import recognize
from fastvec._tokens.phrases import Phrases
from fastvec._tokens.re_fallback import Cutter
from fastvec._tokens.stemming import Stemmer
from fastvec._tokens.string_tokenizer import StringTokenizer

Tokenize = Callable[[str], list[str]]


@dataclass(frozen=True, eq=False)
class TokenRules:
    """All of a `Tokenizer`'s steps."""

    cutter: Cutter
    stop_words: frozenset[str]  # Folded as the text is.
    stem: Stemmer | None = None
    phrases: Phrases | None = None
    # Whether the cutter finds words of one character only so that phrases can hold them.
    drops_lone_letters: bool = False

    @cached_property
    def characters(self) -> Rules | None:
        """How the kernels fold and cut, if the scanner can run the pattern."""
        cutter = self.cutter
        if (shape := recognize(cutter.pattern)) is None:
            return None
        return Rules(cutter.fold, shape, cutter.split_unspaced, cutter.boundaries)

    def joining(self, characters: Rules) -> Joining | None:
        """How the kernels join the phrases, among tokens that were cut by `characters`."""
        if self.phrases is None:
            return None
        lone_letters = characters.verbatim if self.drops_lone_letters else None
        return Joining(self.phrases, self.phrases.table, stop_table(self.stop_words), lone_letters)

    def feeder(self, sink: SpanSink) -> Feed:
        """A function that sends a chunk's tokens to `sink`, for a pattern that the scanner runs."""
        assert self.characters is not None
        joining = self.joining(self.characters)
        return Analysis(
            character_table_for(self.characters),
            PythonSteps(None, []),
            joining=joining,
            stop_words=None if joining else stop_table(self.stop_words),
            stem=self.stem,
        ).feeder(sink)

    @cached_property
    def tokenize(self) -> Tokenize:
        """A function from one string to its tokens, which runs in the kernels if it can."""
        # It refers to a copy, as a cycle would keep the stems alive until the next collection.
        rules = replace(self)
        return StringTokenizer(rules.feeder, rules.by_re) if rules.characters else rules.by_re

    def by_re(self, text: str) -> list[str]:
        if self.phrases is None:
            return self._finish(self.cutter.tokens(text))
        return [token for sentence in self.sentences(text) for token in sentence]

    def sentences(self, text: str) -> list[list[str]]:
        """The tokens between each boundary and the next."""
        return list(map(self._finish, self.cutter.sentences(text)))

    def _finish(self, words: list[str]) -> list[str]:
        if self.phrases is not None:
            return self._join(self.phrases, words)
        if stop_words := self.stop_words:
            words = [word for word in words if word not in stop_words]
        return words if self.stem is None else list(map(self.stem.stem_word, words))

    def _join(self, phrases: Phrases, words: list[str]) -> list[str]:
        stems = words if self.stem is None else list(map(self.stem.stem_word, words))
        tokens, position = [], 0
        for length in phrases.lengths(stems):
            word = words[position]
            if length > 1:
                tokens.append("_".join(stems[position : position + length]))
            elif word not in self.stop_words and (len(word) > 1 or self._keeps_lone(word)):
                tokens.append(stems[position])
            position += length
        return tokens

    def _keeps_lone(self, word: str) -> bool:
        return not self.drops_lone_letters or bool(
            self.cutter.split_unspaced and re.match(unspaced.LETTER, word)
        )


class NativeTokenizer:
    """A callable whose work the kernels can do in its place, unless a subclass changes the call."""

    _parameter_constraints: ClassVar[dict[str, Any]]

    def __call__(self, text: str) -> list[str]:
        """Return the tokens of one document."""
        if not isinstance(text, str):
            raise TypeError(f"A Tokenizer takes one string; got a {type(text).__name__}.")
        return self._rules(quick=True).tokenize(text)

    def _rules(self, *, for_windows: bool = False, quick: bool = False) -> TokenRules:
        """The same object for as long as the settings stay the same.

        `for_windows` makes an unset pattern keep words of one character. If `quick`, a long
        collection of words is taken to be unchanged as long as its length is.
        """
        raise NotImplementedError


def native_rules(tokenizer: object, *, for_windows: bool = False) -> TokenRules | None:
    """The rules of a `Tokenizer` that the kernels can stand in for."""
    if (
        isinstance(tokenizer, NativeTokenizer)
        and type(tokenizer).__call__ is NativeTokenizer.__call__
    ):
        return tokenizer._rules(for_windows=for_windows)
    return None


@lru_cache(maxsize=16)
def pattern_tokenizer(
    pattern: str,
    lowercase: bool = False,
    normalize: Form | None = None,
    strip_accents: Accents | None = None,
    stop_words: frozenset[str] | None = None,
) -> Tokenize | None:
    """A vectorizer's own steps from a string to its tokens, if the kernels can run the pattern.

    Pickles of the result call this function, so its name and arguments must last.
    """
    cutter = Cutter(Folding(lowercase, normalize, strip_accents), pattern, False, "")
    rules = TokenRules(cutter, stop_words or frozenset())
    arguments = str(pattern), lowercase, normalize, strip_accents, stop_words
    recipe = pattern_tokenizer, arguments
    return StringTokenizer(rules.feeder, rules.by_re, recipe) if rules.characters else None


@lru_cache(maxsize=8)
def stop_table(words: frozenset[object]) -> TermTable | None:
    return TermTable(word for word in words if isinstance(word, str)) if words else None
