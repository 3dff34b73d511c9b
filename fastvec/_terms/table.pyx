"""The term table: gives each distinct term an id, in order of arrival, and finds it again."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GetLength
from libc.string cimport memcpy, memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._terms.hash_index cimport GROUP, Room, favour, fill_slots, find_keys, find_spans
from fastvec._terms.keys cimport (
    KEY_SIZE, NO_TERM, arena_bytes, copy_key, is_long, key_word, long_length, long_text,
    store_long, term_length, write_term,
)
from fastvec._terms.spans cimport MAX_TEXT, MISSING, Numbering

import numpy as np

from fastvec._runtime.arrays import narrowest


cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object string)

cdef enum:
    FEWEST_SLOTS = 1 << 12
    SPARSE_SLOTS = 1 << 18  # Up to this size, a table is kept a quarter full and not half.


@cython.final
cdef class TermTable:
    """Terms by id. One thread may add to a table, or any number may index it and look terms up."""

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
        cdef Py_ssize_t length
        if type(terms) is list:
            self.make_room(len(terms), 0)
        for term in terms:
            if not isinstance(term, str):
                raise TypeError(f"Terms are strings, but {term!r} is a {type(term).__name__}.")
            length = PyUnicode_GetLength(term)
            if PyUnicode_IS_ASCII(term):
                self.append(<uint8_t*>PyUnicode_DATA(term), length)
            else:
                encoded = str.encode(term, "utf-8", "surrogatepass")
                self.append(encoded, len(encoded))
            poll_at(self.size, 64)

    def strings(self, Py_ssize_t first=0):
        """The terms from this id on."""
        cdef uint8_t short[KEY_SIZE]
        cdef const uint8_t* text
        cdef Py_ssize_t id, length
        cdef list strings = []
        for id in range(first, self.size):
            if is_long(self.keys[id]):
                text = long_text(self.arena.data, self.keys[id])
                length = long_length(text)
            else:
                text, length = short, write_term(NULL, self.keys[id], short)
            strings.append(PyUnicode_DecodeUTF8(<const char*>text, length, "surrogatepass"))
            poll_at(id, 64)
        return strings

    def pack(self):
        """All terms as one UTF-8 string of bytes, and the length of each. See `unpack`."""
        lengths = np.empty(self.size, np.uint32)
        data = PyBytes_FromStringAndSize(NULL, KEY_SIZE * self.size + self.arena_size)
        cdef uint32_t* length = <uint32_t*>address(lengths, self.size, 4)
        cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(data)
        cdef Py_ssize_t id, size = 0
        with nogil:
            for id in range(self.size):
                length[id] = write_term(self.arena.data, self.keys[id], out + size)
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
                if is_long(self.keys[id[i]]):
                    chosen.make_room(0, arena_bytes(term_length(self.arena.data, self.keys[id[i]])))
                append_from(chosen, self, id[i])
                poll_at(i, 4)
        return chosen

    def copy(self, Py_ssize_t spare=0):
        """An indexed copy, with room for `spare` more terms."""
        cdef TermTable twin = TermTable()
        self.index()
        twin.make_room(self.size + spare, self.arena_size)
        twin.slots = <uint32_t*>twin.slot_buffer.reserve(4 * (<Py_ssize_t>self.mask + 1))
        twin.size = twin.indexed = self.size
        twin.arena_size, twin.mask = self.arena_size, self.mask
        with nogil:
            memcpy(twin.keys, self.keys, self.size * sizeof(Key))
            memcpy(twin.slots, self.slots, 4 * (<Py_ssize_t>self.mask + 1))
            if self.arena_size:
                memcpy(twin.arena.data, self.arena.data, self.arena_size)
        return twin

    @property
    def is_indexed(self):
        with cython.critical_section(self):
            return self.slots != NULL and self.indexed == self.size

    def index(self, Py_ssize_t spare=0, favoured=None):
        """Get ready for lookups. Threads may race to call this.

        The `favoured` ids (uint32, the commonest term last) get the slots that are tried first.
        """
        cdef Py_ssize_t count = 0 if favoured is None else len(favoured), i
        cdef const uint32_t* ids = <uint32_t*>address(favoured, count, 4) if count else NULL
        # Unlike a mutex, this is free at a fork and while a signal handler runs. So another thread
        # may finish the index during a poll, and only the one that does may move slots.
        with cython.critical_section(self):
            if self.update_index(spare):
                for i in range(count):
                    favour(self.view(), ids[i])

    def drop_index(self):
        self.slot_buffer.release()
        self.slots, self.mask, self.indexed = NULL, 0, 0

    def find_terms(self, TermTable other not None, ids, Py_ssize_t start, Py_ssize_t stop):
        """For `other`'s ids from `start` to `stop`, write this table's, or MISSING, to `ids`."""
        cdef uint32_t* out = <uint32_t*>address(ids, other.size, 4)
        stop = min(stop, other.size)
        self.index()
        with nogil:
            while start < stop:
                find_keys(
                    self.view(), other.arena.data, other.keys + start, min(GROUP, stop - start),
                    out + start,
                )
                start += GROUP

    cdef int number(self, const Spans* batch, uint32_t* ids, bint add) except -1 nogil:
        """Write each span's id. An unknown term is added if `add`, and is otherwise MISSING."""
        cdef Py_ssize_t done = 0
        cdef Room room
        if not add:
            find_spans(self.view(), batch.text, batch.spans, batch.count, ids, NULL)
            return 0
        self.update_index(0)
        while True:
            room = Room(self.size, self.capacity(), self.arena_size, self.arena.capacity, False)
            done += find_spans(
                self.view(), batch.text, batch.spans + done, batch.count - done, ids + done, &room
            )
            self.indexed = self.size = room.id
            self.arena_size = room.place
            if done == batch.count:
                return 0
            self.make_room(1, arena_bytes(batch.spans[done].end - batch.spans[done].start))
            self.update_index(1)

    cdef Index view(self) noexcept nogil:
        """The index, as it is until the table grows."""
        return Index(self.keys, self.arena.data, self.slots, self.mask)

    cdef Py_ssize_t slot_capacity(self) noexcept nogil:
        return terms_held(<Py_ssize_t>self.mask + 1)

    cdef Py_ssize_t capacity(self) noexcept nogil:
        """How many terms it can hold and index before it must grow."""
        return min(<Py_ssize_t>(self.key_buffer.capacity // sizeof(Key)), self.slot_capacity())

    cdef int make_room(self, Py_ssize_t terms, Py_ssize_t arena_size) except -1 nogil:
        if self.size + terms > MAX_TERMS:
            with gil:
                raise ValueError(f"There are over {MAX_TERMS:,} distinct terms, the limit.")
        self.keys = <Key*>self.key_buffer.reserve(
            (self.size + terms) * sizeof(Key), self.size * sizeof(Key)
        )
        if not self.size:
            self.keys[0] = Key(NO_TERM, 0)  # Empty slots lead here.
        if arena_size:
            self.arena.reserve(self.arena_size + arena_size, self.arena_size)
        return 0

    cdef int update_index(self, Py_ssize_t spare) except -1 nogil:
        """Give every term a slot, and leave room for `spare` more. Says if it placed the last."""
        cdef Py_ssize_t slot_count = FEWEST_SLOTS, count
        if self.size + spare > self.slot_capacity() or not self.slots:
            while self.size + spare > terms_held(slot_count):
                slot_count *= 4 if slot_count < SPARSE_SLOTS else 2
            # Twice this many slots fit the same huge page, and save the threads one stop to grow.
            slot_count *= 1 + (slot_count == SPARSE_SLOTS)
            self.slots = <uint32_t*>self.slot_buffer.reserve(4 * slot_count)
            self.mask, self.indexed = slot_count - 1, 0
            memset(self.slots, 0, 4 * slot_count)
        while self.indexed < self.size:
            count = min(GROUP, self.size - self.indexed)
            fill_slots(self.view(), self.indexed, count)
            self.indexed += count
            if self.indexed == self.size:
                return True
            poll_at(self.indexed // GROUP, 4 * GROUP)
        return False

    cdef int append(self, const uint8_t* text, Py_ssize_t length) except -1 nogil:
        """Append a term's UTF-8, without looking for it first."""
        cdef Key key = Key(0, 0)
        if length > 3 * <Py_ssize_t>MAX_TEXT:
            with gil:
                raise ValueError("A term is over 3 GiB, the limit.")
        self.make_room(1, arena_bytes(length))
        memcpy(&key, text, min(length, KEY_SIZE))
        key = Key(key_word(key.head, length), key_word(key.tail, length - 8))
        if length > KEY_SIZE:
            key.tail = store_long(self.arena.data, &self.arena_size, text, length)
        self.keys[self.size] = key
        self.size += 1
        return 0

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
            table.append(text, length[i])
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


cdef inline Py_ssize_t terms_held(Py_ssize_t slot_count) noexcept nogil:
    return slot_count // 4 if slot_count <= SPARSE_SLOTS else slot_count // 2


cdef inline void append_from(TermTable table, TermTable other, Py_ssize_t id) noexcept nogil:
    """Append one of `other`'s terms, for which there is room."""
    table.keys[table.size] = copy_key(
        other.arena.data, other.keys[id], table.arena.data, &table.arena_size
    )
    table.size += 1
