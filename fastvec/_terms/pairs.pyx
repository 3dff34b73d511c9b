"""Counts word n-grams as pairs of ids: that of the first n - 1 words, and that of the last.

The pairs are first divided into buckets by their left id. A bucket's distinct pairs then fit the
cache and belong to one thread, which puts those that are common enough in order.
"""

cimport cython
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from fastvec._runtime.interrupt cimport poll_at, poll_interrupt
from fastvec._runtime.memory cimport address, place_result, result_array
from fastvec._runtime.simd cimport fold_product, highest_bit, if_below, load64, prefetch, unlikely
from fastvec._terms.counts cimport Frequency
from fastvec._terms.spans cimport END, MISSING
from fastvec._terms.table cimport MAX_TERMS

import secrets

import numpy as np

cdef enum:
    SAMPLED = 8  # Ids in the sample for each bucket.
    BUCKET_ITEMS = 1 << 13
    UNPAIRED = MOST_BUCKETS  # The bucket of what begins no n-gram that can survive.
    BLOCK_BITS = 14  # The directory has up to twice this many entries, so it stays in the cache.
    MOST_DIGIT_BITS = 11
    LONG_RUN = 1 << 16  # Of a bucket's items in one slice. Repetitive text can fill one bucket.
    NEW_DOCUMENT = 1 << 30

ITEMS_PER_SAMPLE = BUCKET_ITEMS // SAMPLED

cdef uint64_t SEED = secrets.randbits(64)  # So that no text can be prepared to collide.


# One place in the text.
cdef struct Item:
    uint32_t left  # With NEW_DOCUMENT, if the bucket's item before this is in another document.
    uint32_t right  # MISSING if there is none. Once counted, its pair's place in the bucket.


# The items of some chunks, by bucket and then in the order of the text.
cdef struct Slice:
    Item* items
    int64_t* starts  # Of each bucket, and the end of the last.
    bint resumes  # Whether it and the slice before hold nothing but segments of one document.


cdef struct Sums:
    uint32_t documents
    uint32_t occurrences
    uint32_t mark  # At first its last document, and then its place in the bucket or MISSING.


cdef packed struct Ranked:
    uint64_t key
    uint32_t number


@cython.final
cdef class Pairs:
    """The n-grams that extend by one word the terms with the ids `lefts`, a range.

    They get the ids after those, in the order of their own two. A sorted `sample` of the text's
    left ids sets the buckets. Counting bigrams also counts the documents of the `words`.

    The text is divided into `slices` of chunks. A chunk has `streams` of ids: its words, its
    bigrams and so on, with each n-gram in the place of its last word. No n-gram is extended from
    the last place, which is an END unless the next chunk begins with it. Call the methods in the
    order in which they stand; the calls of one method may run at once.
    """

    def __init__(self, TermCounts words not None, Py_ssize_t n, lefts, sample, Py_ssize_t slices):
        self.words, self.n, self.slice_count, self.stop_id = words, n, slices, lefts.stop
        self.directory_buffer, self.bucket_buffer, self.slice_buffer = Buffer(), Buffer(), Buffer()
        self.slice_buffer.reserve(slices * sizeof(Slice))
        self.item_owners = [None] * slices
        cdef Py_ssize_t size = len(sample)
        cdef Py_ssize_t step = max(<Py_ssize_t>SAMPLED, size // MOST_BUCKETS + 1)
        cdef const uint32_t* sampled = <uint32_t*>address(sample, size, 4)
        cdef uint32_t first = lefts.start, block, bucket = 0
        cdef int shift = max(highest_bit(len(lefts) | 1) - BLOCK_BITS, 0)
        cdef uint32_t blocks = (len(lefts) >> shift) + 1
        cdef uint16_t* directory = <uint16_t*>self.directory_buffer.reserve(2 * (blocks + 1))
        cdef Py_ssize_t taken = step
        self.buckets = <Bucket*>self.bucket_buffer.reserve((size // step + 2) * sizeof(Bucket))
        self.buckets[0].first_left = first
        for block in range(blocks):
            if block and taken < size and sampled[taken] - first >> shift <= block:
                bucket += 1
                self.buckets[bucket].first_left = first + (block << shift)
                while taken < size and sampled[taken] - first >> shift <= block:
                    taken += step
            directory[block] = bucket
        directory[blocks], self.bucket_count = UNPAIRED, bucket + 1
        self.buckets[self.bucket_count].first_left = lefts.stop
        self.directory = Directory(directory, first, blocks, shift)

    def scatter(self, Py_ssize_t index, list chunks not None, bint resumes):
        """Write a slice's items to their buckets. Returns where each starts, and the last ends."""
        cdef Item* cursors[MOST_BUCKETS + 1]
        cdef uint32_t last_documents[MOST_BUCKETS + 1]
        cdef int64_t sizes[MOST_BUCKETS + 1]
        cdef Directory directory = self.directory
        cdef const uint32_t* words
        cdef const uint32_t* lefts
        cdef uint32_t document = 1, bucket, following
        cdef Py_ssize_t size, i
        cdef Item unpaired
        memset(sizes, 0, sizeof(sizes))
        for chunk in chunks:
            size = len(chunk.streams[0])
            lefts = <uint32_t*>address(chunk.streams[self.n - 2], size, 4)
            with nogil:
                for i in range(size - 1):
                    sizes[bucket_of(directory, lefts[i])] += 1
                    poll_at(i, 1)
        size = 0
        for i in range(self.bucket_count):
            sizes[i], size = size, size + sizes[i]
        sizes[self.bucket_count] = size
        starts = result_array(sizes, self.bucket_count + 1, np.int64)
        cdef Slice* slice = slices_of(self) + index
        slice.starts, slice.resumes = <int64_t*>address(starts, 0, 8), resumes
        self.item_owners[index] = starts, place_result(size * sizeof(Item), <char**>&slice.items)
        open_buckets(self, slice, cursors, &unpaired)
        memset(last_documents, 0, sizeof(last_documents))
        for chunk in chunks:
            size = len(chunk.streams[0])
            words = <uint32_t*>address(chunk.streams[0], size, 4)
            lefts = <uint32_t*>address(chunk.streams[self.n - 2], size, 4)
            with nogil:
                following = bucket_of(directory, lefts[0]) if size else UNPAIRED
                for i in range(size - 1):
                    # An n-gram is no commoner than its first n - 1 words, or than its last.
                    bucket, following = following, bucket_of(directory, lefts[i + 1])
                    cursors[bucket][0] = Item(
                        lefts[i] | NEW_DOCUMENT * (last_documents[bucket] != document),
                        if_below(following, UNPAIRED, words[i + 1], MISSING),
                    )
                    cursors[bucket] += bucket != UNPAIRED
                    last_documents[bucket] = document
                    document += words[i] == END
                    poll_at(i, 1)
            document += not chunk.continues
        return starts

    def count(self, Py_ssize_t first, Py_ssize_t stop, limits):
        """These buckets' pairs that reach the lower `limits`, each as a row: see `Pair`."""
        cdef Buffer item_buffer = Buffer(), slot_buffer = Buffer(), key_buffer = Buffer()
        cdef Buffer sum_buffer = Buffer(), found = Buffer()
        cdef Frequency fewest = Frequency(limits[0], limits[2])
        cdef Py_ssize_t total = 0, bucket, size, most, distinct
        cdef Item* items
        cdef uint64_t* keys
        cdef Sums* sums
        cdef Pair* pairs
        cdef int bits
        with nogil:
            for bucket in range(first, stop):
                size = collect_items(self, bucket, item_buffer)
                items = <Item*>item_buffer.data
                if self.n == 2:
                    count_word_documents(self, bucket, items, size, sum_buffer)
                most = self.buckets[bucket + 1].first_left - self.buckets[bucket].first_left
                most = min(size, most * (self.words.terms.size + 1))  # Distinct pairs.
                bits = min(highest_bit(most | 1) + (3 if most <= BUCKET_ITEMS else 2), 32)
                keys = <uint64_t*>key_buffer.reserve(8 * (most + 2))
                distinct = number_pairs(
                    items, size, <uint32_t*>slot_buffer.reserve(4LL << bits), bits, keys
                )
                sums = <Sums*>sum_buffer.reserve(distinct * sizeof(Sums))
                sum_pairs(items, size, sums, distinct)
                pairs = <Pair*>found.reserve(
                    (total + distinct) * sizeof(Pair), total * sizeof(Pair)
                )
                self.buckets[bucket].size = keep_pairs(
                    self, bucket, keys, sums, distinct, fewest, pairs + total, slot_buffer
                )
                total += self.buckets[bucket].size
                return_items(self, bucket, items, sums)
        return result_array(found.data, 4 * total, np.uint32).reshape(-1, 4)

    def prune(self, Py_ssize_t first, Py_ssize_t stop, found, limits):
        """What `count` would have `found` with these higher `limits`."""
        cdef Pair* pairs = <Pair*>address(found, 4 * len(found), 4)
        cdef int64_t documents = limits[0], occurrences = limits[2]
        cdef const Pair* old = pairs
        cdef Buffer scratch = Buffer()
        cdef Py_ssize_t total = 0, bucket, index, i
        cdef uint32_t size, kept, keeps
        cdef uint32_t* places
        cdef Slice slice
        with nogil:
            for bucket in range(first, stop):
                size, kept = self.buckets[bucket].size, 0
                places = <uint32_t*>scratch.reserve(4 * (size + 1LL))
                for i in range(size):
                    keeps = (old[i].documents >= documents) & (old[i].occurrences >= occurrences)
                    pairs[total + kept], places[i] = old[i], kept | keeps - 1
                    kept += keeps
                places[size] = MISSING
                for index in range(self.slice_count):
                    slice = slices_of(self)[index]
                    for i in range(slice.starts[bucket], slice.starts[bucket + 1]):
                        slice.items[i].right = places[min(slice.items[i].right, size)]
                    poll_after(slice.starts[bucket + 1] - slice.starts[bucket])
                self.buckets[bucket].size, old, total = kept, old + size, total + kept
        return result_array(pairs, 4 * total, np.uint32).reshape(-1, 4)

    def number(self, list tasks not None, list found not None):
        """Give ids to the pairs that were `found` for each slice of the buckets."""
        cdef const Pair* pairs
        cdef Py_ssize_t bucket
        self.found = found
        for buckets, some in zip(tasks, found):
            pairs = <Pair*>address(some, 4 * len(some), 4)
            for bucket in range(buckets.start, buckets.stop):
                self.buckets[bucket].pairs, self.buckets[bucket].first_id = pairs, self.stop_id
                pairs += self.buckets[bucket].size
                self.stop_id += self.buckets[bucket].size
        if self.stop_id > MAX_TERMS:
            raise ValueError(f"There are over {MAX_TERMS:,} distinct terms, the limit.")

    def gather(self, Py_ssize_t index, list chunks not None):
        """Append to each chunk the stream of its n-grams' ids, with MISSING for those dropped."""
        cdef Item* cursors[MOST_BUCKETS + 1]
        cdef Item unpaired = Item(0, MISSING)
        cdef Slice* slice = slices_of(self) + index
        cdef Directory directory = self.directory
        cdef const uint32_t* lefts
        cdef uint32_t* ids
        cdef uint32_t bucket, first_id, place
        cdef Py_ssize_t size, i
        cdef Buffer owner
        open_buckets(self, slice, cursors, &unpaired)
        with nogil:  # In order, which also brings the items into the cache.
            for bucket in range(self.bucket_count):
                first_id = self.buckets[bucket].first_id
                for i in range(slice.starts[bucket], slice.starts[bucket + 1]):
                    place = slice.items[i].right
                    slice.items[i].right = first_id + place | -<uint32_t>(place == MISSING)
        for chunk in chunks:
            size = len(chunk.streams[0])
            lefts = <uint32_t*>address(chunk.streams[self.n - 2], size, 4)
            owner = place_result(4 * size, <char**>&ids)
            with nogil:
                ids[0] = MISSING
                for i in range(size - 1):
                    bucket = bucket_of(directory, lefts[i])
                    ids[i + 1] = cursors[bucket].right
                    cursors[bucket] += bucket != UNPAIRED
                    poll_at(i, 1)
            chunk.streams.append(np.frombuffer(owner, np.uint32, size, <char*>ids - owner.data))
        self.item_owners[index] = None

    def drop_items(self):
        """Free what `gather` has not."""
        self.item_owners = None

    def lefts(self, Py_ssize_t first, Py_ssize_t stop):
        """The first left id of these buckets, and the one after their last."""
        return self.buckets[first].first_left, self.buckets[stop].first_left


cdef inline Slice* slices_of(Pairs pairs) noexcept nogil:
    return <Slice*>pairs.slice_buffer.data


cdef inline int poll_after(Py_ssize_t items) except -1 nogil:
    return poll_interrupt() if items > LONG_RUN else 0


cdef void open_buckets(Pairs pairs, Slice* slice, Item** cursors, Item* unpaired) noexcept nogil:
    cdef Py_ssize_t bucket
    for bucket in range(pairs.bucket_count):
        cursors[bucket] = slice.items + slice.starts[bucket]
    cursors[UNPAIRED] = unpaired


cdef Py_ssize_t collect_items(Pairs pairs, Py_ssize_t bucket, Buffer out) except -1 nogil:
    """Copy a bucket's items from every slice, and return their number."""
    cdef const Slice* slices = slices_of(pairs)
    cdef Py_ssize_t size = 0, index, start, count
    cdef bint begun = False  # Whether an item of this slice's first document has been copied.
    for index in range(pairs.slice_count):
        size += slices[index].starts[bucket + 1] - slices[index].starts[bucket]
        prefetch(slices[index].items + slices[index].starts[bucket])
    cdef Item* items = <Item*>out.reserve(size * sizeof(Item))
    for index in range(pairs.slice_count):
        start = slices[index].starts[bucket]
        count = slices[index].starts[bucket + 1] - start
        begun &= slices[index].resumes
        if count:
            memcpy(items, slices[index].items + start, count * sizeof(Item))
            items.left &= ~(NEW_DOCUMENT * begun)
            items, begun = items + count, True
            poll_after(count)
    return size


cdef int return_items(
    Pairs pairs, Py_ssize_t bucket, const Item* items, const Sums* sums
) except -1 nogil:
    """Write to the slices the place of each collected item's pair."""
    cdef Py_ssize_t index, count, i
    cdef Slice slice
    for index in range(pairs.slice_count):
        slice = slices_of(pairs)[index]
        slice.items += slice.starts[bucket]
        count = slice.starts[bucket + 1] - slice.starts[bucket]
        for i in range(count):
            slice.items[i].right = sums[items[i].right].mark
        items += count
        poll_after(count)
    return 0


cdef int count_word_documents(
    Pairs pairs, Py_ssize_t bucket, const Item* items, Py_ssize_t size, Buffer scratch
) except -1 nogil:
    cdef uint32_t first = pairs.buckets[bucket].first_left, document = 0, word
    cdef Py_ssize_t words = pairs.buckets[bucket + 1].first_left - first, i
    cdef uint32_t* last_documents = <uint32_t*>scratch.reserve(4 * words)
    cdef Frequency* frequencies = <Frequency*>pairs.words.buffer.data + first
    memset(last_documents, 0, 4 * words)
    for i in range(size):
        document += items[i].left // NEW_DOCUMENT
        word = items[i].left % NEW_DOCUMENT - first
        frequencies[word].documents += last_documents[word] != document
        last_documents[word] = document
        poll_at(i, 1)
    return 0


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


cdef int sum_pairs(
    const Item* items, Py_ssize_t size, Sums* sums, Py_ssize_t distinct
) except -1 nogil:
    cdef uint32_t document = 0
    cdef Sums* pair
    cdef Py_ssize_t i
    memset(sums, 0, distinct * sizeof(Sums))
    for i in range(size):
        document += items[i].left // NEW_DOCUMENT
        pair = sums + items[i].right
        pair.documents += pair.mark != document
        pair.occurrences += 1
        pair.mark = document
        poll_at(i, 1)
    return 0


cdef Py_ssize_t keep_pairs(
    Pairs pairs, Py_ssize_t bucket, const uint64_t* keys, Sums* sums, Py_ssize_t distinct,
    Frequency fewest, Pair* out, Buffer scratch,
) except -1 nogil:
    """Write in order the pairs that are common enough, and return their number."""
    cdef Ranked* ranked = <Ranked*>scratch.reserve(2 * distinct * sizeof(Ranked))
    cdef uint32_t first = pairs.buckets[bucket].first_left, number
    cdef uint32_t lefts = pairs.buckets[bucket + 1].first_left - first
    cdef int right_bits = highest_bit(pairs.words.terms.size | 1) + 1
    cdef Py_ssize_t kept = 0, i
    cdef uint64_t left
    for i in range(1, distinct):
        left = <uint32_t>keys[i] - first
        ranked[kept] = Ranked(left << right_bits | keys[i] >> 32, i)
        kept += (
            (keys[i] >> 32 != MISSING)
            & (sums[i].documents >= fewest.documents)
            & (sums[i].occurrences >= fewest.occurrences)
        )
        sums[i].mark = MISSING
    ranked = sort_by_key(ranked, kept, right_bits + highest_bit(lefts | 1) + 1)
    for i in range(kept):
        number = ranked[i].number
        out[i] = Pair(
            sums[number].documents, sums[number].occurrences, <uint32_t>keys[number],
            keys[number] >> 32,
        )
        sums[number].mark = i
    return kept


cdef Ranked* sort_by_key(Ranked* ranked, Py_ssize_t size, int key_bits) except NULL nogil:
    """A radix sort, whose result is in `ranked` or in as much room after it."""
    cdef uint32_t places[1 << MOST_DIGIT_BITS]
    cdef int passes = (key_bits - 1) // min(highest_bit(size | 32) + 1, MOST_DIGIT_BITS) + 1
    cdef int bits = (key_bits - 1) // passes + 1, shift = 0
    cdef uint32_t mask = (1 << bits) - 1, total, digit
    cdef Ranked* spare = ranked + size
    cdef Py_ssize_t i
    while shift < key_bits:
        memset(places, 0, 4 << bits)
        for i in range(size):
            places[ranked[i].key >> shift & mask] += 1
        total = 0
        for digit in range(mask + 1):
            places[digit], total = total, total + places[digit]
        for i in range(size):
            digit = ranked[i].key >> shift & mask
            spare[places[digit]] = ranked[i]
            places[digit] += 1
            poll_at(i, 2)
        ranked, spare, shift = spare, ranked, shift + bits
    return ranked
