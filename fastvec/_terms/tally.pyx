"""Counts terms on many threads, in one table and one array of frequencies.

A thread claims ids by the hundred and adds its new terms without a lock. It sums the
counts of common terms in a small cache, and adds the others atomically. Only growth stops the
threads: each passes a gate for every batch, and the one that finds the table full closes it.
"""

cimport cython
from libc.stdint cimport UINT32_MAX, uint16_t
from libc.string cimport memset

from fastvec._runtime.simd cimport (
    compare_exchange64, fetch_add32, fetch_add64, if_below, load_acquire32, load_acquire64,
    prefetch, prefetch_to_write, yield_thread,
)
from fastvec._terms.hash_index cimport find_spans
from fastvec._terms.keys cimport NO_TERM, Key, arena_bytes
from fastvec._terms.spans cimport MISSING, Spans

cdef enum:
    CLOSED = 1 << 30
    FEWEST_IDS = 255  # In a claim. Four such and the unused id 0 fit the smallest index.
    FEWEST_BYTES = 1 << 12
    EARLY = 1 << 16  # The first terms to arrive are mostly the common ones.
    CACHED = 1 << 13
    STRIDE = 1024
    AHEAD = 24


# What a thread has counted for a term and not yet added to the shared counts.
cdef struct Pending:
    uint32_t id
    uint32_t documents
    int64_t occurrences


cdef struct Cache:
    Py_ssize_t used  # Of `early`. The rest, and `later` until all is used, are not yet cleared.
    uint64_t early[EARLY + 1]  # By id: occurrences in the high half, and documents in the low.
    Pending later[CACHED]  # For the other ids, by their low bits.


@cython.final
cdef class SharedCounts:
    """The counts of every term, or of the `fixed` ones, while the threads' tallies add to them."""

    def __init__(self, TermTable fixed=None):
        self.fixed = fixed is not None
        self.terms = fixed if self.fixed else TermTable()
        self.terms.index()
        self.counts = TermCounts(self.terms)
        self.frequencies = self.counts.frequencies()
        # Empty slots lead to id 0, so no thread may write its key.
        self.claimed_ids = max(self.terms.size, 1)

    def finish(self, tallies):
        """The counts, once every tally is flushed. Ids that no term took have no occurrences."""
        cdef Tally tally
        self.distinct = self.terms.size if self.fixed else self.claimed_ids - 1
        for tally in tallies:
            self.counts.documents += tally.documents
            self.counts.length += tally.length
            self.distinct -= tally.room.id_stop - tally.room.id
        if not self.fixed:
            self.terms.drop_index()
            self.counts.size = self.terms.size = self.claimed_ids if self.distinct else 0
            self.terms.arena_size = self.claimed_bytes
        return self.counts

    cdef void enter(self) noexcept nogil:
        while fetch_add32(&self.gate, 1) & CLOSED:
            self.leave()
            with self.keeper:
                pass

    cdef void leave(self) noexcept nogil:
        fetch_add32(&self.gate, <uint32_t>-1)

    cdef int change(self, Py_ssize_t threads, Py_ssize_t arena_size) except -1 nogil:
        """With every thread outside the gate, let `threads` more join, or else make room."""
        with self.keeper:
            fetch_add32(&self.gate, CLOSED)
            try:
                while load_acquire32(&self.gate) != CLOSED:
                    yield_thread()
                self.threads += threads
                if not threads:
                    self.grow(arena_size)
            finally:
                fetch_add32(&self.gate, <uint32_t>-CLOSED)
        return 0

    cdef int grow(self, Py_ssize_t arena_size) except -1 nogil:
        """Make room for one more claim. After an error, other threads can still go on safely."""
        self.terms.indexed = self.terms.size = self.claimed_ids
        cdef Py_ssize_t spare = FEWEST_IDS * (self.terms.size + FEWEST_IDS > self.capacity)
        self.terms.arena_size = self.claimed_bytes
        self.terms.make_room(spare, max(arena_size, FEWEST_BYTES) if arena_size else 0)
        if not spare:
            return 0
        self.terms.update_index(spare)
        # The rest grows with the index, so that the threads stop once and not three times.
        self.terms.make_room(self.terms.slot_capacity() - self.terms.size, 0)
        if self.capacity:
            self.counts.size = self.terms.size
        self.frequencies = self.counts.frequencies(self.terms.capacity() - self.terms.size)
        self.capacity = self.terms.capacity()
        return 0

    cdef bint claim(self, Room* room, Py_ssize_t arena_size) noexcept nogil:
        """Give `room` an id and `arena_size` bytes at the least, or say that the table is full."""
        cdef Py_ssize_t id
        if room.id == room.id_stop:
            if not self.take(&self.claimed_ids, FEWEST_IDS, self.capacity, &room.id, &room.id_stop):
                return False
            memset(self.frequencies + room.id, 0, (room.id_stop - room.id) * sizeof(Frequency))
            for id in range(room.id, room.id_stop):
                self.terms.keys[id] = Key(NO_TERM, 0)
        return room.place + arena_size <= room.place_stop or self.take(
            &self.claimed_bytes, max(arena_size, FEWEST_BYTES), self.terms.arena.capacity,
            &room.place, &room.place_stop,
        )

    cdef bint take(
        self, uint64_t* used, Py_ssize_t least, Py_ssize_t capacity, Py_ssize_t* start,
        Py_ssize_t* stop,
    ) noexcept nogil:
        """Add `least` or more to `used` if that fits `capacity`, and note the range so taken."""
        cdef Py_ssize_t first, last
        while True:
            first = load_acquire64(used)
            if first + least > capacity:
                return False
            # Each claim interrupts a lookup, so claims grow while all together waste little.
            last = min(first + max(least, min(first // (8 * self.threads), 32 * least)), capacity)
            if compare_exchange64(used, first, last):
                start[0], stop[0] = first, last
                return True


@cython.final
cdef class Tally(Numbering):
    """One thread's way to number terms by the shared table, and to add to their counts."""

    def __init__(self, SharedCounts shared not None):
        self.shared, self.cache_buffer = shared, Buffer()
        with nogil:
            shared.change(1, 0)

    def flush(self):
        """Add what the cache holds to the shared counts."""
        with nogil:
            self.empty_cache()

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil:
        cdef Py_ssize_t done = 0, arena_size
        if self.shared.fixed:
            return self.shared.terms.number(batch, ids, False)
        self.shared.enter()
        while True:
            self.room.shared = self.shared.threads > 1
            done += find_spans(
                self.shared.terms.view(), batch.text, batch.spans + done, batch.count - done,
                ids + done, &self.room,
            )
            if done == batch.count:
                break
            arena_size = arena_bytes(batch.spans[done].end - batch.spans[done].start)
            if not self.shared.claim(&self.room, arena_size):
                self.shared.leave()
                self.shared.change(0, arena_size)
                self.shared.enter()
        self.shared.leave()
        return 0

    cdef int add(self, const uint32_t* ids, const int32_t* counts, Py_ssize_t size) except -1 nogil:
        """Count a document and `counts[i]` occurrences for each id or, with no `counts`, one
        occurrence alone. MISSING is passed over.
        """
        cdef Py_ssize_t total = size, count, i
        cdef bint alone
        if not self.cache:
            self.shared.enter()
            alone = self.shared.threads == 1
            # Constant arguments let the compiler make a loop for each.
            if alone and counts:
                add_directly(self.shared.frequencies, ids, counts, size, True)
            elif alone:
                add_directly(self.shared.frequencies, ids, NULL, size, False)
            self.shared.leave()
            if alone:
                return 0
            self.cache = self.cache_buffer.reserve(sizeof(Cache))
            (<Cache*>self.cache).used = 0
        for i in range(size if counts else 0):
            total += counts[i] - 1
        if self.unflushed + total > UINT32_MAX:  # So that no sum in the cache overflows.
            self.empty_cache()
        self.unflushed += total
        clear_up_to(<Cache*>self.cache, load_acquire64(&self.shared.claimed_ids))
        while size:
            count = min(STRIDE, size)
            if counts:
                add_to_cache(self.shared, <Cache*>self.cache, ids, counts, count, True)
                counts += count
            else:
                add_to_cache(self.shared, <Cache*>self.cache, ids, NULL, count, False)
            ids, size = ids + count, size - count
        return 0

    cdef void empty_cache(self) noexcept nogil:
        cdef Cache* cache = <Cache*>self.cache
        cdef Pending early[STRIDE]
        cdef Py_ssize_t count = 0, i
        if not cache:
            return
        for i in range(min(cache.used, EARLY)):
            early[count] = Pending(i, <uint32_t>cache.early[i], cache.early[i] >> 32)
            count += cache.early[i] != 0
            if count == STRIDE:
                add_atomically(self.shared, early, count)
                count = 0
        add_atomically(self.shared, early, count)
        count = 0
        for i in range(CACHED if cache.used > EARLY else 0):
            cache.later[count] = cache.later[i]
            count += cache.later[i].occurrences != 0
        add_atomically(self.shared, cache.later, count)
        self.unflushed = cache.used = 0


cdef inline void clear_up_to(Cache* cache, Py_ssize_t ids) noexcept nogil:
    """Make the cache ready for this many ids. A small vocabulary touches little of it."""
    ids = min(ids, EARLY + 1)
    if ids > cache.used:
        memset(cache.early + cache.used, 0, 8 * (ids - cache.used))
        cache.used = ids
        if ids > EARLY:
            memset(cache.later, 0, sizeof(cache.later))


cdef inline void add_directly(
    Frequency* frequencies, const uint32_t* ids, const int32_t* counts, Py_ssize_t size, bint rows
) noexcept nogil:
    cdef Frequency missing = Frequency(0, 0)
    cdef Frequency* frequency
    cdef Py_ssize_t i
    for i in range(size):
        prefetch(frequencies + max(<int32_t>ids[min(i + AHEAD, size - 1)], 0))
        frequency = frequencies + ids[i] if rows or ids[i] != MISSING else &missing
        frequency.documents += rows
        frequency.occurrences += counts[i] if rows else 1


cdef inline void add_to_cache(
    SharedCounts shared, Cache* cache, const uint32_t* ids, const int32_t* counts, Py_ssize_t size,
    bint rows,
) noexcept nogil:
    """Whether an id is early, or else cached, is too uncertain to branch on."""
    cdef uint16_t later[STRIDE]
    cdef Pending evicted[STRIDE]
    cdef Py_ssize_t later_count = 0, count = 0, i, k
    cdef Pending* entry
    cdef Pending old
    cdef int64_t hit
    for i in range(size if cache.used > EARLY // 2 else 0):
        prefetch(cache.early + <uint16_t>ids[i])
    for i in range(size):
        cache.early[if_below(ids[i], EARLY, ids[i], EARLY)] += (
            <uint64_t>(counts[i] if rows else 1) << 32 | rows
        )
    for i in range(size if cache.used > EARLY else 0):
        later[later_count] = i
        later_count += <int32_t>ids[i] >= EARLY  # MISSING is negative.
    for k in range(later_count):
        i = later[k]
        entry = cache.later + (ids[i] & CACHED - 1)
        evicted[count] = old = entry[0]
        hit = -<int64_t>(old.id == ids[i])
        count += old.occurrences & ~hit != 0
        entry.id, entry.documents = ids[i], (old.documents & hit) + rows
        entry.occurrences = (old.occurrences & hit) + (counts[i] if rows else 1)
    if count:
        add_atomically(shared, evicted, count)


cdef void add_atomically(
    SharedCounts shared, const Pending* counts, Py_ssize_t size
) noexcept nogil:
    cdef Py_ssize_t i
    shared.enter()
    cdef Frequency* frequencies = shared.frequencies
    for i in range(min(AHEAD, size)):
        prefetch_to_write(frequencies + counts[i].id)
    for i in range(size):
        prefetch_to_write(frequencies + counts[min(i + AHEAD, size - 1)].id)
        if counts[i].documents:
            fetch_add64(<uint64_t*>&frequencies[counts[i].id].documents, counts[i].documents)
        fetch_add64(<uint64_t*>&frequencies[counts[i].id].occurrences, counts[i].occurrences)
    shared.leave()
