"""Puts terms in the order of their code points, which is that of their bytes.

A group of terms that agree so far is split by the first bits in which they differ: by a radix pass
if it is large, and by ranking if it is small.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._terms.counts cimport Frequency, TermCounts
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_at, poll_interrupt
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport (
    MAX_RANKED, OVERHANG, highest_bit, load64, prefetch, swap_bytes, vector
)
from fastvec._terms.table cimport Key, TermTable, is_long, key_word, long_length, long_text

import numpy as np

cdef enum:
    MOST_RADIX_BITS = 13
    RANKED_BITS = 23  # With a term's place in its group, they fill a positive int32.
    AHEAD = 16


cdef packed struct Item:
    uint64_t word  # Eight of the term's bytes, most significant first.
    uint32_t id


cdef struct Group:
    int64_t start
    int64_t count
    int64_t depth  # Where in the terms their words were read.


@cython.final
cdef class Groups:
    """A stack of the groups that are still to be split."""

    cdef Buffer buffer, spare_items
    cdef Py_ssize_t count

    def __init__(self):
        self.buffer, self.spare_items = Buffer(), Buffer()

    cdef inline int push(self, Group group) except -1 nogil:
        cdef Py_ssize_t used = self.count * sizeof(Group)
        if used + <Py_ssize_t>sizeof(Group) > self.buffer.capacity:
            self.buffer.reserve(used + sizeof(Group), used)
        (<Group*>self.buffer.data)[self.count] = group
        self.count += 1
        return 0

    cdef inline Group pop(self) noexcept nogil:
        self.count -= 1
        return (<Group*>self.buffer.data)[self.count]


@cython.final
cdef class TermSort:
    """Call `divide` once, then `finish` on each part, from any threads."""

    cdef TermCounts source
    cdef readonly TermCounts result  # It shares the source's long terms, so add to neither.
    cdef readonly object places  # Each source id's place in the result.
    cdef Buffer item_buffer
    cdef Item* items

    def __init__(self, TermCounts source not None):
        cdef TermTable terms = TermTable()
        cdef Py_ssize_t size = source.terms.size
        terms.make_room(size, 0)
        terms.size = size
        terms.arena, terms.arena_size = source.terms.arena, source.terms.arena_size
        self.source, self.places = source, np.empty(size, np.uint32)
        self.result = TermCounts(terms, None, source.documents, source.length)
        self.result.buffer.reserve(size * sizeof(Frequency))
        self.result.size = size
        self.item_buffer = Buffer()
        self.items = <Item*>self.item_buffer.reserve(size * sizeof(Item))
        source.frequencies()

    def divide(self, Py_ssize_t part_size):
        """Split until no group is over `part_size`. Returns parts: a range, and its groups."""
        cdef Py_ssize_t size = self.source.terms.size, i, start = 0
        cdef Groups pending = Groups(), part = Groups()
        cdef Group group
        with nogil:
            for i in range(size):
                self.items[i] = Item(swap_bytes(self.source.terms.keys[i].head), i)
                poll_at(i, 4)
        parts = []
        if size > 1:
            pending.push(Group(0, size, 0))
        while pending.count:
            group = pending.pop()  # They come off the stack from first to last.
            if group.count > max(part_size, MAX_RANKED):
                with nogil:
                    self.split(group, pending)
                    poll_interrupt()
                continue
            if group.start - start >= part_size:
                parts.append((start, group.start, part))
                start, part = group.start, Groups()
            part.push(group)
        return [*parts, (start, size, part)]

    def finish(self, tuple part):
        cdef Py_ssize_t start, stop, i, unpolled = 0
        cdef Groups pending
        cdef Group group
        start, stop, pending = part
        cdef uint32_t* places = <uint32_t*>address(self.places, self.result.size, 4)
        cdef const Key* keys = self.source.terms.keys
        cdef const Frequency* frequencies = <Frequency*>self.source.buffer.data
        with nogil:
            while pending.count:
                group = pending.pop()
                self.split(group, pending)
                unpolled += group.count
                if unpolled > POLL_INTERVAL:
                    unpolled = poll_interrupt()
            pending.spare_items.release()
            for i in range(start, stop):
                if i + AHEAD < stop:
                    prefetch(keys + self.items[i + AHEAD].id)
                    prefetch(frequencies + self.items[i + AHEAD].id)
                places[self.items[i].id] = i
                self.result.terms.keys[i] = keys[self.items[i].id]
                (<Frequency*>self.result.buffer.data)[i] = frequencies[self.items[i].id]
                poll_at(i, 4)

    cdef int split(self, Group group, Groups pending) except -1 nogil:
        cdef Item* items = self.items + group.start
        cdef uint64_t differing = 0
        cdef Py_ssize_t i
        for i in range(1, group.count):
            differing |= items[i].word ^ items[0].word
        while not differing:
            if not <uint8_t>items[0].word:  # They have all ended, so they are equal.
                return 0
            group.depth += 8
            if group.count > POLL_INTERVAL // 64:
                poll_interrupt()
            for i in range(group.count if group.depth == 8 and group.count <= MAX_RANKED else 0):
                prefetch_text(self.source.terms, items[i].id)
            for i in range(group.count):
                if i + 2 * AHEAD < group.count:
                    prefetch(self.source.terms.keys + items[i + 2 * AHEAD].id)
                    prefetch_text(self.source.terms, items[i + AHEAD].id)
                items[i].word = word_at(self.source.terms, items[i].id, group.depth)
                differing |= items[i].word ^ items[0].word
        cdef int skipped = 63 - highest_bit(differing), swap
        if group.count == 2:
            swap = items[0].word > items[1].word
            items[0], items[1] = items[swap], items[1 - swap]
            return 0
        if group.count <= vector.rank_limit:
            # Ties will soon need these keys, and would wait for them two or three at a time.
            for i in range(0 if group.depth else group.count):
                prefetch(self.source.terms.keys + items[i].id)
            return split_by_rank(items, group, skipped, pending)
        return split_by_radix(items, group, skipped, pending)


cdef inline void prefetch_text(TermTable terms, uint32_t id) noexcept nogil:
    cdef Key key = terms.keys[id]
    prefetch(long_text(terms.arena.data, key) if is_long(key) else <uint8_t*>terms.keys)


cdef inline uint64_t word_at(TermTable terms, uint32_t id, Py_ssize_t depth) noexcept nogil:
    cdef Key key = terms.keys[id]
    if not is_long(key):
        return swap_bytes(key.tail) if depth == 8 else 0
    cdef const uint8_t* text = long_text(terms.arena.data, key)
    cdef Py_ssize_t left = min(long_length(text) - depth, 8)
    if left <= 0:
        return 0
    return swap_bytes(key_word(load64(text + depth + left - 8) >> 8 * (8 - left), left))


cdef int split_by_rank(Item* items, Group group, int skipped, Groups pending) except -1 nogil:
    cdef int32_t keys[MAX_RANKED + OVERHANG]
    cdef int32_t ranks[MAX_RANKED + OVERHANG]
    cdef int32_t digits[MAX_RANKED]
    cdef Item before[MAX_RANKED]
    cdef Py_ssize_t i, first = 0
    if group.count < 2:
        return 0
    for i in range(group.count):
        before[i] = items[i]
        keys[i] = (items[i].word << skipped >> 64 - RANKED_BITS) * MAX_RANKED + i
    vector.rank(keys, group.count, ranks)
    for i in range(group.count):
        items[ranks[i]] = before[i]
        digits[ranks[i]] = <uint32_t>keys[i] // MAX_RANKED
    for i in range(1, group.count + 1):
        if i == group.count or digits[i] != digits[first]:
            if i - first > 1:
                pending.push(Group(group.start + first, i - first, group.depth))
            first = i
    return 0


cdef int split_by_radix(Item* items, Group group, int skipped, Groups pending) except -1 nogil:
    cdef uint32_t places[1 << MOST_RADIX_BITS]
    cdef int bits = min(highest_bit(group.count), MOST_RADIX_BITS)
    cdef Item* before = <Item*>pending.spare_items.reserve(group.count * sizeof(Item))
    cdef Py_ssize_t i, digit
    cdef uint32_t place = group.count, count
    memset(places, 0, 4 << bits)
    for i in range(group.count):
        before[i] = items[i]
        places[items[i].word << skipped >> 64 - bits] += 1
        poll_at(i, 4)
    for digit in range((1 << bits) - 1, -1, -1):
        count = places[digit]
        place -= count
        places[digit] = place
        if count > 1:
            pending.push(Group(group.start + place, count, group.depth))
    for i in range(group.count):
        digit = before[i].word << skipped >> 64 - bits
        items[places[digit]] = before[i]
        places[digit] += 1
        poll_at(i, 4)
    return 0
