"""Learns word n-grams from the ids of the words, with no text made for those that are pruned."""

from collections.abc import Collection, Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastvec._matrix.counting import IdChunk
from fastvec._runtime.arrays import Ids
from fastvec._runtime.slices import even_slices, row_slices
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.id_readers import renumber
from fastvec._terms.ngram_tree import Fitness, NgramTree, fitness
from fastvec._terms.pairs import ITEMS_PER_SAMPLE, Pairs
from fastvec._terms.pruning import (
    Frequencies,
    Limits,
    Pruning,
    choose_columns,
    frequency_slices,
    sort_terms,
)

_MOST_WORDS = 2**32 - 2
_WORDS_PER_TASK = 1 << 15
_MOST_TASKS = 64
_TERMS_PER_TASK = 1 << 14
_MISSING = np.uint32(2**32 - 1)


def fitness_for_pairs(pool: ThreadPool, words: TermCounts, chunks: Iterable[IdChunk]) -> Fitness:
    if words.length > _MOST_WORDS or not any(chunk.ngrams for chunk in chunks):
        return Fitness.UNFIT
    terms = len(words.terms)
    slices = even_slices(terms, max(_TERMS_PER_TASK, terms // _MOST_TASKS))
    return min(pool.map(lambda ids: fitness(words.terms, ids.start, ids.stop), slices))


class Pairing:
    """The n-grams of some chunks, counted one n at a time. It frees the counts of their `words`.

    The chunks gain a stream for each n, but for the last only if it `keeps_streams`.
    """

    def __init__(
        self,
        pool: ThreadPool,
        words: TermCounts,
        chunks: Collection[IdChunk],
        ngram_range: tuple[int, int],
        pruning: Pruning,
        *,
        keeps_streams: bool,
    ) -> None:
        self._pool, self._pruning, (self._shortest, longest) = pool, pruning, ngram_range
        self._limits = limits = pruning.limits(words.documents)
        self._length = sum(chunk.ngrams for chunk in chunks)
        self._task_size = max(_WORDS_PER_TASK, words.length // _MOST_TASKS)
        # A word's documents are counted with its bigrams, but are no more than its occurrences.
        fewest = max(limits.fewest_documents, limits.fewest_occurrences)
        self._words, places = sort_terms(pool, words, Limits(fewest_occurrences=fewest))
        words.clear()
        self._levels: list[Pairs] = []
        self._word_ranges: list[tuple[int, int]] = []  # With about as many bigrams in each.
        self._rivals: list[Frequencies] = []  # The terms so far that compete for `max_features`.
        if self._shortest == 1 and pruning.max_features is not None:
            self._rivals += frequency_slices(self._words)
        slices, lefts = _slices(chunks, self._task_size), range(len(self._words.terms))
        for n in range(2, longest + 1):
            pairs = self._count(n, lefts, slices, places if n == 2 else None)
            if keeps_streams or n < longest:
                _gather(pool, pairs, slices)
            pairs.drop_items()
            self._levels.append(pairs)
            lefts = range(lefts.stop, pairs.stop_id)

    def choose_columns(self, *, ordered: bool) -> tuple[TermCounts, Ids, bool]:
        """The kept terms' counts in order, each id's column or else MISSING, and if any was pruned.

        `ordered` says whether the words were `FIT`, so that their order gives that of the terms.
        """
        tree = NgramTree(self._words, self._levels, self._shortest, self._limits)
        ranges = self._word_ranges
        sizes = np.array(list(self._pool.map(lambda words: tree.measure(*words), ranges)))
        terms, arena_size, occurrences = sizes.sum(axis=0).tolist()
        if not terms:
            raise self._pruning.refuse_empty()
        tree.allocate(terms, arena_size, self._length)
        starts = (sizes.cumsum(axis=0) - sizes)[:, :2].tolist()
        self._pool.run(lambda i: tree.write(*ranges[i], *starts[i]), range(len(ranges)))
        counts, columns = tree.result, tree.columns
        if not ordered or terms > (self._pruning.max_features or terms):
            counts, moves = choose_columns(self._pool, counts, self._pruning)
            columns = np.append(moves, _MISSING).take(columns, mode="clip")
        return counts, columns, occurrences < self._length or len(counts.terms) < terms

    def _count(
        self, n: int, lefts: range, slices: list[list[IdChunk]], places: Ids | None
    ) -> Pairs:
        """Count the n-grams. If `places` is given, the words' ids are first replaced by those."""
        pool, limits = self._pool, self._limits
        streams = (chunk.streams[-1] for chunks in slices for chunk in chunks)
        sample = np.concatenate([stream[::ITEMS_PER_SAMPLE] for stream in streams])
        if places is not None:
            renumber(sample, places)
        pairs = Pairs(self._words, n, lefts, np.sort(sample[sample < lefts.stop]), len(slices))

        def scatter(index: int) -> NDArray[np.int64]:
            if places is not None:
                for chunk in slices[index]:
                    renumber(chunk.streams[0], places)
            return pairs.scatter(index, slices[index], resumes=slices[index][0].overlap > 0)

        def prune(index: int) -> NDArray[np.uint32]:
            return pairs.prune(tasks[index].start, tasks[index].stop, found[index], self._limits)

        starts = np.sum(list(pool.map(scatter, range(len(slices)))), axis=0)
        tasks = row_slices(starts, self._task_size)
        found = list(pool.map(lambda some: pairs.count(some.start, some.stop, limits), tasks))
        if n >= self._shortest and self._pruning.max_features is not None:
            self._limits = self._pruning.tighten(pool, limits, [*self._rivals, *found])
            found = list(pool.map(prune, range(len(tasks))))
            self._rivals += found
        pairs.number(tasks, found)
        if n == 2:
            self._word_ranges = [pairs.lefts(some.start, some.stop) for some in tasks]
        return pairs


def _slices(chunks: Iterable[IdChunk], size: int) -> list[list[IdChunk]]:
    """Runs of chunks with about `size` words. Segments share a run with no other document."""
    slices: list[list[IdChunk]] = []
    held = size
    for chunk in chunks:
        if held >= size or (not chunk.overlap and (chunk.is_segment or slices[-1][0].is_segment)):
            slices.append([])
            held = 0
        slices[-1].append(chunk)
        held += len(chunk.words)
    return slices


def _gather(pool: ThreadPool, pairs: Pairs, slices: list[list[IdChunk]]) -> None:
    pool.run(lambda task: pairs.gather(*task), enumerate(slices))
    for before, chunk in pairwise(chunk for chunks in slices for chunk in chunks):
        if chunk.overlap:
            chunk.streams[-1][0] = before.streams[-1][-1]
