"""Learns word n-grams from the ids of the words, with no text made for those that are pruned."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from fastvec._matrix.counting import Counter, IdChunk, Task, count_tasks
from fastvec._matrix.long_rows import LongRow, Segment, join_segments
from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_readers import count_ngrams, feed_ngrams, feed_words, find_overlap
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pairs import Pairs, can_pair
from fastvec._terms.pruning import OCCURRENCES, Limits, Pruning, frequency_slices
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.segment_sums import SegmentCollector
from fastvec._terms.spans import Numbering, SpanSink
from fastvec._tokens.analysis import Analysis, Feed
from fastvec._tokens.ngrams import WordNgrams

Item = TypeVar("Item")

_MOST_WORDS = 2**32 - 2
_WORDS_PER_TASK = 1 << 15
_MOST_TASKS = 64
_TERMS_PER_TASK = 1 << 18


def drain(items: deque[Item]) -> Iterator[Item]:
    """The items that there are now, each removed as it is given, so that it can be freed."""
    return (items.popleft() for _ in range(len(items)))


def read_words(
    pool: ThreadPool, analysis: Analysis, tasks: Iterable[Task]
) -> tuple[TermCounts, deque[IdChunk]]:
    """The words' occurrences, and each task's words as ids."""
    counter, words = Counter(pool), replace(analysis, ngram_range=(1, 1))

    def pipeline() -> tuple[IdCollector, Feed]:
        collector = IdCollector(counter.tally(), counter.tally())
        return collector, words.feeder(collector)

    def read(task: Task) -> IdChunk:
        collector, feed = pipelines.get()
        feed(task)
        ids = stream = collector.finish()
        ngrams, overlap = count_ngrams(ids, *analysis.ngram_range), 0
        if task.is_segment and task.documents == 2:
            overlap, shared = find_overlap(ids)
            ngrams -= 2 * count_ngrams(ids[:overlap], *analysis.ngram_range)
            stream = ids[shared:]
        streams = [stream[:-1] if task.continues else stream]
        return IdChunk(
            task.first,
            task.documents,
            task.is_segment,
            task.continues,
            ids,
            overlap,
            ngrams,
            streams,
        )

    pipelines = PerThread(pipeline)
    chunks = deque(pool.map(read, tasks))
    counts = counter.finish().counts
    if overlaps := [chunk.words[: chunk.overlap] for chunk in chunks if chunk.overlap]:
        repeated = np.concatenate(overlaps)
        np.subtract.at(counts.view()[:, OCCURRENCES], repeated[repeated < len(counts.terms)], 2)
        counts.documents -= 2 * len(overlaps)
    return counts, chunks


def count_as_text(
    pool: ThreadPool,
    words: TermCounts,
    chunks: deque[IdChunk],
    analysis: Analysis,
    counter: Counter,
    keeps_rows: bool,
) -> Iterator[Rows | Segment]:
    """Count the n-grams by their text after all, without running the user's code again."""

    def feeder(collector: SpanSink) -> Feed:
        sink = WordNgrams(*analysis.ngram_range, collector)
        return lambda chunk: feed_words(sink, chunk.first, chunk.words, words.terms)

    return count_tasks(pool, feeder, drain(chunks), counter.tally, keeps_rows=keeps_rows)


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
    slices, openings = _slices(list(chunks), size)
    firsts = [0]  # The first id of the words, of the bigrams and so on.

    def add_level(n: int, limits: Limits) -> Limits:
        pairs = Pairs(counts, firsts[-1], n, limits, len(slices))
        firsts.append(len(counts.terms))
        pool.run(lambda task: pairs.classify(*task), enumerate(slices))
        tasks = row_slices(pairs.allocate(), size)
        pool.run(lambda i: pairs.scatter(i, slices[i], openings[i]), range(len(slices)))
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
            for before, chunk in pairwise(chunks):
                if chunk.overlap:
                    chunk.streams[-1][0] = before.streams[-1][-1]
        return limits

    for n in range(2, longest + 1):
        limits = add_level(n, limits)
    counts.view()[: firsts[shortest - 1]] = 0  # The shorter n-grams are no terms.


def _slices(chunks: list[IdChunk], size: int) -> tuple[list[list[IdChunk]], list[int]]:
    """Runs of chunks with about `size` words, and the run in which each one's first document began.

    A document in segments begins a run.
    """
    slices: list[list[IdChunk]] = []
    openings: list[int] = []
    held = size
    for chunk in chunks:
        if held >= size or (chunk.is_segment and not chunk.overlap):
            openings.append(openings[-1] if chunk.overlap else len(slices))
            slices.append([])
            held = 0
        slices[-1].append(chunk)
        held += len(chunk.words)
    return slices, openings


def ngram_rows(
    pool: ThreadPool, chunks: deque[IdChunk], shortest: int, columns: Ids
) -> Iterator[Rows | LongRow]:
    """Each chunk's rows. It empties `chunks` as it goes, to free them."""

    def count(chunk: IdChunk) -> Rows | Segment:
        if chunk.is_segment:
            sums = segment_collectors.get()
            sums.begin(overlaps=False)
            for stream in chunk.streams[shortest - 1 :]:
                sums.add_ids(stream[bool(chunk.overlap) :], columns)
            return Segment(sums.finish()[0], chunk.ngrams, chunk.first, chunk.continues)
        collector = collectors.get()
        feed_ngrams(collector, chunk.first, chunk.streams, shortest, columns)
        return collector.finish()

    collectors = PerThread(lambda: RowCollector(Numbering()))
    segment_collectors = PerThread(lambda: SegmentCollector(Numbering()))
    return join_segments(pool, pool.map(count, drain(chunks)))
