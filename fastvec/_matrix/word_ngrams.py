"""Learns word n-grams from the ids of the words, with no text made for those that are pruned."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fastvec._matrix.counting import Counter, Task
from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_readers import count_ngrams, feed_ngrams, feed_words
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pairs import Pairs, can_pair
from fastvec._terms.pruning import Limits, Pruning, frequency_slices
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.spans import Numbering
from fastvec._tokens.analysis import Analysis
from fastvec._tokens.ngrams import WordNgrams

Item = TypeVar("Item")

_MOST_WORDS = 2**32 - 2
_WORDS_PER_TASK = 1 << 15
_MOST_TASKS = 64
_TERMS_PER_TASK = 1 << 18


@dataclass
class IdChunk:
    """A chunk's documents as ids."""

    first: int  # The position of its first document.
    streams: list[Ids]  # Of its words, and then of its bigrams and so on.
    ngrams: int  # How many terms it has.


def drain(items: deque[Item]) -> Iterator[Item]:
    """The items that there are now, each removed as it is given, so that it can be freed."""
    return (items.popleft() for _ in range(len(items)))


def read_words(
    pool: ThreadPool, analysis: Analysis, tasks: Iterable[Task]
) -> tuple[TermCounts, deque[IdChunk]]:
    """The words' occurrences, and each task's words as ids."""
    counter, words = Counter(pool), replace(analysis, ngram_range=(1, 1))
    pipelines = PerThread(lambda: words.pipeline(IdCollector(counter.tally(), counter.tally())))

    def read(task: Task) -> IdChunk:
        ids = pipelines.get()(task)
        return IdChunk(task.first, [ids], count_ngrams(ids, *analysis.ngram_range))

    chunks = deque(pool.map(read, tasks))
    return counter.finish().counts, chunks


def count_as_text(
    pool: ThreadPool,
    words: TermCounts,
    chunks: deque[IdChunk],
    analysis: Analysis,
    counter: Counter,
    keeps_rows: bool,
) -> Iterator[Rows]:
    """Count the n-grams by their text after all, without running the user's code again."""

    def count(chunk: IdChunk) -> Rows:
        collector = collectors.get()
        sink = WordNgrams(*analysis.ngram_range, collector)
        feed_words(sink, chunk.first, chunk.streams[0], words.terms)
        return collector.finish()

    collectors = PerThread(lambda: RowCollector(counter.tally(), counter.tally(), keeps_rows))
    return pool.map(count, drain(chunks))


def suits_pairs(pool: ThreadPool, words: TermCounts) -> bool:
    """Whether `add_ngrams` can take these words."""
    slices = even_slices(len(words.terms), _TERMS_PER_TASK)
    return words.length <= _MOST_WORDS and all(
        [*pool.map(lambda ids: can_pair(words.terms, ids.start, ids.stop), slices)]
    )


def add_ngrams(
    pool: ThreadPool,
    counts: TermCounts,
    chunks: deque[IdChunk],
    ngram_range: tuple[int, int],
    pruning: Pruning,
    *,
    keeps_streams: bool,
) -> None:
    """Turn the words' `counts` into those of the n-grams, less some that `pruning` would drop."""
    shortest, longest = ngram_range
    limits = pruning.limits(counts.documents)
    size = max(_WORDS_PER_TASK, counts.length // _MOST_TASKS)
    streams = [chunk.streams for chunk in chunks]
    edges = np.cumsum([0, *(len(words) for words, *_ in streams)])
    slices = [streams[some] for some in row_slices(edges, size)]
    firsts = [0]  # The first id of the words, of the bigrams and so on.

    def add_level(n: int, limits: Limits) -> Limits:
        pairs = Pairs(counts, firsts[-1], n, limits, len(slices))
        firsts.append(len(counts.terms))
        pool.run(lambda task: pairs.classify(*task), enumerate(slices))
        tasks = row_slices(pairs.allocate(), size)
        pool.run(lambda task: pairs.scatter(*task), enumerate(slices))
        found = list(pool.map(lambda buckets: pairs.count(buckets.start, buckets.stop), tasks))
        if n >= shortest and pruning.max_features is not None:
            rivals = frequency_slices(counts, firsts[shortest - 1])
            limits = pruning.tighten(pool, limits, [*rivals, *found])
        sizes = np.array(list(pool.map(lambda some: pairs.measure(some, limits), found)))
        starts = sizes.cumsum(axis=0) - sizes + pairs.reserve(*sizes.sum(axis=0))
        pool.run(
            lambda i: pairs.write(tasks[i].start, tasks[i].stop, found[i], limits, *starts[i]),
            range(len(tasks)),
        )
        found.clear()
        if keeps_streams or n < longest:
            pool.run(lambda task: pairs.gather(*task), enumerate(slices))
        return limits

    for n in range(2, longest + 1):
        limits = add_level(n, limits)
    counts.view()[: firsts[shortest - 1]] = 0  # The shorter n-grams are no terms.


def ngram_rows(
    pool: ThreadPool, chunks: deque[IdChunk], shortest: int, columns: Ids
) -> Iterator[Rows]:
    """Each chunk's rows. It empties `chunks` as it goes, to free them."""

    def count(chunk: IdChunk) -> Rows:
        collector = collectors.get()
        feed_ngrams(collector, chunk.first, chunk.streams, shortest, columns)
        return collector.finish()

    collectors = PerThread(lambda: RowCollector(Numbering()))
    return pool.map(count, drain(chunks))
