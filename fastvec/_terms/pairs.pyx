"""Counts word n-grams as pairs of ids: that of the first n - 1 words, and that of the last.

The pairs are first divided into buckets by their left id. A bucket's distinct pairs then fit the
cache and belong to one thread, and only those that are common enough are written out as text.
"""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer, address, place_result, result_array
from fastvec._runtime.simd cimport fold_product, highest_bit, if_below, load64, prefetch, unlikely
from fastvec._terms.counts cimport Frequency, TermCounts
from fastvec._terms.keys cimport (
    KEY_SIZE, Key, arena_bytes, is_long, key_word, long_length, long_tail, long_text, term_length,
    write_term,
)
from fastvec._terms.spans cimport END, MISSING
from fastvec._terms.table cimport TermTable

import secrets

import numpy as np

cdef enum:
    BUCKET_ITEMS = 1 << 13
    MOST_BUCKETS = 1 << 12
    UNPAIRED = MOST_BUCKETS  # The bucket of what begins no n-gram that can survive.
    LONGEST_WORD = 1 << 24
    NEW_DOCUMENT = 1 << 30
    AHEAD = 16
    SPACE = 32

cdef uint64_t SEED = secrets.randbits(64)  # So that no text can be prepared to collide.


# One place in the text.
cdef struct Item:
    uint32_t left  # With NEW_DOCUMENT, if the bucket's item before this is in another document.
    uint32_t right  # MISSING if there is none. Once counted, the number of its pair.


cdef struct Pair:
    uint32_t documents
    uint32_t occurrences
    uint32_t left
    uint32_t right


@cython.final
cdef class Pairs:
    """Appends to `counts` the n-grams that extend its terms from id `first` on by one word.

    The text is divided into `slices` of chunks. A chunk has `streams` of ids: its words, its
    bigrams and so on, with each n-gram in the place of its last word. No n-gram is extended from
    the last place, which is an END unless the chunk `continues` in the next. Call the methods in
    the order in which they stand; the calls of one method may run at once.
    """

    cdef TermCounts counts
    cdef uint32_t first, size
    cdef Py_ssize_t n, slices, buckets
    cdef int64_t fewest_documents, fewest_occurrences
    cdef Buffer bucket_buffer, start_buffer, item_buffer
    cdef uint16_t* bucket_of  # By id, less `first`. After the last comes UNPAIRED.
    cdef uint32_t lefts[MOST_BUCKETS + 1]  # The first id of each bucket.
    cdef int64_t* starts  # Of the items, by slice and bucket. The first slice's start the buckets.
    cdef Item* items

    def __init__(self, TermCounts counts not None, first, n, limits, Py_ssize_t slices):
        self.counts, self.first, self.n, self.slices = counts, first, n, slices
        self.size = counts.terms.size - first
        self.fewest_documents, _, self.fewest_occurrences = limits
        self.bucket_buffer, self.start_buffer, self.item_buffer = Buffer(), Buffer(), Buffer()
        self.bucket_of = <uint16_t*>self.bucket_buffer.reserve(2 * (<Py_ssize_t>self.size + 1))
        cdef const Frequency* frequency = counts.frequencies() + self.first
        # Two buckets in a row hold more than this, and each level has fewer items than words.
        cdef int64_t most = max(<int64_t>BUCKET_ITEMS, 2 * counts.length // (MOST_BUCKETS - 2) + 1)
        cdef int64_t held = 0, weight
        cdef Py_ssize_t i, bucket = 0
        self.lefts[0] = self.first
        with nogil:
            for i in range(self.size):
                weight = frequency[i].occurrences
                # The words' documents are not known until `count`.
                weight *= (weight >= self.fewest_occurrences) & (
                    (weight if self.n == 2 else frequency[i].documents) >= self.fewest_documents
                )
                if held + weight > most and held:
                    bucket, held = bucket + 1, 0
                    self.lefts[bucket] = self.first + i
                held += weight
                self.bucket_of[i] = if_below(0, weight, bucket, UNPAIRED)
        self.buckets = bucket + 1
        self.lefts[self.buckets], self.bucket_of[self.size] = counts.terms.size, UNPAIRED
        self.starts = <int64_t*>self.start_buffer.reserve(8 * slices * (self.buckets + 1))

    cdef inline uint32_t bucket(self, uint32_t id) noexcept nogil:
        return self.bucket_of[min(id - self.first, self.size)]

    def classify(self, Py_ssize_t slice, list chunks not None):
        """Count a slice's items in each bucket."""
        cdef int64_t sizes[MOST_BUCKETS + 1]
        cdef const uint32_t* lefts
        cdef Py_ssize_t size, i
        memset(sizes, 0, sizeof(sizes))
        for chunk in chunks:
            streams = chunk.streams
            size = len(streams[0])
            lefts = <uint32_t*>address(streams[self.n - 2], size, 4)
            with nogil:
                for i in range(size - 1):
                    sizes[self.bucket(lefts[i])] += 1
                    poll_at(i, 1)
        memcpy(self.starts + slice * (self.buckets + 1), sizes, 8 * (self.buckets + 1))

    def allocate(self):
        """Returns where each bucket's items start, and where the last one's end."""
        cdef Py_ssize_t bucket, slice
        cdef int64_t total = 0
        cdef int64_t* start
        for bucket in range(self.buckets):
            for slice in range(self.slices):
                start = self.starts + slice * (self.buckets + 1) + bucket
                start[0], total = total, total + start[0]
        self.starts[self.buckets] = total
        self.items = <Item*>self.item_buffer.reserve(total * sizeof(Item))
        return np.frombuffer(self.start_buffer, np.int64, self.buckets + 1)

    cdef void open_buckets(self, Py_ssize_t slice, Item** cursors) noexcept nogil:
        cdef Py_ssize_t bucket
        for bucket in range(self.buckets):
            cursors[bucket] = self.items + self.starts[slice * (self.buckets + 1) + bucket]

    def scatter(self, Py_ssize_t slice, list chunks not None, Py_ssize_t opening):
        """Write a slice's items to their buckets, in the order of the text.

        Its first document began with the slice `opening`.
        """
        cdef Item* cursors[MOST_BUCKETS + 1]
        cdef uint32_t last_documents[MOST_BUCKETS + 1]
        cdef const uint32_t* words
        cdef const uint32_t* lefts
        cdef uint32_t document = 1, bucket, following
        cdef Py_ssize_t size, i
        cdef Item unpaired
        self.open_buckets(slice, cursors)
        cursors[UNPAIRED] = &unpaired
        memset(last_documents, 0, sizeof(last_documents))
        cdef const int64_t* opened = self.starts + opening * (self.buckets + 1)
        for i in range(self.buckets):
            last_documents[i] = cursors[i] != self.items + opened[i]
        for chunk in chunks:
            streams = chunk.streams
            size = len(streams[0])
            words = <uint32_t*>address(streams[0], size, 4)
            lefts = <uint32_t*>address(streams[self.n - 2], size, 4)
            with nogil:
                following = self.bucket(lefts[0]) if size else UNPAIRED
                for i in range(size - 1):
                    # An n-gram is no commoner than its first n - 1 words, or than its last.
                    bucket, following = following, self.bucket(lefts[i + 1])
                    cursors[bucket][0] = Item(
                        lefts[i] | NEW_DOCUMENT * (last_documents[bucket] != document),
                        if_below(following, UNPAIRED, words[i + 1], MISSING),
                    )
                    cursors[bucket] += bucket != UNPAIRED
                    last_documents[bucket] = document
                    document += words[i] == END
                    poll_at(i, 1)
            document += not chunk.continues

    def count(self, Py_ssize_t first, Py_ssize_t stop):
        """These buckets' pairs that are not too rare: documents, occurrences, left and right id."""
        cdef Buffer slot_buffer = Buffer(), key_buffer = Buffer(), sum_buffer = Buffer()
        cdef Buffer found = Buffer()
        cdef Py_ssize_t kept = 0, bucket, size, distinct, i
        cdef Item* items
        cdef uint64_t* keys
        cdef Sums* sums
        cdef Pair* pairs
        cdef uint32_t keeps
        cdef int bits
        with nogil:
            for bucket in range(first, stop):
                items = self.items + self.starts[bucket]
                size = self.starts[bucket + 1] - self.starts[bucket]
                if self.n == 2:
                    self.count_word_documents(bucket, items, size, sum_buffer)
                bits = min(highest_bit(size | 1) + (3 if size <= BUCKET_ITEMS else 2), 32)
                keys = <uint64_t*>key_buffer.reserve(8 * (size + 2))
                distinct = number_pairs(
                    items, size, <uint32_t*>slot_buffer.reserve(4LL << bits), bits, keys
                )
                sums = <Sums*>sum_buffer.reserve(distinct * sizeof(Sums))
                sum_pairs(items, size, sums, distinct)
                pairs = <Pair*>found.reserve((kept + distinct) * sizeof(Pair), kept * sizeof(Pair))
                for i in range(1, distinct):
                    pairs[kept] = Pair(
                        sums[i].documents, sums[i].occurrences, <uint32_t>keys[i], keys[i] >> 32
                    )
                    keeps = (keys[i] >> 32 != MISSING) & reaches(
                        pairs + kept, self.fewest_documents, self.fewest_occurrences
                    )
                    keys[i] = <uint32_t>kept | keeps - 1
                    kept += keeps
                for i in range(size):
                    items[i].right = keys[items[i].right]
        return result_array(found.data, 4 * kept, np.uint32).reshape(-1, 4)

    cdef int count_word_documents(
        self, Py_ssize_t bucket, const Item* items, Py_ssize_t size, Buffer scratch
    ) except -1 nogil:
        cdef uint32_t first = self.lefts[bucket], document = 0, word
        cdef Py_ssize_t words = self.lefts[bucket + 1] - first, i
        cdef uint32_t* last_documents = <uint32_t*>scratch.reserve(4 * words)
        cdef Frequency* frequencies = <Frequency*>self.counts.buffer.data + first
        memset(last_documents, 0, 4 * words)
        for i in range(size):
            document += items[i].left // NEW_DOCUMENT
            word = items[i].left % NEW_DOCUMENT - first
            frequencies[word].documents += last_documents[word] != document
            last_documents[word] = document
        return 0

    def measure(self, found, limits):
        """How many of the pairs `found` reach the lower `limits`, and their bytes in the arena."""
        cdef Py_ssize_t size = len(found), terms = 0, arena_size = 0, i
        cdef const Pair* pairs = <Pair*>address(found, 4 * size, 4)
        cdef const Key* keys = self.counts.terms.keys
        cdef const char* arena = self.counts.terms.arena.data
        cdef int64_t documents = limits[0], occurrences = limits[2]
        with nogil:
            for i in range(size):
                prefetch(keys + pairs[min(i + AHEAD, size - 1)].right)
                if reaches(pairs + i, documents, occurrences):
                    terms += 1
                    arena_size += arena_bytes(
                        term_length(arena, keys[pairs[i].left]) + 1
                        + term_length(arena, keys[pairs[i].right])
                    )
        return terms, arena_size + KEY_SIZE if arena_size else 0  # See `write_term`.

    def reserve(self, Py_ssize_t terms, Py_ssize_t arena_size):
        """Make room for all that was measured. Returns its first id and its place in the arena."""
        start = self.counts.terms.size, self.counts.terms.arena_size
        with nogil:
            self.counts.extend_unset(terms, arena_size)
        return start

    def write(self, int first, int stop, found, limits, uint32_t id, Py_ssize_t place):
        """Write as terms what `measure` counted of these buckets, from `id` and `place` on."""
        cdef Py_ssize_t size = len(found), i
        cdef const Pair* pairs = <Pair*>address(found, 4 * size, 4)
        cdef Buffer id_buffer = Buffer()
        cdef uint32_t* ids = <uint32_t*>id_buffer.reserve(4 * (size + 1))
        cdef Key* keys = self.counts.terms.keys
        cdef char* arena = self.counts.terms.arena.data
        cdef Frequency* frequencies = <Frequency*>self.counts.buffer.data
        cdef int64_t documents = limits[0], occurrences = limits[2]
        with nogil:
            for i in range(size):
                prefetch(keys + pairs[min(i + AHEAD, size - 1)].right)
                ids[i] = MISSING
                if reaches(pairs + i, documents, occurrences):
                    keys[id] = join(arena, keys[pairs[i].left], keys[pairs[i].right], &place)
                    frequencies[id] = Frequency(pairs[i].documents, pairs[i].occurrences)
                    ids[i], id = id, id + 1
            ids[size] = MISSING
            for i in range(self.starts[first], self.starts[stop]):
                self.items[i].right = ids[min(self.items[i].right, <uint32_t>size)]

    def gather(self, Py_ssize_t slice, list chunks not None):
        """Append to each chunk the stream of its n-grams' ids, with MISSING for those dropped."""
        cdef Item* cursors[MOST_BUCKETS + 1]
        cdef Item unpaired = Item(0, MISSING)
        cdef const uint32_t* lefts
        cdef uint32_t* ids
        cdef uint32_t bucket
        cdef Py_ssize_t size, i
        cdef Buffer owner
        self.open_buckets(slice, cursors)
        cursors[UNPAIRED] = &unpaired
        for chunk in chunks:
            streams = chunk.streams
            size = len(streams[0])
            lefts = <uint32_t*>address(streams[self.n - 2], size, 4)
            owner = place_result(4 * size, <char**>&ids)
            with nogil:
                ids[0] = MISSING
                for i in range(size - 1):
                    bucket = self.bucket(lefts[i])
                    ids[i + 1] = cursors[bucket].right
                    prefetch(<void*>(<size_t>cursors[bucket] + 64))
                    cursors[bucket] += bucket != UNPAIRED
                    poll_at(i, 1)
            streams.append(np.frombuffer(owner, np.uint32, size, <char*>ids - owner.data))


def can_pair(TermTable words not None, Py_ssize_t start, Py_ssize_t stop):
    """Whether pairs of these ids stand for distinct terms. They may not if a word holds a space."""
    cdef const uint8_t* text
    cdef Py_ssize_t id
    cdef bint can = True
    with nogil:
        for id in range(start, min(stop, words.size)):
            if is_long(words.keys[id]):
                text = long_text(words.arena.data, words.keys[id])
                can &= long_length(text) < LONGEST_WORD
                can &= not memchr(text, SPACE, long_length(text))
            else:
                can &= not has_space(words.keys[id].head) | has_space(words.keys[id].tail)
    return can


cdef inline uint64_t has_space(uint64_t word) noexcept nogil:
    word ^= 0x2121212121212121ULL
    return word - 0x0101010101010101ULL & ~word & 0x8080808080808080ULL


cdef struct Sums:
    uint32_t documents
    uint32_t occurrences
    uint32_t last_document


cdef inline bint reaches(const Pair* pair, int64_t documents, int64_t occurrences) noexcept nogil:
    return (pair.documents >= documents) & (pair.occurrences >= occurrences)


cdef Py_ssize_t number_pairs(
    Item* items, Py_ssize_t size, uint32_t* slots, int bits, uint64_t* keys
) except -1 nogil:
    """Replace each right id by a number for its pair, from 1 on. Returns the next number."""
    cdef uint64_t key, seed = SEED
    cdef uint32_t mask = (1ULL << bits) - 1, unused = 1, slot, number, new
    cdef Py_ssize_t i
    memset(slots, 0, 4LL << bits)
    for i in range(size):
        key = load64(<uint8_t*>(items + i)) & ~<uint64_t>NEW_DOCUMENT
        slot = fold_product(key ^ seed, 0x9E3779B97F4A7C15ULL) * 0x9E3779B97F4A7C15ULL >> 64 - bits
        number = slots[slot]
        keys[0] = key  # So an empty slot matches, and only a collision takes a branch.
        while unlikely(keys[number] != key):
            slot = slot + 1 & mask
            number = slots[slot]
        new = number == 0
        keys[unused] = key
        items[i].right = slots[slot] = if_below(number, 1, unused, number)
        unused += new
        poll_at(i, 2)
    return unused


cdef void sum_pairs(
    const Item* items, Py_ssize_t size, Sums* sums, Py_ssize_t distinct
) noexcept nogil:
    cdef uint32_t document = 0
    cdef Sums* pair
    cdef Py_ssize_t i
    memset(sums, 0, distinct * sizeof(Sums))
    for i in range(size):
        document += items[i].left // NEW_DOCUMENT
        pair = sums + items[i].right
        pair.documents += pair.last_document != document
        pair.occurrences += 1
        pair.last_document = document


cdef inline Key join(char* arena, Key left, Key right, Py_ssize_t* place) noexcept nogil:
    """The key of two terms with a space between. If that is long, it is written at `place`."""
    cdef uint8_t short[2 * KEY_SIZE]
    cdef uint32_t length = term_length(arena, left) + 1 + term_length(arena, right)
    cdef uint8_t* text = &short[0] if length <= KEY_SIZE else <uint8_t*>arena + place[0] + 4
    cdef Py_ssize_t middle = write_term(arena, left, text)
    text[middle] = SPACE
    write_term(arena, right, text + middle + 1)
    cdef Key key = Key(key_word(load64(text), length), key_word(load64(text + 8), length - 8LL))
    if length > KEY_SIZE:
        memcpy(text - 4, &length, 4)
        key.tail = long_tail(place[0])
        place[0] += arena_bytes(length)
    return key
