"""Puts terms in the order of their code points, which is that of their bytes.

A sample of the terms divides them into buckets, which threads sort apart. A group of terms that
agree so far is split by the first bits in which they differ: by a radix pass if it is large, and by
ranking if it is small.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._terms.counts cimport Frequency, TermCounts
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_at, poll_interrupt
from fastvec._runtime.memory cimport Buffer, address, copy_long
from fastvec._runtime.simd cimport (
    MAX_RANKED, OVERHANG, highest_bit, load64, prefetch, swap_bytes, vector
)
from fastvec._terms.keys cimport Key, copy_key, is_long, key_word, long_length, long_text
from fastvec._terms.spans cimport MISSING
from fastvec._terms.table cimport TermTable

import numpy as np

cdef enum:
    MOST_BUCKETS = 1 << 10
    SAMPLED = 8  # Terms in the sample for each bucket.
    STRIDE = 512
    MOST_RADIX_BITS = 13
    RANKED_BITS = 23  # With a term's place in its group, they fill a positive int32.
    AHEAD = 16


cdef packed struct Item:
    uint64_t word  # Eight of the term's bytes, most significant first.
    uint32_t id


cdef struct Extent:
    int64_t terms
    int64_t bytes  # In the arena.


cdef struct Group:
    int64_t start
    int64_t count
    int64_t depth  # Where in the terms their words were read.


@cython.final
@cython.internal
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
    """Sorts the terms within `limits`: the fewest and most documents, and the fewest occurrences.

    The ids are divided into `slices`, and the terms into `buckets`, a power of two. Call `classify`
    on every slice, `allocate`, `scatter` on every slice, and `finish` on every bucket. The calls of
    one step may run at once.
    """

    cdef TermCounts source
    cdef readonly TermCounts result
    cdef readonly object places  # Each source id's place in the result, or MISSING.
    cdef uint32_t* place  # Until `finish`, it holds the bucket.
    cdef int64_t fewest_documents, most_documents, fewest_occurrences
    # Whether long terms are copied one by one. If none can be dropped, one copy takes the arena.
    cdef bint compacts
    cdef Py_ssize_t slices, buckets
    cdef uint64_t splitters[MOST_BUCKETS]  # The lowest first word in each bucket.
    cdef Extent starts[MOST_BUCKETS + 1]
    cdef Buffer item_buffer, extent_buffer
    cdef Extent* extents  # By slice and bucket: at first the size, and then the start.
    cdef Item* items

    def __init__(self, TermCounts source not None, limits, Py_ssize_t slices, Py_ssize_t buckets):
        cdef Py_ssize_t size = source.terms.size, i
        self.source, self.slices, self.buckets = source, slices, min(buckets, MOST_BUCKETS)
        self.fewest_documents, self.most_documents, self.fewest_occurrences = limits
        self.compacts = source.terms.arena_size > 0 and (
            max(self.fewest_documents, self.fewest_occurrences) > 1
            or self.most_documents < source.documents
        )
        self.places = np.empty(size, np.uint32)
        self.place = <uint32_t*>address(self.places, size, 4)
        self.item_buffer, self.extent_buffer = Buffer(), Buffer()
        self.extents = <Extent*>self.extent_buffer.reserve(slices * self.buckets * sizeof(Extent))
        source.frequencies()
        if self.buckets == 1:
            return
        sample = np.empty(SAMPLED * self.buckets, np.uint64)
        cdef uint64_t* words = <uint64_t*>address(sample, len(sample), 8)
        for i in range(SAMPLED * self.buckets):
            words[i] = swap_bytes(source.terms.keys[i * size // (SAMPLED * self.buckets)].head)
        sample.sort()
        for i in range(self.buckets):
            self.splitters[i] = words[SAMPLED * i]

    def classify(self, Py_ssize_t slice):
        cdef Extent* extents = self.extents + slice * self.buckets
        cdef const Key* keys = self.source.terms.keys
        cdef const Frequency* frequencies = <Frequency*>self.source.buffer.data
        cdef const char* arena = self.source.terms.arena.data
        cdef uint32_t ids[STRIDE]
        cdef uint32_t buckets[STRIDE]
        cdef uint64_t words[STRIDE]
        cdef Py_ssize_t start = self.slice_start(slice), stop = self.slice_start(slice + 1)
        cdef Py_ssize_t id, count, step, i
        with nogil:
            memset(extents, 0, self.buckets * sizeof(Extent))
            while start < stop:
                count = 0
                for id in range(start, min(start + STRIDE, stop)):
                    self.place[id] = MISSING
                    ids[count], words[count], buckets[count] = id, swap_bytes(keys[id].head), 0
                    count += (
                        (frequencies[id].documents >= self.fewest_documents)
                        & (frequencies[id].documents <= self.most_documents)
                        & (frequencies[id].occurrences >= self.fewest_occurrences)
                    )
                step = self.buckets // 2
                while step:  # A binary search for all of them at once, with no branch.
                    for i in range(count):
                        buckets[i] += step & -(words[i] >= self.splitters[buckets[i] + step])
                    step //= 2
                for i in range(count):
                    self.place[ids[i]] = buckets[i]
                    extents[buckets[i]].terms += 1
                for i in range(count if self.compacts else 0):
                    extents[buckets[i]].bytes += stored_bytes(arena, keys[ids[i]])
                poll_at(start // STRIDE, 4 * STRIDE)
                start += STRIDE

    def allocate(self):
        """Returns where each bucket starts in the result, and where the last ends."""
        cdef Extent total = Extent(0, 0), size
        cdef Py_ssize_t bucket, slice
        for bucket in range(self.buckets):
            self.starts[bucket] = total
            for slice in range(self.slices):
                size = self.extents[slice * self.buckets + bucket]
                self.extents[slice * self.buckets + bucket] = total
                total = Extent(total.terms + size.terms, total.bytes + size.bytes)
        self.starts[self.buckets] = total
        self.result = TermCounts(TermTable(), None, self.source.documents, self.source.length)
        self.result.extend_unset(
            total.terms, total.bytes if self.compacts else self.source.terms.arena_size
        )
        self.items = <Item*>self.item_buffer.reserve(total.terms * sizeof(Item))
        return np.array([self.starts[bucket].terms for bucket in range(self.buckets + 1)])

    def scatter(self, Py_ssize_t slice):
        cdef Extent* extents = self.extents + slice * self.buckets
        cdef const Key* keys = self.source.terms.keys
        cdef Py_ssize_t size = 0 if self.compacts else self.source.terms.arena_size, id
        cdef Py_ssize_t first = size * slice // self.slices
        cdef Py_ssize_t stop = size * (slice + 1) // self.slices
        with nogil:
            if size:
                copy_long(
                    self.result.terms.arena.data + first, self.source.terms.arena.data + first,
                    stop - first,
                )
            for id in range(self.slice_start(slice), self.slice_start(slice + 1)):
                if self.place[id] != MISSING:
                    self.items[extents[self.place[id]].terms] = Item(swap_bytes(keys[id].head), id)
                    extents[self.place[id]].terms += 1
                poll_at(id, 4)

    def finish(self, Py_ssize_t first, Py_ssize_t stop):
        """Sort the buckets from `first` to `stop`, and write their terms and counts."""
        cdef Groups pending = Groups()
        cdef Group group
        cdef Py_ssize_t bucket, start, unpolled = 0
        with nogil:
            for bucket in range(first, min(stop, self.buckets)):
                start = self.starts[bucket].terms
                if self.starts[bucket + 1].terms > start + 1:
                    pending.push(Group(start, self.starts[bucket + 1].terms - start, 0))
                while pending.count:
                    group = pending.pop()
                    self.split(group, pending)
                    unpolled += group.count
                    if unpolled > POLL_INTERVAL:
                        unpolled = poll_interrupt()
                self.write(start, self.starts[bucket + 1].terms, self.starts[bucket].bytes)

    cdef inline Py_ssize_t slice_start(self, Py_ssize_t slice) noexcept nogil:
        return self.source.terms.size * slice // self.slices

    cdef int write(self, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t arena_place) except -1 nogil:
        cdef const Key* keys = self.source.terms.keys
        cdef const Frequency* frequencies = <Frequency*>self.source.buffer.data
        cdef Key* sorted_keys = self.result.terms.keys
        cdef const Item* items = self.items
        cdef Py_ssize_t i
        for i in range(start, stop):
            if i + AHEAD < stop:
                prefetch(keys + items[i + AHEAD].id)
                prefetch(frequencies + items[i + AHEAD].id)
            self.place[items[i].id] = i
            sorted_keys[i] = keys[items[i].id]
            (<Frequency*>self.result.buffer.data)[i] = frequencies[items[i].id]
            poll_at(i, 4)
        for i in range(start, stop if self.compacts else 0):
            prefetch_text(self.source.terms, sorted_keys[min(i + AHEAD, stop - 1)])
            sorted_keys[i] = copy_key(
                self.source.terms.arena.data, sorted_keys[i], self.result.terms.arena.data,
                &arena_place,
            )
            poll_at(i, 4)
        return 0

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
                prefetch_text(self.source.terms, self.source.terms.keys[items[i].id])
            for i in range(group.count):
                if i + 2 * AHEAD < group.count:
                    prefetch(self.source.terms.keys + items[i + 2 * AHEAD].id)
                    prefetch_text(self.source.terms, self.source.terms.keys[items[i + AHEAD].id])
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


cdef inline Py_ssize_t stored_bytes(const char* arena, Key key) noexcept nogil:
    """What a term takes in an arena that is not empty, found without a branch."""
    cdef uint64_t mask = -<uint64_t>is_long(key)
    return 4ULL + long_length(long_text(arena, Key(0, key.tail & mask))) & mask


cdef inline void prefetch_text(TermTable terms, Key key) noexcept nogil:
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
