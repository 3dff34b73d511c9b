"""A `Tokenizer`'s settings, checked and ready to run in Python or to hand to the kernels."""

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from fastvec._tokens import unspaced
from fastvec._tokens.phrases import Phrases
from fastvec._tokens.re_fallback import Cutter
from fastvec._tokens.stemming import Stemmer


@dataclass(frozen=True, eq=False)
class TokenRules:
    """All of a `Tokenizer`'s steps."""

    cutter: Cutter
    stop_words: frozenset[str]  # Folded as the text is.
    stem: Stemmer | None
    phrases: Phrases | None
    # Whether the cutter finds words of one character only so that phrases can hold them.
    drops_lone_letters: bool

    def tokenize(self, text: str) -> list[str]:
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
