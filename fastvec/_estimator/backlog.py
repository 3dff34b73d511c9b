"""Saves up small `partial_fit` calls, which alone would use one thread and a cold term table."""

from dataclasses import dataclass, field
from typing import Any

from fastvec._documents.containers import count_documents, iter_documents
from fastvec._tokens.analysis import Analysis, Collector

_MOST_SAVED = 1 << 24  # Characters, with _STRING_COST more for each document.
_STRING_COST = 64
_MOST_DOCUMENTS_PER_CALL = 1 << 14


def deferrable(analysis: Analysis, documents: Any) -> list[str] | None:
    """The documents of a small call, if they cannot change and counting them cannot fail."""
    in_memory = type(documents) in (list, tuple) or hasattr(documents, "__array__")
    if not (in_memory and analysis.takes_str and analysis.stem is None):
        return None
    if not 0 < (count_documents(documents) or 0) <= _MOST_DOCUMENTS_PER_CALL:
        return None
    texts = documents.copy() if type(documents) is list else list(iter_documents(documents))
    return texts if set(map(type, texts)) == {str} and _size(texts) < _MOST_SAVED // 2 else None


@dataclass
class Backlog:
    analysis: Analysis
    collector: type[Collector]
    first: int  # The number of documents that were counted before these.
    texts: list[str] = field(default_factory=list)
    size: int = 0

    def takes_more(self, analysis: Analysis, counted: int) -> bool:
        return analysis is self.analysis and counted == self.first and self.size < _MOST_SAVED

    def extend(self, texts: list[str]) -> None:
        self.size += _size(texts)
        self.texts.extend(texts)


def _size(texts: list[str]) -> int:
    return sum(map(len, texts)) + _STRING_COST * len(texts)
