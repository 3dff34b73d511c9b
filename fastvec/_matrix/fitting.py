"""Learns a corpus's terms in one pass, and keeps what is needed to write its matrix."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from fastvec._matrix.counting import IdSource, count_terms
from fastvec._matrix.csr import Matrix
from fastvec._matrix.rows import RowWriter
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pruning import Pruning, choose_columns
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.table import TermTable
from fastvec._tokens.analysis import Analysis, Collector


class Columns(NamedTuple):
    """The terms that a fit chose."""

    counts: TermCounts  # In the order of the columns.
    pruned: bool  # Whether the documents had other terms too. Never so for fixed terms.


def count_all(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Iterable[object],
    fixed: TermTable | None = None,
    collector: type[Collector] = RowCollector,
) -> TermCounts:
    """The counts of every term in no order, or of the `fixed` terms in theirs."""
    return count_terms(pool, analysis, documents, collector, fixed)[0]


def fit_terms(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Iterable[object],
    pruning: Pruning,
    fixed: TermTable | None = None,
    collector: type[Collector] = RowCollector,
) -> Columns:
    """Choose the columns, in memory that follows the vocabulary. `fixed` terms are not pruned."""
    return _choose(pool, count_all(pool, analysis, documents, fixed, collector), [], pruning, fixed)


def fit_rows(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Iterable[object],
    pruning: Pruning,
    fixed: TermTable | None = None,
) -> tuple[Columns, Callable[[RowWriter], Matrix]]:
    """`fit_terms`, and a function to call once, while `pool` is open, for the documents' matrix."""
    kept: deque[tuple[IdSource, Rows]] = deque()
    counts, sources = count_terms(
        pool, analysis, documents, RowCollector, fixed, lambda *rows: kept.append(rows)
    )
    columns = _choose(pool, counts, sources, pruning, fixed)

    def write(writer: RowWriter) -> Matrix:
        chunks = deque((rows, source.columns) for source, rows in kept)
        kept.clear()
        return writer.write(pool, chunks, drops=columns.pruned)

    return columns, write


def fit_ids(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Iterable[object],
    pruning: Pruning,
    fixed: TermTable | None,
    keep: Callable[[IdSource, Ids], object],
) -> Columns:
    """`fit_terms`, with each chunk's stream of ids given to `keep`. Documents are not counted."""
    counts, sources = count_terms(pool, analysis, documents, IdCollector, fixed, keep)
    return _choose(pool, counts, sources, pruning, fixed)


def _choose(
    pool: ThreadPool,
    counts: TermCounts,
    sources: list[IdSource],
    pruning: Pruning,
    fixed: TermTable | None,
) -> Columns:
    if fixed is not None:
        return Columns(counts, pruned=False)
    chosen, columns = choose_columns(pool, counts, pruning)
    for source in sources:
        source.renumber(pool, columns)
    return Columns(chosen, pruned=len(chosen.terms) < len(counts.terms))
