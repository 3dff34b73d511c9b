"""Chooses the terms that become columns, and puts them in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.term_sort import TermSort

DOCUMENTS, OCCURRENCES = 0, 1  # The columns of an array of frequencies.
Frequencies = NDArray[np.integer]

_DROPPED = np.iinfo(np.uint32).max
_UNLIMITED = np.iinfo(np.int64).max
_TERMS_PER_SLICE = 1 << 12
_MOST_SLICES = 64
_TERMS_PER_BUCKET = 1 << 11
_SORTED_PER_TASK = 1 << 12
_SMALL_TOTALS = 1 << 10


class Limits(NamedTuple):
    """The frequencies that a term may have."""

    fewest_documents: int = 0
    most_documents: int = _UNLIMITED
    fewest_occurrences: int = 0

    def admit(self, frequencies: Frequencies) -> NDArray[np.bool_]:
        documents, occurrences = frequencies[:, DOCUMENTS], frequencies[:, OCCURRENCES]
        admitted = occurrences >= self.fewest_occurrences
        if self.fewest_documents:
            admitted &= documents >= self.fewest_documents
        if self.most_documents != _UNLIMITED:
            admitted &= documents <= self.most_documents
        return admitted


@dataclass(frozen=True)
class Pruning:
    """The parameters that decide which terms are kept."""

    min_df: float | None = None  # An int is a count, and a float a share.
    max_df: float | None = None
    min_count: int = 1
    max_features: int | None = None
    ranked_by: int = OCCURRENCES

    def limits(self, documents: int) -> Limits:
        """What all but `max_features` come to for this many documents."""
        fewest = 0 if self.min_df is None else _as_count(self.min_df, documents)
        most = documents if self.max_df is None else _as_count(self.max_df, documents)
        if most < fewest:
            raise ValueError("max_df corresponds to < documents than min_df")
        return Limits(
            min(ceil(fewest), _UNLIMITED),
            floor(most) if most < documents else _UNLIMITED,
            min(max(int(self.min_count), 1), _UNLIMITED),
        )

    def within_limits(self, frequencies: Frequencies, documents: int) -> Ids:
        """The ids of the terms that are neither too rare nor too common."""
        return np.flatnonzero(self.limits(documents).admit(frequencies)).astype(np.uint32)

    def tighten(self, pool: ThreadPool, limits: Limits, slices: Sequence[Frequencies]) -> Limits:
        """`limits`, raised to admit only the best `max_features` of these terms, and their ties."""
        if self.max_features is None or self.max_features >= sum(map(len, slices)):
            return limits

        def summarize(frequencies: Frequencies) -> tuple[NDArray[np.intp], Frequencies]:
            totals = frequencies[:, self.ranked_by] * limits.admit(frequencies)
            tally = np.bincount(np.minimum(totals, _SMALL_TOTALS), minlength=_SMALL_TOTALS + 1)
            return tally, totals[totals >= _SMALL_TOTALS]

        tallies, large = zip(*pool.map(summarize, slices), strict=True)
        reaching = np.sum(tallies, axis=0)[::-1].cumsum()[
            ::-1
        ]  # The terms with each total or more.
        cut = int(np.count_nonzero(reaching >= self.max_features)) - 1
        if cut == _SMALL_TOTALS:
            cut = int(np.sort(np.concatenate(large))[-int(self.max_features)])
        if self.ranked_by == DOCUMENTS:
            return limits._replace(fewest_documents=max(cut, limits.fewest_documents))
        return limits._replace(fewest_occurrences=max(cut, limits.fewest_occurrences))

    def refuse_empty(self) -> ValueError:
        advice = "min_count" if self.min_df is None else "min_df or a higher max_df"
        return ValueError(f"After pruning, no terms remain. Try a lower {advice}.")


def choose_columns(
    pool: ThreadPool, counts: TermCounts, pruning: Pruning
) -> tuple[TermCounts, Ids]:
    """The counts of the kept terms in order, and each id's column or else MISSING."""
    if not len(counts.terms):
        raise ValueError("empty vocabulary; perhaps the documents only contain stop words")
    limits, limit = pruning.limits(counts.documents), pruning.max_features
    if limit is not None:
        limits = pruning.tighten(pool, limits, frequency_slices(counts))
    ordered, columns = sort_terms(pool, counts, limits)
    if not len(ordered.terms):
        raise pruning.refuse_empty()
    if limit is None or limit >= len(ordered.terms):
        return ordered, columns

    # The terms too many are among those that tie for last, and the later ones give way.
    totals = ordered.view()[:, pruning.ranked_by]
    wins = np.ones(len(totals), bool)
    wins[np.flatnonzero(totals == totals.min())[int(limit) - len(totals) :]] = False
    winners = np.flatnonzero(wins).astype(np.uint32)
    moves = np.full(len(totals) + 1, _DROPPED, np.uint32)
    moves[winners] = np.arange(len(winners))

    def move(ids: slice) -> None:
        columns[ids] = moves.take(columns[ids], mode="clip")

    pool.run(move, _slices(len(columns)))
    return ordered.select(winners), columns


def sort_terms(
    pool: ThreadPool,
    counts: TermCounts,
    limits: Limits = Limits(),  # noqa: B008
) -> tuple[TermCounts, Ids]:
    """The counts within `limits` in the order of their terms, and each id's place there."""
    size = len(counts.terms)
    slices = range(max(min(size // _TERMS_PER_SLICE, pool.size), 1))
    sort = TermSort(counts, limits, len(slices), 1 << (size // _TERMS_PER_BUCKET).bit_length())
    if len(slices) == 1:  # Tasks would cost more than the work.
        sort.classify(0)
        buckets = len(sort.allocate()) - 1
        sort.scatter(0)
        sort.finish(0, buckets)
        return sort.result, sort.places
    pool.run(sort.classify, slices)
    starts = sort.allocate()
    pool.run(sort.scatter, slices)
    tasks = row_slices(starts, max(_SORTED_PER_TASK, int(starts[-1]) // (4 * pool.size)))
    pool.run(lambda buckets: sort.finish(buckets.start, buckets.stop), tasks)
    return sort.result, sort.places


def frequency_slices(counts: TermCounts, first: int = 0) -> list[Frequencies]:
    """The frequencies from this id on, cut into tasks."""
    frequencies = counts.view()[first:]
    return [frequencies[ids] for ids in _slices(len(frequencies))]


def _slices(size: int) -> list[slice]:
    return even_slices(size, max(_TERMS_PER_SLICE, size // _MOST_SLICES))


def _as_count(limit: float, documents: int) -> float:
    return limit if isinstance(limit, Integral) else limit * documents
