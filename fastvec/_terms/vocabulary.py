"""A model's terms in column order, and the `vocabulary_` dict that users may read and edit."""

from array import array
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, wraps
from math import isqrt
from operator import index
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from fastvec._terms.counts import TermCounts
from fastvec._terms.edited_lookup import EditedLookup
from fastvec._terms.pruning import OCCURRENCES
from fastvec._terms.spans import Numbering
from fastvec._terms.table import Lookup, TermTable

_MOST_FAVOURED = 1 << 18
_TERMS_AT_ONCE = 1 << 16  # Ctrl-C waits while a dict is filled.
_ANY_TERM = object()
_FEW_TERMS = 256  # So few hardly ever want the same slot.
_FEW_EDITS = 32


def _logged(method: Callable[..., Any], *, names_term: bool = False) -> Any:
    """A dict method that also logs its edit: by the term that it is given, or as of any term."""

    @wraps(method)
    def edit(self: "WatchedDict", /, *args: Any, **kwargs: Any) -> Any:
        try:
            return method(self, *args, **kwargs)
        finally:
            self.edits.append(args[0] if names_term and args else _ANY_TERM)

    return edit


class WatchedDict(dict[str, int]):
    """A dict that logs its edits."""

    def __init__(self, *args: Any, **kwargs: int) -> None:
        super().__init__(*args, **kwargs)
        self.edits: list[Any] = []

    __setitem__ = _logged(dict.__setitem__, names_term=True)
    __delitem__ = _logged(dict.__delitem__, names_term=True)
    pop = _logged(dict.pop, names_term=True)
    setdefault = _logged(dict.setdefault, names_term=True)
    clear = _logged(dict.clear)

    def update(self, *args: Any, **kwargs: int) -> None:
        entries = dict(*args, **kwargs)
        super().update(entries)
        self.edits.extend(entries)

    def __ior__(self, other: Any) -> Self:  # type: ignore[misc, override]
        self.update(other)
        return self

    def popitem(self) -> tuple[str, int]:
        term, column = super().popitem()
        self.edits.append(term)
        return term, column

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (), None, None, iter(self.copy().items())


class Vocabulary:
    """Terms in column order, with their counts if known.

    Their dict costs more than the rest of a fit, so it is built when first asked for.
    """

    _mapping: WatchedDict | None = None

    def __init__(self, terms: TermTable | EditedLookup, counts: TermCounts | None = None) -> None:
        self.counts = counts  # Of these terms, if known.
        self.size = len(terms) if isinstance(terms, TermTable) else terms.size
        self._source = terms
        self._edits_seen = 0

    @classmethod
    def assigned(cls, mapping: Mapping[str, int]) -> "Vocabulary":
        """The vocabulary of a copy of `mapping`. Like any edit, it is checked at its next use."""
        vocabulary = cls(TermTable())
        vocabulary._mapping = WatchedDict(mapping)
        vocabulary._mapping.edits.append(_ANY_TERM)
        return vocabulary

    @property
    def edited(self) -> bool:
        return self._mapping is not None and len(self._mapping.edits) != self._edits_seen

    @cached_property
    def terms(self) -> TermTable:
        return self._source if isinstance(self._source, TermTable) else _as_table(self._source)

    def lookup(self) -> Numbering:
        """The numbering of these terms for the kernels, with the commonest found soonest."""
        if isinstance(self._source, EditedLookup):
            return self._source
        if self.counts is not None and self.size > _FEW_TERMS and not self.terms.is_indexed:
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
            return self.__dict__.setdefault("_mapping", mapping)  # Another thread may be quicker.
        return self._mapping

    def revised(self) -> "Vocabulary":
        """The vocabulary that the edited dict describes. It keeps its counts if nothing changed."""
        mapping = self.mapping()
        edits = mapping.edits[self._edits_seen :]
        if (revised := self._patched(mapping, edits)) is None:
            terms = in_column_order(mapping.copy())
            unchanged = len(terms) == self.size and same_terms(terms, self.terms)
            revised = Vocabulary(self.terms, self.counts) if unchanged else Vocabulary(terms)
        revised._mapping, revised._edits_seen = mapping, self._edits_seen + len(edits)
        return revised

    def _patched(self, mapping: WatchedDict, edits: list[Any]) -> "Vocabulary | None":
        """`revised`, with the same table. None means that the whole dict must be read."""
        if len(edits) > _FEW_EDITS + self.size // 8 or set(map(type, edits)) != {str}:
            return None
        before = (
            source if isinstance(source := self._source, EditedLookup) else EditedLookup(source)
        )
        if (after := before.revised(mapping, list(set(edits)))) is None:
            return None
        if after is before:
            return Vocabulary(source, self.counts)
        # Each edit copies the edits so far, and a new table copies all the terms.
        is_due = len(after.edited) > _FEW_EDITS + 2 * isqrt(after.size)
        return Vocabulary(_as_table(after) if is_due else after)


def _as_table(lookup: EditedLookup) -> TermTable:
    edited, columns = lookup.edited.strings(), lookup.ids()
    joined = lookup.table.copy(len(edited))
    joined.extend(edited)
    (placed,) = np.nonzero(columns < lookup.size)
    ids = np.arange(lookup.size, dtype=np.uint32)
    ids[columns[placed]] = len(lookup.table) + placed
    return joined.select(ids)


def same_terms(first: TermTable, second: TermTable) -> bool:
    """Whether two tables have the same terms in the same order."""
    if first is second or len(first) != len(second):
        return first is second
    (text, lengths), (other_text, other_lengths) = first.pack(), second.pack()
    return text == other_text and np.array_equal(lengths, other_lengths)


def given_terms(vocabulary: Mapping[str, int] | Iterable[str]) -> TermTable:
    """The terms of a `vocabulary` parameter, in column order and ready for lookups."""
    if not isinstance(vocabulary, Mapping | list):
        vocabulary = sorted(vocabulary) if isinstance(vocabulary, set) else list(vocabulary)
    try:
        if not vocabulary:
            raise ValueError("The vocabulary is empty.")
        if isinstance(vocabulary, Mapping):
            table = in_column_order(vocabulary)
        else:
            table = TermTable(vocabulary)
        table.index()
    except ValueError:
        # For an empty vocabulary, a repeated term or a gap, this raises scikit-learn's message.
        CountVectorizer(vocabulary=vocabulary).get_feature_names_out()
        raise
    return table


def in_column_order(mapping: Mapping[str, int]) -> TermTable:
    """The terms of a mapping whose values must be 0 to n - 1."""
    if not mapping:
        raise ValueError("Vocabulary is empty")
    terms, size = TermTable(list(mapping)), len(mapping)
    with suppress(TypeError, OverflowError, IndexError):  # The loop below says what is wrong.
        columns = np.frombuffer(array("q", list(mapping.values())), np.int64)
        order = np.arange(len(columns), dtype=np.uint32)
        if len(columns) == len(terms) and np.array_equal(columns, order):
            return terms
        ids = np.full(len(terms), len(terms), np.uint32)
        ids[columns] = order
        if len(columns) == len(terms) and columns.min() == 0:
            return terms.select(ids)  # It refuses the id that is left in a column with no term.
    unused = set(range(size))
    for term, column in mapping.items():
        if not hasattr(column, "__index__") or index(column) not in unused:
            raise ValueError(
                f"The indices of vocabulary_ must be 0 to {size - 1}, each once, "
                f"but {term!r} has {column!r}."
            )
        unused.remove(index(column))
    raise RuntimeError("The vocabulary was edited while it was read.")
