"""A model's terms in column order, and the `vocabulary_` dict that users may read and edit."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from operator import index
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import OCCURRENCES
from fastvec._terms.table import Lookup, TermTable

_MOST_FAVOURED = 1 << 18

_TERMS_AT_ONCE = 1 << 16  # Ctrl-C waits while a dict is filled.


def _noted(method: Callable[..., Any]) -> Any:
    @wraps(method)
    def edit(self: "WatchedDict", /, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        finally:
            self.edits += 1

    return edit


class WatchedDict(dict[str, int]):
    """A dict that counts its edits."""

    edits = 0

    __setitem__ = _noted(dict.__setitem__)
    __delitem__ = _noted(dict.__delitem__)
    __ior__ = _noted(dict.__ior__)
    clear = _noted(dict.clear)
    pop = _noted(dict.pop)
    popitem = _noted(dict.popitem)
    setdefault = _noted(dict.setdefault)
    update = _noted(dict.update)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.copy().items())


class Vocabulary:
    """The dict costs more than the rest of a fit, so it is built when first asked for."""

    def __init__(self, terms: TermTable, counts: TermCounts | None = None) -> None:
        self.terms = terms
        self.counts = counts  # Of these terms, if known.
        self._mapping: WatchedDict | None = None
        self._edits_seen = 0

    @classmethod
    def assigned(cls, mapping: Mapping[str, int]) -> "Vocabulary":
        """Like any edit, an assignment is checked when it is next used."""
        vocabulary = cls(TermTable())
        vocabulary._mapping, vocabulary._edits_seen = WatchedDict(mapping), -1
        return vocabulary

    @property
    def edited(self) -> bool:
        return self._mapping is not None and self._mapping.edits != self._edits_seen

    def lookup(self) -> Lookup:
        """In a sorted table, a rare term is as likely as "the" to have taken the first slot."""
        if self.counts is not None and not self.terms.is_indexed:
            occurrences = self.counts.view()[:, OCCURRENCES]
            common = np.flatnonzero(occurrences > max(self.counts.length // _MOST_FAVOURED, 1))
            self.terms.index(favoured=common[occurrences[common].argsort()].astype(np.uint32))
        return Lookup(self.terms, add=False)

    def is_mapping(self, mapping: object) -> bool:
        return mapping is self._mapping

    def mapping(self) -> WatchedDict:
        if self._mapping is None:
            mapping, terms = WatchedDict(), self.terms.strings()
            for start in range(0, len(terms), _TERMS_AT_ONCE):
                stop = start + _TERMS_AT_ONCE
                dict.update(mapping, zip(terms[start:stop], range(start, stop), strict=False))
            self._mapping = self._mapping or mapping  # Another thread may have been quicker.
        return self._mapping

    def revised(self) -> "Vocabulary":
        """The vocabulary that the edited dict describes. It keeps its counts if nothing changed."""
        mapping = self.mapping()
        edits, terms = mapping.edits, in_column_order(mapping.copy())
        unchanged = len(terms) == len(self.terms) and terms == self.terms.strings()
        revised = Vocabulary(self.terms, self.counts) if unchanged else Vocabulary(TermTable(terms))
        revised._mapping, revised._edits_seen = mapping, edits
        return revised


def given_terms(vocabulary: Mapping[str, int] | Iterable[str]) -> TermTable:
    """The terms of a `vocabulary` parameter, in column order and ready for lookups."""
    if not isinstance(vocabulary, Mapping | list):
        vocabulary = sorted(vocabulary) if isinstance(vocabulary, set) else list(vocabulary)
    try:
        if not vocabulary:
            raise ValueError("The vocabulary is empty.")
        terms = in_column_order(vocabulary) if isinstance(vocabulary, Mapping) else vocabulary
        table = TermTable(terms)
        table.index()
    except ValueError:
        # For an empty vocabulary, a repeated term or a gap, this raises scikit-learn's message.
        CountVectorizer(vocabulary=vocabulary).get_feature_names_out()
        raise
    return table


def in_column_order(mapping: Mapping[str, int]) -> list[str]:
    if not mapping:
        raise ValueError("Vocabulary is empty")
    unset: Any = object()
    terms = [unset] * len(mapping)
    for term, given in mapping.items():
        column = index(given) if hasattr(given, "__index__") else -1
        if not 0 <= column < len(terms) or terms[column] is not unset:
            raise ValueError(
                f"The indices of vocabulary_ must be 0 to {len(terms) - 1}, each once, "
                f"but {term!r} has {given!r}."
            )
        terms[column] = term
    return terms
