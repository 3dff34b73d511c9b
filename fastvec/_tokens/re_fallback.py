"""Cuts text into tokens with `re`, as the scanner does for the patterns that it knows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from fastvec._tokens.folding import Folding
from fastvec._tokens.patterns import token_finder
from fastvec._tokens.unspaced import cut_unspaced


class Marker(Enum):
    """What may stand among tokens on their way to the kernels."""

    BOUNDARY = 0


@dataclass(frozen=True)
class Cutter:
    """The steps of a `Tokenizer` that read text."""

    fold: Folding
    pattern: str
    split_unspaced: bool
    boundaries: str  # Folded as the text is.

    def tokens(self, text: str) -> list[str]:
        if not self.boundaries:
            return self._cut(self.fold(text))
        return [token for sentence in self.sentences(text) for token in sentence]

    def sentences(self, text: str) -> list[list[str]]:
        """The tokens between each boundary and the next."""
        text = self.fold(text)
        return list(map(self._cut, self._split(text))) if self.boundaries else [self._cut(text)]

    def marked_tokens(self, text: str) -> list[str | Marker]:
        marked: list[str | Marker] = []
        for sentence in self.sentences(text):
            marked += sentence
            marked.append(Marker.BOUNDARY)
        return marked[:-1]

    def _cut(self, text: str) -> list[str]:
        if self.split_unspaced and not text.isascii():
            return cut_unspaced(text, self._find)
        return self._find(text)

    @cached_property
    def _find(self) -> Callable[[str], list[str]]:
        return token_finder(self.pattern)

    @cached_property
    def _split(self) -> Callable[[str], list[str]]:
        return re.compile(f"[{re.escape(self.boundaries)}]").split
