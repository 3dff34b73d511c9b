"""The term table: gives each distinct term an id, in order of arrival, and finds it again."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int64_t, uint16_t
from libc.string cimport memcmp, memcpy, memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport fold_product, load64, prefetch
from fastvec._terms.spans cimport MAX_TEXT, MISSING, Numbering, Span

import secrets

import numpy as np

from fastvec._runtime.arrays import narrowest

cdef enum:
    MAX_TERMS = 1 << 30
    GROUP = 256  # Terms looked up together, so that their cache misses overlap.
    FEWEST_SLOTS = 1 << 12
    SPARSE_SLOTS = 1 << 18  # Up to this size, a table is kept a quarter full and not half.

# Seeded, so that no text can be prepared to collide. No id depends on the seeds.
cdef uint64_t HEAD_SEED = secrets.randbits(64), TAIL_SEED = secrets.randbits(64)
cdef uint64_t UNPLACED = 0xFFFFFFFFFFFFFFFFULL  # The tail of a long term that is being sought.

cdef Key KEY_MASKS[KEY_SIZE + 2]
memset(KEY_MASKS, 0, sizeof(KEY_MASKS))
for filled in range(KEY_SIZE + 2):
    memset(&KEY_MASKS[filled], 0xFF, min(filled, KEY_SIZE))


cdef struct Group:
    Py_ssize_t count
    Key keys[GROUP]
    uint32_t hashes[GROUP]
    const uint8_t* texts[GROUP]  # These two only for long terms. A gap's text is NULL.
    uint32_t lengths[GROUP]


@cython.final
cdef class TermTable:
    """One thread may add to a table. Once it is indexed, any number may look terms up."""

    def __cinit__(self):
        self.key_buffer, self.arena, self.slot_buffer = Buffer(), Buffer(), Buffer()
        self.make_room(1, 0)

    def __init__(self, terms=()):
        self.extend(terms)

    def __len__(self):
        return self.size

    def __reduce__(self):
        data, lengths = self.pack()
        return unpack, (data, narrowest(lengths))

    def extend(self, terms):
        """Append strings, without looking for them first."""
        cdef bytes encoded
        for term in terms:
            if not isinstance(term, str):
                raise TypeError(f"Terms are strings, but {term!r} is a {type(term).__name__}.")
            encoded = str.encode(term, "utf-8", "surrogatepass")
            append_text(self, encoded, len(encoded))
            poll_at(self.size, 64)

    def strings(self, Py_ssize_t first=0):
        cdef uint8_t short[KEY_SIZE]
        cdef const uint8_t* text
        cdef Py_ssize_t id, length
        cdef list strings = []
        for id in range(first, self.size):
            if is_long(self.keys[id]):
                text = long_text(self.arena.data, self.keys[id])
                length = long_length(text)
            else:
                text, length = short, self.spell(id, short)
            strings.append(PyUnicode_DecodeUTF8(<const char*>text, length, "surrogatepass"))
            poll_at(id, 64)
        return strings

    def pack(self):
        """All terms as one UTF-8 string of bytes, and the length of each. See `unpack`."""
        lengths = np.empty(self.size, np.uint32)
        data = PyBytes_FromStringAndSize(NULL, self.spelled_size())
        cdef uint32_t* length = <uint32_t*>address(lengths, self.size, 4)
        cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(data)
        cdef Py_ssize_t id, size = 0
        with nogil:
            for id in range(self.size):
                length[id] = self.spell(id, out + size)
                size += length[id]
                poll_at(id, 4)
        return data[:size], lengths

    def select(self, ids):
        """A new table of the terms with these ids (uint32), in that order."""
        cdef TermTable chosen = TermTable()
        cdef Py_ssize_t count = len(ids), i
        cdef const uint32_t* id = <uint32_t*>address(ids, count, 4)
        if count and ids.max() >= self.size:
            raise IndexError("An id is not in the table.")
        with nogil:
            chosen.make_room(count, 0)
            for i in range(count):
                append_from(chosen, self, id[i])
                poll_at(i, 4)
        return chosen

    @property
    def is_indexed(self):
        return self.slots != NULL and self.indexed == self.size

    def index(self, Py_ssize_t spare=0, favoured=None):
        """Get ready for lookups. Threads may race to call this, as it works under the GIL.

        The `favoured` ids (uint32, the commonest term last) get the slots that are tried first.
        """
        cdef Py_ssize_t count = 0 if favoured is None else len(favoured), i
        cdef const uint32_t* ids = <uint32_t*>address(favoured, count, 4) if count else NULL
        cdef uint32_t first, slot
        if self.is_indexed and not spare:
            return
        if not self.update_index(spare):
            return  # Another thread may have finished during a poll, and be looking terms up.
        for i in range(count):
            first = slot = hash_stored(self, ids[i]) & self.mask
            while self.slots[slot] & self.mask != ids[i]:
                slot = (slot + 1) & self.mask
            self.slots[first], self.slots[slot] = self.slots[slot], self.slots[first]

    def drop_index(self):
        self.slot_buffer.release()
        self.slots, self.mask, self.indexed = NULL, 0, 0

    def find_terms(self, TermTable other not None, ids, Py_ssize_t start, Py_ssize_t stop):
        """For `other`'s ids from `start` to `stop`, write this table's, or MISSING, to `ids`."""
        cdef uint32_t* out = <uint32_t*>address(ids, other.size, 4)
        cdef Group group
        cdef Py_ssize_t i
        stop = min(stop, other.size)
        if not self.is_indexed:
            raise RuntimeError("The table is not indexed.")
        with nogil:
            while start < stop:
                group.count = min(GROUP, stop - start)
                for i in range(group.count):
                    group.keys[i] = other.keys[start + i]
                    group.hashes[i] = hash_stored(other, start + i)
                    prefetch(self.slots + (group.hashes[i] & self.mask))
                    if is_long(group.keys[i]):
                        group.texts[i] = long_text(other.arena.data, group.keys[i])
                        group.lengths[i] = long_length(group.texts[i])
                        group.keys[i].tail = UNPLACED
                look_up(self, &group, out + start, False)
                start += GROUP

    def add_terms(self, TermTable other not None):
        """Add those of `other`'s terms that are new, and return the id here of each."""
        ids = np.empty(other.size, np.uint32)
        self.index()
        self.find_terms(other, ids, 0, other.size)
        self.append_missing(other, <uint32_t*>address(ids, other.size, 4))
        return ids

    cdef int number(self, const Spans* batch, uint32_t* ids, bint add) except -1 nogil:
        cdef Group group
        cdef Py_ssize_t start = 0
        while start < batch.count:
            group.count = min(GROUP, batch.count - start)
            if add:
                self.make_room(group.count, 0)
                self.update_index(group.count)
            load_spans(self, &group, batch.text, batch.spans + start)
            look_up(self, &group, ids + start, add)
            start += GROUP
        return 0

    cdef int make_room(self, Py_ssize_t terms, Py_ssize_t arena_size) except -1 nogil:
        if self.size + terms > MAX_TERMS:
            with gil:
                raise ValueError(f"There are over {MAX_TERMS:,} distinct terms, the limit.")
        self.keys = <Key*>self.key_buffer.reserve(
            (self.size + terms) * sizeof(Key), self.size * sizeof(Key)
        )
        if not self.size:
            self.keys[0] = Key(UNPLACED, 0)  # Empty slots lead here, and this matches nothing.
        if arena_size:
            self.arena.reserve(self.arena_size + arena_size, self.arena_size)
        return 0

    cdef int update_index(self, Py_ssize_t spare) except -1 nogil:
        """Give every term a slot, and leave room for `spare` more. Says if it placed the last."""
        cdef uint32_t hashes[GROUP]
        cdef Py_ssize_t slot_count = FEWEST_SLOTS, count, i
        cdef uint32_t slot
        if self.size + spare > terms_held(self.mask + 1) or not self.slots:
            while self.size + spare > terms_held(slot_count):
                slot_count *= 4 if slot_count < SPARSE_SLOTS else 2
            self.slot_buffer.release()
            self.slots, self.mask, self.indexed = NULL, 0, 0
            self.slots = <uint32_t*>self.slot_buffer.reserve(4 * slot_count)
            self.mask = slot_count - 1
            memset(self.slots, 0, 4 * slot_count)
        while self.indexed < self.size:
            count = min(GROUP, self.size - self.indexed)
            for i in range(count):
                hashes[i] = hash_stored(self, self.indexed + i)
                prefetch(self.slots + (hashes[i] & self.mask))
            for i in range(count):
                slot = hashes[i] & self.mask
                while self.slots[slot]:
                    if self.slots[slot] ^ hashes[i] <= self.mask:
                        refuse_repeat(self, self.slots[slot] & self.mask, self.indexed + i)
                    slot = (slot + 1) & self.mask
                self.slots[slot] = hashes[i] & ~self.mask | self.indexed + i
            self.indexed += count
            if self.indexed == self.size:
                return True
            poll_at(self.indexed // GROUP, 4 * GROUP)
        return False

    cdef int append_missing(self, TermTable other, uint32_t* ids) except -1 nogil:
        """Append, all or none, the terms of `other` whose `ids` are MISSING, and fill those in."""
        cdef Py_ssize_t count = 0, i
        for i in range(other.size):
            count += ids[i] == MISSING
        self.make_room(count, other.arena_size)
        for i in range(other.size):
            if ids[i] == MISSING:
                ids[i] = self.size
                append_from(self, other, i)
        return 0

    cdef Py_ssize_t spell(self, Py_ssize_t id, uint8_t* out) noexcept nogil:
        """Write a term's UTF-8, and return its length. It writes 16 bytes at the least."""
        cdef Key key = self.keys[id]
        cdef const uint8_t* text = <uint8_t*>&key
        cdef Py_ssize_t length = 0, i
        if is_long(key):
            text = long_text(self.arena.data, key)
            memcpy(out, text, long_length(text))
            return long_length(text)
        for i in range(KEY_SIZE):
            out[i] = text[i] - 1
            length += text[i] != 0
        return length

    cdef Py_ssize_t spelled_size(self) noexcept nogil:
        """Room enough to spell every term in a row."""
        return KEY_SIZE * self.size + self.arena_size


def unpack(data, lengths):
    """The table that `TermTable.pack` describes. Damaged input is refused, or gives bad UTF-8."""
    lengths = np.asarray(lengths, np.uint32)
    cdef TermTable table = TermTable()
    cdef Py_ssize_t count = len(lengths), size = len(data), i
    cdef const uint32_t* length = <uint32_t*>address(lengths, count, 4)
    cdef const uint8_t* text = <uint8_t*>address(data, size, 1)
    if lengths.sum(dtype=np.uint64) != size or np.frombuffer(data, np.uint8).max(initial=0) > 0xF4:
        raise ValueError("The terms are damaged.")
    with nogil:
        table.make_room(count, 0)
        for i in range(count):
            append_text(table, text, length[i])
            text += length[i]
            poll_at(i, 4)
    return table


@cython.final
cdef class Lookup(Numbering):
    """Numbers terms by a table. An unknown term is added if `add`, and otherwise MISSING."""

    cdef TermTable table
    cdef bint add

    def __init__(self, TermTable table not None, *, bint add):
        self.table, self.add = table, add
        table.index()

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil:
        return self.table.number(batch, ids, self.add)


cdef inline int64_t terms_held(int64_t slot_count) noexcept nogil:
    return slot_count // 4 if slot_count <= SPARSE_SLOTS else slot_count // 2


cdef inline uint32_t finish_hash(uint64_t state) noexcept nogil:
    # The top bit keeps every full slot from being 0.
    return state * 0x9E3779B97F4A7C15ULL >> 32 | 0x80000000U


cdef inline uint32_t hash_short(Key key) noexcept nogil:
    return finish_hash(fold_product(key.head ^ HEAD_SEED, key.tail ^ TAIL_SEED))


cdef inline uint32_t hash_long(const uint8_t* text, uint32_t length) noexcept nogil:
    cdef const uint8_t* last = text + length - 16
    cdef uint64_t state = TAIL_SEED + length
    while text < last:
        state = fold_product(load64(text) ^ HEAD_SEED, load64(text + 8) ^ state)
        text += 16
    return finish_hash(fold_product(load64(last) ^ HEAD_SEED, load64(last + 8) ^ state))


cdef inline uint32_t hash_stored(TermTable table, Py_ssize_t id) noexcept nogil:
    if not is_long(table.keys[id]):
        return hash_short(table.keys[id])
    cdef const uint8_t* text = long_text(table.arena.data, table.keys[id])
    return hash_long(text, long_length(text))


cdef int refuse_repeat(TermTable table, Py_ssize_t first, Py_ssize_t second) except -1 nogil:
    """Only a damaged file has a term twice. Many such would take quadratic time to index."""
    cdef Key one = table.keys[first], other = table.keys[second]
    cdef bint same = one.head == other.head and one.tail == other.tail
    cdef const uint8_t* text
    cdef const uint8_t* twin
    if one.head == other.head and is_long(one) and is_long(other):
        text, twin = long_text(table.arena.data, one), long_text(table.arena.data, other)
        same = long_length(text) == long_length(twin) and not memcmp(text, twin, long_length(text))
    if same and first != second:
        with gil:
            raise ValueError(f"Terms {first} and {second} are the same")
    return 0


cdef inline Key key_at(const uint8_t* text, uint32_t length) noexcept nogil:
    """Reads 16 bytes, whatever the length."""
    cdef const Key* mask = &KEY_MASKS[min(length, <uint32_t>KEY_SIZE)]
    return Key(
        load64(text) + 0x0101010101010101ULL & mask.head,
        load64(text + 8) + 0x0101010101010101ULL & mask.tail,
    )


cdef inline void load_spans(
    TermTable table, Group* group, const uint8_t* text, const Span* spans
) noexcept nogil:
    cdef uint16_t long_ones[GROUP]
    cdef const uint32_t* slots = table.slots
    cdef uint32_t mask = table.mask, length, hash
    cdef Py_ssize_t i, k, long_count = 0
    cdef Key key
    for i in range(group.count):
        length = spans[i].end - spans[i].start
        group.keys[i] = key = key_at(text + spans[i].start, length)
        group.hashes[i] = hash = hash_short(key)
        prefetch(slots + (hash & mask))
        long_ones[long_count] = i
        long_count += length > KEY_SIZE
    for k in range(long_count):
        i = long_ones[k]
        group.keys[i].tail = UNPLACED
        if spans[i].start > spans[i].end:
            group.texts[i] = NULL
            continue
        group.texts[i], group.lengths[i] = text + spans[i].start, spans[i].end - spans[i].start
        group.hashes[i] = hash_long(group.texts[i], group.lengths[i])
        prefetch(slots + (group.hashes[i] & mask))


cdef int look_up(TermTable table, const Group* group, uint32_t* ids, bint add) except -1 nogil:
    """Most terms are short and in their first slot. Those are settled without a branch."""
    cdef uint16_t unsettled[GROUP]
    cdef const uint32_t* slots = table.slots
    cdef const Key* keys = table.keys
    cdef uint32_t mask = table.mask
    cdef Py_ssize_t i, k, count = 0
    for i in range(group.count):
        ids[i] = slots[group.hashes[i] & mask] & mask
        prefetch(keys + ids[i])
    for i in range(group.count):
        unsettled[count] = i
        count += (
            keys[ids[i]].head ^ group.keys[i].head | keys[ids[i]].tail ^ group.keys[i].tail
        ) != 0
    for k in range(count):
        prefetch(keys + likely_id(slots, mask, group.hashes[unsettled[k]]))
    for k in range(count):
        ids[unsettled[k]] = probe(table, group, unsettled[k], add)
    return 0


cdef inline uint32_t likely_id(const uint32_t* slots, uint32_t mask, uint32_t hash) noexcept nogil:
    """The id in whichever of the next three slots has this hash's high bits, or else 0."""
    cdef uint32_t tag = hash & ~mask
    cdef uint32_t id = min(slots[hash + 1 & mask] ^ tag, slots[hash + 2 & mask] ^ tag)
    id = min(id, slots[hash + 3 & mask] ^ tag)
    return id if id <= mask else 0


cdef inline int64_t probe(
    TermTable table, const Group* group, Py_ssize_t i, bint add
) except -1 nogil:
    cdef Key key = group.keys[i]
    cdef uint32_t mask = table.mask, slot = group.hashes[i] & mask, tag = group.hashes[i] & ~mask
    cdef uint32_t id
    cdef const uint8_t* text
    if key.tail == UNPLACED and not group.texts[i]:
        return MISSING
    while table.slots[slot]:
        id = table.slots[slot] ^ tag
        if id <= mask and table.keys[id].head == key.head:
            if table.keys[id].tail == key.tail:
                return id
            if key.tail == UNPLACED and is_long(table.keys[id]):
                text = long_text(table.arena.data, table.keys[id])
                if long_length(text) == group.lengths[i]:
                    if memcmp(text, group.texts[i], group.lengths[i]) == 0:
                        return id
        slot = (slot + 1) & mask
    if not add:
        return MISSING
    if key.tail == UNPLACED:
        key.tail = place_long(table, group.texts[i], group.lengths[i])
    table.keys[table.size] = key
    table.slots[slot] = tag | table.size
    table.indexed = table.size = table.size + 1
    return table.size - 1


cdef inline uint64_t place_long(
    TermTable table, const uint8_t* text, uint32_t length
) except 0 nogil:
    """Copy a long term to the arena, and return its key's tail."""
    cdef Py_ssize_t place = table.arena_size
    if place + 4 + length > table.arena.capacity:
        table.arena.reserve(place + 4 + length, place)
    memcpy(table.arena.data + place, &length, 4)
    memcpy(table.arena.data + place + 4, text, length)
    table.arena_size += 4 + <Py_ssize_t>length
    return <uint64_t>LONG_MARK << 56 | place


cdef inline int append_from(TermTable table, TermTable other, Py_ssize_t id) except -1 nogil:
    cdef Key key = other.keys[id]
    cdef const uint8_t* text
    if is_long(key):
        text = long_text(other.arena.data, key)
        key.tail = place_long(table, text, long_length(text))
    table.keys[table.size] = key
    table.size += 1
    return 0


cdef int append_text(TermTable table, const uint8_t* text, Py_ssize_t length) except -1 nogil:
    cdef uint8_t padded[KEY_SIZE]
    if length > 3 * <Py_ssize_t>MAX_TEXT:
        with gil:
            raise ValueError("A term is over 3 GiB, the limit.")
    table.make_room(1, 0)
    memset(padded, 0, KEY_SIZE)
    memcpy(padded, text, min(length, KEY_SIZE))
    cdef Key key = key_at(padded, length)
    if length > KEY_SIZE:
        key.tail = place_long(table, text, length)
    table.keys[table.size] = key
    table.size += 1
    return 0
