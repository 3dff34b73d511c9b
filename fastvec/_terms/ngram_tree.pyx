"""Writes counted word n-grams as terms, in the order of their text.

Each n-gram is a child of its first n - 1 words. The words are in order and so are the children of
each, and a space comes before every other printable character. So a walk of the tree, with each
parent before its children, needs no sort.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport load64, prefetch
from fastvec._terms.counts cimport Frequency, TermCounts
from fastvec._terms.keys cimport (
    EACH_BYTE, KEY_SIZE, Key, arena_bytes, is_long, key_word, long_length, long_text, store_long,
    term_length, write_term,
)
from fastvec._terms.pairs cimport Bucket, Directory, Pair, Pairs, bucket_of
from fastvec._terms.spans cimport MISSING
from fastvec._terms.table cimport TermTable

import numpy as np

cpdef enum Fitness:  # Of some words to be paired, from the worst on.
    UNFIT  # Two pairs could stand for one term, as a word holds a space. Or one is too long.
    UNORDERED  # A word holds a control character, so the tree's order may not be the terms'.
    FIT

cdef enum:
    MOST_LEVELS = 8
    LONGEST_WORD = 1 << 24
    AHEAD = 16
    SPACE = 32


# The n-grams of one size, and how far a walk has come in them.
cdef struct Level:
    Directory directory
    const Bucket* buckets
    const Bucket* bucket
    Py_ssize_t place


cdef struct Walk:
    Level levels[MOST_LEVELS]  # By the n of their parents.
    uint8_t* text  # Of the n-gram that it is at. NULL if it only measures.
    Py_ssize_t column, arena_place
    int64_t occurrences


@cython.final
cdef class NgramTree:
    """The sorted `words` and the `levels` of `Pairs` on them, from n = `shortest` on.

    Call `measure` on every range of words, `allocate`, and `write` on every range. The calls of one
    step may run at once.
    """

    cdef readonly TermCounts result  # The n-grams within `limits`.
    cdef readonly object columns  # Each id's place in the result, or MISSING.
    cdef uint32_t* column
    cdef TermCounts words
    cdef list levels
    cdef Walk start
    cdef Py_ssize_t shortest, longest
    cdef int64_t fewest_documents, most_documents, fewest_occurrences

    def __init__(self, TermCounts words not None, list levels not None, shortest, limits):
        cdef Pairs pairs
        cdef Py_ssize_t n
        if not 0 < len(levels) < MOST_LEVELS:
            raise ValueError(f"Expected 1 to {MOST_LEVELS - 1} levels.")
        self.words, self.levels = words, levels
        self.shortest, self.longest = shortest, len(levels) + 1
        self.fewest_documents, self.most_documents, self.fewest_occurrences = limits
        for n, pairs in enumerate(levels, 1):
            self.start.levels[n] = Level(pairs.directory, pairs.buckets, NULL, 0)
        cdef Buffer owner = Buffer()  # It is read all over, which huge pages make quicker.
        self.column = <uint32_t*>owner.reserve(4 * pairs.stop_id)
        self.columns = np.frombuffer(owner, np.uint32, pairs.stop_id)

    def measure(self, Py_ssize_t first, Py_ssize_t stop):
        """The terms that begin with these words: how many, their arena bytes and occurrences."""
        cdef Walk walk = self.start
        with nogil:
            self.visit_words(&walk, first, stop, None)
        return walk.column, walk.arena_place, walk.occurrences

    def allocate(self, Py_ssize_t terms, Py_ssize_t arena_size, int64_t length):
        """Make the result, for all that was measured in a text of `length` terms."""
        self.result = TermCounts(TermTable(), None, self.words.documents, length)
        self.result.extend_unset(terms, arena_size)

    def write(self, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t column, Py_ssize_t arena_place):
        """Write the terms that begin with these words, from this column and place on."""
        cdef Walk walk = self.start
        cdef Buffer text = Buffer()
        walk.text = <uint8_t*>text.reserve(KEY_SIZE)
        walk.column, walk.arena_place = column, arena_place
        with nogil:
            self.visit_words(&walk, first, stop, text)

    cdef int visit_words(
        self, Walk* walk, Py_ssize_t first, Py_ssize_t stop, Buffer text
    ) except -1 nogil:
        cdef const Frequency* frequencies = <Frequency*>self.words.buffer.data
        cdef Py_ssize_t word, length
        for word in range(first, stop):
            length = self.add_word(walk, 0, word, text)
            self.visit(walk, word, 1, frequencies[word], length)
            self.visit_children(walk, word, 1, length, text)
        return 0

    cdef int visit_children(
        self, Walk* walk, uint32_t parent, Py_ssize_t n, Py_ssize_t length, Buffer text
    ) except -1 nogil:
        """`parent` has `n` words, in the first `length` bytes of the text."""
        cdef Level* level = walk.levels + n
        cdef const Bucket* bucket = level.buckets + bucket_of(level.directory, parent)
        cdef Py_ssize_t place = level.place if bucket == level.bucket else 0, longer
        cdef Py_ssize_t size = bucket.size
        cdef const Pair* pairs = bucket.pairs
        cdef const Key* keys = self.words.terms.keys
        cdef uint32_t id
        cdef Pair pair
        while place < size and pairs[place].left < parent:  # Those of another range of words.
            place += 1
        if walk.text:
            walk.text[length] = SPACE
        while place < size and pairs[place].left == parent:
            prefetch(keys + pairs[min(place + AHEAD, size - 1)].right)
            id, pair = bucket.first_id + place, pairs[place]
            longer = self.add_word(walk, length + 1, pair.right, text)
            self.visit(walk, id, n + 1, Frequency(pair.documents, pair.occurrences), longer)
            if n + 1 < self.longest:
                self.visit_children(walk, id, n + 1, longer, text)
            poll_at(id, 8)
            place += 1
        level.bucket, level.place = bucket, place
        return 0

    cdef inline Py_ssize_t add_word(
        self, Walk* walk, Py_ssize_t start, uint32_t word, Buffer text
    ) except -1 nogil:
        """Write a word to the text at `start`, and return where it ends."""
        cdef const char* arena = self.words.terms.arena.data
        cdef Key key = self.words.terms.keys[word]
        cdef Py_ssize_t end = start + term_length(arena, key)
        if walk.text:
            if end + KEY_SIZE > text.capacity:
                walk.text = <uint8_t*>text.reserve(end + KEY_SIZE, start)
            write_term(arena, key, walk.text + start)
        return end

    cdef inline void visit(
        self, Walk* walk, uint32_t id, Py_ssize_t n, Frequency frequency, Py_ssize_t length
    ) noexcept nogil:
        cdef bint kept = (
            (n >= self.shortest)
            & (frequency.documents >= self.fewest_documents)
            & (frequency.documents <= self.most_documents)
            & (frequency.occurrences >= self.fewest_occurrences)
        )
        cdef Key key
        if not walk.text:
            walk.column += kept
            walk.arena_place += arena_bytes(length) * kept
            walk.occurrences += frequency.occurrences * kept
        elif kept:
            key.head = key_word(load64(walk.text), length)
            if length > KEY_SIZE:
                key.tail = store_long(
                    self.result.terms.arena.data, &walk.arena_place, walk.text, length
                )
            else:
                key.tail = key_word(load64(walk.text + 8), length - 8)
            self.result.terms.keys[walk.column] = key
            (<Frequency*>self.result.buffer.data)[walk.column] = frequency
            self.column[id] = walk.column
            walk.column += 1
        else:
            self.column[id] = MISSING


def fitness(TermTable words not None, Py_ssize_t start, Py_ssize_t stop):
    """How well the words with these ids suit being paired."""
    cdef const uint8_t* text
    cdef Py_ssize_t id, i
    cdef uint64_t spaces = 0, controls = 0
    cdef Key key
    with nogil:
        for id in range(start, min(stop, words.size)):
            key = words.keys[id]
            if is_long(key):
                text = long_text(words.arena.data, key)
                spaces |= long_length(text) >= LONGEST_WORD
                for i in range(long_length(text)):
                    spaces |= text[i] == SPACE
                    controls |= text[i] < SPACE
            else:  # A key holds each byte plus one, and then zeros.
                spaces |= bytes_within(key.head, SPACE + 1, SPACE + 2)
                spaces |= bytes_within(key.tail, SPACE + 1, SPACE + 2)
                controls |= bytes_within(key.head, 1, SPACE + 1)
                controls |= bytes_within(key.tail, 1, SPACE + 1)
    return UNFIT if spaces else UNORDERED if controls else FIT


cdef inline uint64_t bytes_within(uint64_t word, uint64_t first, uint64_t stop) noexcept nogil:
    """The top bit of each byte that lies in a range below 128."""
    cdef uint64_t tops = 128 * EACH_BYTE, raised = word | tops
    return raised - first * EACH_BYTE & ~(raised - stop * EACH_BYTE) & ~word & tops
