"""Holds a corpus as the ids of its words, and makes the rows of its n-grams from those."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

import numpy as np

from fastvec._matrix.counting import Counter, IdChunk, Task, count_tasks
from fastvec._matrix.long_rows import LongRow, Segment, join_segments
from fastvec._runtime.arrays import Ids
from fastvec._runtime.threads import PerThread, ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_readers import count_ngrams, feed_ngrams, feed_words, find_overlap
from fastvec._terms.id_stream import IdCollector
from fastvec._terms.pruning import OCCURRENCES
from fastvec._terms.row_counts import RowCollector, Rows
from fastvec._terms.segment_sums import SegmentCollector
from fastvec._terms.spans import Numbering, SpanSink
from fastvec._tokens.analysis import Analysis, Feed
from fastvec._tokens.ngrams import WordNgrams

Item = TypeVar("Item")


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
