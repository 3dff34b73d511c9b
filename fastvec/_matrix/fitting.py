"""Learns a corpus's terms in one pass, and keeps what is needed to write its matrix."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import NamedTuple

from fastvec._matrix.counting import Counted, Counter, IdChunk, Task, count_tasks
from fastvec._matrix.csr import Matrix
from fastvec._matrix.long_rows import LongRow, Segment, join_segments
from fastvec._matrix.pairing import Pairing, fitness_for_pairs
from fastvec._matrix.rows import RowWriter
from fastvec._matrix.word_ngrams import count_as_text, drain, ngram_rows, read_words
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.ngram_tree import Fitness
from fastvec._terms.pruning import Pruning, choose_columns
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.table import Lookup, TermTable
from fastvec._tokens.analysis import Analysis, Collector
from fastvec._tokens.chunks import only_chunk

Documents = Iterable[object]

# Word n-grams are counted as pairs of ids if they are this short and the text is this long.
_LONGEST_PAIRED = 6
_FEWEST_PAIRED_BYTES = 1 << 18
# Ids take memory for every word, and not only for what is distinct, so only this much text is held
# as ids: less if there is no matrix to write, as memory must then follow the vocabulary.
_MOST_HELD_BYTES = 1 << 27
_MOST_HELD_BYTES_FOR_ROWS = 1 << 30
_MOST_DIRECT_BYTES = 1 << 21  # Above this, threads gain more than a table of their own costs.


class Columns(NamedTuple):
    """The terms that a fit chose."""

    counts: TermCounts  # In the order of the columns.
    pruned: bool  # Whether the documents had other terms too. Never so for fixed terms.


class Uncounted(NamedTuple):
    """A little text, past all of the user's code, to be counted straight into earlier counts."""

    analysis: Analysis
    tasks: deque[Task]

    def rows(self, terms: TermTable, *, add: bool) -> Rows:
        collector = RowCollector(Lookup(terms, add=add))
        feed = self.analysis.feeder(collector)
        for task in self.tasks:
            feed(task)
        return collector.finish()


class _Fit(NamedTuple):
    """The columns, and the rows that wait to be written."""

    columns: Columns
    rows: deque[Rows | LongRow]
    moves: Ids | None  # The column of each id in `rows`; None if that is the id.


def count_all(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Documents,
    fixed: TermTable | None = None,
    collector: type[Collector] = RowCollector,
) -> TermCounts:
    """The counts of every term in no order, or of the `fixed` terms in theirs."""
    return _count_seen(pool, analysis, _tasks(pool, analysis, documents), fixed, collector)


def count_more(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Documents,
    fixed: TermTable | None,
    collector: type[Collector],
) -> TermCounts | Uncounted:
    """`count_all`, unless there is so little text that a table of its own would not pay."""
    if collector is not RowCollector:
        return count_all(pool, analysis, documents, fixed, collector)
    if (chunk := only_chunk(analysis, documents)) is not None:
        return Uncounted(analysis, deque(analysis.tasks(pool, [chunk])))
    with closing(analysis.chunks(documents)) as chunks:
        tasks, taken, cost = iter(analysis.tasks(pool, chunks)), deque[Task](), 0
        for task in tasks:
            taken.append(task)
            cost += task.cost or task.size
            if cost > _MOST_DIRECT_BYTES or task.is_segment:
                return _count_seen(pool, analysis, chain(drain(taken), tasks), fixed, collector)
    return Uncounted(analysis, taken)


def fit_terms(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Documents,
    pruning: Pruning,
    fixed: TermTable | None = None,
    collector: type[Collector] = RowCollector,
) -> Columns:
    """Choose the columns, in memory that follows the vocabulary. `fixed` terms are not pruned."""
    if collector is RowCollector:
        return _fit(pool, analysis, documents, pruning, fixed, keeps_rows=False).columns
    counted = _count(pool, analysis, _tasks(pool, analysis, documents), fixed, collector)
    return _choose(pool, counted, pruning, fixed)[0]


def fit_rows(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Documents,
    pruning: Pruning,
    fixed: TermTable | None = None,
) -> tuple[Columns, Callable[[RowWriter], Matrix]]:
    """`fit_terms`, and a function to call once, while `pool` is open, for the documents' matrix."""
    columns, rows, moves = _fit(pool, analysis, documents, pruning, fixed, keeps_rows=True)
    return columns, lambda writer: writer.write(pool, rows, moves, drops=columns.pruned)


def fit_ids(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Documents,
    pruning: Pruning,
    fixed: TermTable | None,
    keep: Callable[[Ids], object],
) -> tuple[Columns, Ids | None]:
    """`fit_terms`, with each chunk's stream of ids given to `keep`. Documents are not counted.

    Also gives the column of each id, or None if that is the id.
    """
    counter, tasks = Counter(pool, fixed), _tasks(pool, analysis, documents)
    for ids in _collect_ids(pool, analysis, tasks, counter, keeps_ids=True):
        keep(ids)
    return _choose(pool, counter.finish(), pruning, fixed)


def _tasks(pool: ThreadPool, analysis: Analysis, documents: Documents) -> Iterator[Task]:
    return iter(analysis.tasks(pool, analysis.chunks(documents)))


def _collect_ids(
    pool: ThreadPool,
    analysis: Analysis,
    tasks: Iterator[Task],
    counter: Counter,
    *,
    keeps_ids: bool,
) -> Iterator[Ids]:
    pipelines = PerThread(
        lambda: analysis.pipeline(IdCollector(counter.tally(), counter.tally(), keeps_ids))
    )
    return pool.map(lambda task: pipelines.get()(task), tasks)


def _count(
    pool: ThreadPool,
    analysis: Analysis,
    tasks: Iterator[Task],
    fixed: TermTable | None,
    collector: type[Collector],
) -> Counted:
    counter = Counter(pool, fixed)
    if collector is IdCollector:
        deque(_collect_ids(pool, analysis, tasks, counter, keeps_ids=False), 0)
    else:
        results = count_tasks(pool, analysis.feeder, tasks, counter.tally, keeps_rows=False)
        deque(join_segments(pool, results, counter.tally), 0)
    return counter.finish()


def _count_seen(
    pool: ThreadPool,
    analysis: Analysis,
    tasks: Iterator[Task],
    fixed: TermTable | None,
    collector: type[Collector],
) -> TermCounts:
    counts = _count(pool, analysis, tasks, fixed, collector).counts
    if fixed is None:
        counts.drop_unseen()
    return counts


def _choose(
    pool: ThreadPool, counted: Counted, pruning: Pruning, fixed: TermTable | None
) -> tuple[Columns, Ids | None]:
    if fixed is not None:
        return Columns(counted.counts, pruned=False), None
    chosen, moves = choose_columns(pool, counted.counts, pruning)
    return Columns(chosen, pruned=len(chosen.terms) < counted.distinct), moves


def _fit(
    pool: ThreadPool,
    analysis: Analysis,
    documents: Documents,
    pruning: Pruning,
    fixed: TermTable | None,
    *,
    keeps_rows: bool,
) -> _Fit:
    """Count word n-grams as pairs of ids where the text allows it, and all else as text."""
    counter, longest = Counter(pool, fixed), analysis.ngram_range[1]
    results: Iterable[Rows | Segment] = ()
    pairs = fixed is None and analysis.unit == "word" and 1 < longest <= _LONGEST_PAIRED
    with closing(analysis.chunks(documents)) as chunks:
        tasks = iter(analysis.tasks(pool, chunks))
        if pairs:
            waiting = deque(_take(tasks, _FEWEST_PAIRED_BYTES))
            pairs = sum(task.size for task in waiting) >= _FEWEST_PAIRED_BYTES
            tasks = chain(drain(waiting), tasks)
        if pairs:
            held = _take(tasks, _MOST_HELD_BYTES_FOR_ROWS if keeps_rows else _MOST_HELD_BYTES)
            words, ids = read_words(pool, analysis, held)
            waiting = deque(islice(tasks, 1))
            fitness = Fitness.UNFIT if waiting else fitness_for_pairs(pool, words, ids)
            if fitness != Fitness.UNFIT:
                return _fit_pairs(pool, words, fitness, ids, analysis, pruning, keeps_rows)
            results = count_as_text(pool, words, ids, analysis, counter, keeps_rows)
            tasks = chain(drain(waiting), tasks)
        rest = count_tasks(pool, analysis.feeder, tasks, counter.tally, keeps_rows=keeps_rows)
        joined = join_segments(pool, chain(results, rest), counter.tally)
        rows = deque(joined, maxlen=None if keeps_rows else 0)
    columns, moves = _choose(pool, counter.finish(), pruning, fixed)
    return _Fit(columns, rows, moves)


def _take(tasks: Iterator[Task], size: int) -> Iterator[Task]:
    """The next tasks, until they reach `size` together."""
    for task in tasks:
        yield task
        if (size := size - task.size) <= 0:
            return


def _fit_pairs(
    pool: ThreadPool,
    words: TermCounts,
    fitness: Fitness,
    chunks: deque[IdChunk],
    analysis: Analysis,
    pruning: Pruning,
    keeps_rows: bool,
) -> _Fit:
    pairing = Pairing(pool, words, chunks, analysis.ngram_range, pruning, keeps_streams=keeps_rows)
    if not keeps_rows:
        chunks.clear()
    counts, columns, pruned = pairing.choose_columns(ordered=fitness == Fitness.FIT)
    del pairing
    rows = deque(ngram_rows(pool, chunks, analysis.ngram_range[0], columns))
    return _Fit(Columns(counts, pruned), rows, None)
