"""A `Tokenizer`'s settings, checked and ready to run in Python or to hand to the kernels."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

from fastvec._runtime.extras import import_extra
from fastvec._tokens.folding import Folding
from fastvec._tokens.patterns import ASCII_SPELLINGS, lean_spelling
from fastvec._tokens.unspaced import cut_unspaced

_REMEMBERED_STEMS = 1 << 20


@dataclass(frozen=True, eq=False)
class TokenRules:
    fold: Folding
    pattern: re.Pattern[str]
    split_unspaced: bool
    stop_words: frozenset[str]  # Folded as the text is.
    stem: Callable[[list[str]], list[str]] | None

    def cut(self, text: str) -> list[str]:
        text = self.fold(text)
        if text.isascii():
            return self._find_in_ascii(text)
        return cut_unspaced(text, self._find) if self.split_unspaced else self._find(text)

    def tokenize(self, text: str) -> list[str]:
        tokens = self.cut(text)
        if self.stop_words:
            tokens = [token for token in tokens if token not in self.stop_words]
        return tokens if self.stem is None else list(map(self._stem_word, tokens))

    @cached_property
    def _find(self) -> Callable[[str], list[str]]:
        return re.compile(lean_spelling(self.pattern.pattern)).findall

    @cached_property
    def _find_in_ascii(self) -> Callable[[str], list[str]]:
        spelling = ASCII_SPELLINGS.get(self.pattern.pattern)
        return re.compile(spelling).findall if spelling else self._find

    @cached_property
    def _stem_word(self) -> Callable[[str], str]:
        stem: Any = self.stem
        return lru_cache(_REMEMBERED_STEMS)(lambda word: stem([word])[0])


class NativeTokenizer:
    """A callable whose work the kernels can do in its place, unless a subclass changes the call."""

    _parameter_constraints: ClassVar[dict[str, Any]]

    def __call__(self, text: str) -> list[str]:
        """Return the tokens of one document."""
        if not isinstance(text, str):
            raise TypeError(f"A Tokenizer takes one string; got a {type(text).__name__}.")
        return self._rules().tokenize(text)

    def _rules(self) -> TokenRules:
        """The same object for as long as the settings stay the same."""
        raise NotImplementedError


def native_rules(tokenizer: Any) -> TokenRules | None:
    if isinstance(tokenizer, NativeTokenizer):
        return tokenizer._rules() if type(tokenizer).__call__ is NativeTokenizer.__call__ else None
    return None


def word_stemmer(stemmer: str | Callable[[str], str]) -> Callable[[list[str]], list[str]]:
    """A function from words to their stems."""
    if isinstance(stemmer, str):
        snowball = import_extra("Stemmer", extra="stem", purpose=f"stemmer={stemmer!r}")
        try:
            # Its cache is off, because it sees each word only once.
            return snowball.Stemmer(stemmer, 0).stemWords
        except KeyError:
            languages = ", ".join(snowball.algorithms())
            raise ValueError(f"No stemmer for {stemmer!r}. There are: {languages}.") from None

    def stem_one(word: str) -> str:
        if not isinstance(stem := stemmer(word), str):
            raise TypeError(f"Terms are strings, but the stemmer gave {stem!r} for {word!r}.")
        return stem

    return lambda words: [stem_one(word) for word in words]
