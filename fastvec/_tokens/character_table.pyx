"""Folds text (case, accents, normalization) to UTF-8 and classes it, one table entry a character.

The table is filled from the running Python, a page at a time as text needs it, so it agrees with
that Python's `re`, `str.lower` and `unicodedata`.
"""

cimport cython
from libc.stdint cimport uint32_t
from libc.string cimport memcpy

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport release_fence, unlikely, vector
from fastvec._documents.text cimport (
    INVALID, UTF8, is_continuation, is_surrogate, next_character
)

import numpy as np

cdef enum:
    CODE_POINTS = 0x110000
    PAGE = 256
    POOL_SIZE = 1 << 20
    LONGEST_FOLD = 40  # The longest in Unicode is U+FDFA's, of 33 bytes.
    # Characters to fold by table before trying vectors again: few for an accent among ASCII.
    STRETCH = 8
    LONG_STRETCH = 96
    CAPITAL_SIGMA = 0x3A3
    FINAL_SIGMA = 0x3C2

# An entry is one word, so that no thread sees half of it, and is 0 until it is known. From the low
# end: four bytes of UTF-8 (or a place in the pool), then a byte each of length, class, combining
# class and flags.
cdef enum:
    LENGTH_SHIFT = 32
    CLASS_SHIFT = 40
    ORDER_SHIFT = 48
    FLAGS_SHIFT = 56

cdef enum:  # The flags, after those of Trait.
    POOLED = 64
    PLAIN = 128  # The entry is all there is to know.


@cython.final
cdef class CharacterTable:
    """Shared by all threads.

    ``rules.describe(codes)`` gives, for each code point, its folded bytes, their classes, its
    traits and its last combining class.
    """

    def __init__(self, rules):
        self.rules, self.lowercase, self.normalizes = rules, rules.lowercase, rules.normalizes
        self.storage = np.zeros(CODE_POINTS + POOL_SIZE // 8, np.uint64)
        self.entries = <uint64_t*>address(self.storage, CODE_POINTS, 8)
        self.pool = <uint8_t*>(self.entries + CODE_POINTS)
        self.learn_page(0)
        cdef uint8_t previous = 0, current
        for code, kind in enumerate(rules.classes(bytes(range(128)).decode("ascii"))):
            self.ascii.table[code] = kind
            current = kind & (MEMBER | ODD)
            if current != previous:
                self.ascii.after[self.ascii.steps] = code - 1
                self.ascii.change[self.ascii.steps] = current ^ previous
                self.ascii.steps += 1
            previous = current

    cdef Py_ssize_t fold(
        self, const Text* source, Py_ssize_t position, Folded* out, Py_ssize_t limit
    ) except -2 nogil:
        """Append from `position` until `out` reaches `limit`. Returns the position, or INVALID."""
        cdef int step = max(source.width, 1)
        cdef Py_ssize_t copied, stop, stretches = 0
        while 0 <= position < source.length and out.length < limit:
            copied = vector.copy_ascii(
                source.data + position * step,
                step,
                min(source.length - position, limit - out.length),
                out.text + out.length,
                self.lowercase,
            )
            position += copied
            out.length += copied
            if position == source.length:
                break
            stop = min(position + (STRETCH if copied > STRETCH else LONG_STRETCH), source.length)
            # A constant width lets the compiler make a loop for each.
            if source.width == 2:
                position = by_table(self, Text(source.data, source.length, 2), position, stop, out)
            elif source.width == UTF8:
                position = by_table(self, Text(source.data, source.length, 0), position, stop, out)
            else:
                position = by_table(self, source[0], position, stop, out)
            poll_at(stretches, 64)
            stretches += 1
        return position

    cdef int folds_alone(self, const Text* source) except -1 nogil:
        """Whether folding each character alone gives what folding the whole text would."""
        cdef uint8_t discarded[1024 + 64]
        cdef int step = max(source.width, 1)
        cdef Py_ssize_t position = 0, skipped, stop, stretches = 0
        cdef uint8_t order = 0, flags, new_order
        cdef bint composable = False
        cdef uint64_t entry
        cdef int32_t code
        while self.normalizes and position < source.length:
            skipped = vector.copy_ascii(
                source.data + position * step, step, min(source.length - position, 1024),
                discarded, False
            )
            position += skipped
            if skipped:
                order, composable = 0, True
            stop = min(position + (STRETCH if skipped > STRETCH else LONG_STRETCH), source.length)
            while position < stop:
                code = next_character(source, &position)
                if code == INVALID:
                    return False
                entry = self.entry(code)
                flags, new_order = entry >> FLAGS_SHIFT, <uint8_t>(entry >> ORDER_SHIFT)
                if (
                    (flags & UNSTABLE)
                    | (flags & SECOND_HALF) * composable
                    | (flags & REORDERS) * (new_order < order)
                ):
                    return False
                composable = (flags & FIRST_HALF != 0) | (flags & REORDERS != 0) & composable
                order = new_order
            poll_at(stretches, 64)
            stretches += 1
        return True

    cdef uint64_t entry(self, int32_t code) except 0 nogil:
        if unlikely(not self.entries[code]):
            with gil:
                self.learn_page(code // PAGE)
        return self.entries[code]

    cdef int learn_page(self, int32_t page) except -1:
        cdef uint64_t entries[PAGE]
        cdef uint64_t flags, order, length
        cdef uint32_t word
        cdef bytes text, classes
        cdef int32_t code = page * PAGE
        cdef list described = self.rules.describe(range(code, code + PAGE))
        # No Python code runs from here on, so no other thread can learn this page meanwhile.
        if self.entries[code]:
            return 0
        for text, classes, flags, order in described:
            length, word = len(text), not text  # A dropped surrogate has no other bit set.
            if length <= 4 and len(set(classes)) <= 1:
                memcpy(&word, <char*>text, length)
                if not is_surrogate(code) and not (code == CAPITAL_SIGMA and self.lowercase):
                    flags |= PLAIN
            elif length > LONGEST_FOLD or self.pool_used + 2 * length > POOL_SIZE:
                raise RuntimeError(f"U+{code:04X} folds to more text than the table can hold.")
            else:
                word = self.pool_used
                memcpy(self.pool + word, <char*>text, length)
                memcpy(self.pool + word + length, <char*>classes, length)
                self.pool_used += 2 * length
                flags |= POOLED
            entries[code % PAGE] = (
                word
                | length << LENGTH_SHIFT
                | <uint64_t>(<uint8_t*>classes)[0] << CLASS_SHIFT
                | order << ORDER_SHIFT
                | flags << FLAGS_SHIFT
            )
            code += 1
        release_fence()
        for code in range(PAGE):
            (<volatile uint64_t*>self.entries)[page * PAGE + code] = entries[code]
        return 0


cdef inline Py_ssize_t by_table(
    CharacterTable characters, Text source, Py_ssize_t position, Py_ssize_t stop, Folded* out
) except -2 nogil:
    cdef Py_ssize_t start, length = out.length
    cdef const uint64_t* entries = characters.entries
    cdef uint8_t* text = out.text
    cdef uint8_t* classes = out.classes
    cdef uint64_t entry, seen = 0
    cdef uint32_t kinds
    cdef int32_t code
    while position < stop:
        start = position
        code = next_character(&source, &position)
        if unlikely(code == INVALID):
            return INVALID
        entry = entries[code]
        if unlikely(not entry >> FLAGS_SHIFT & PLAIN):
            out.surrogates |= is_surrogate(code)
            if code == CAPITAL_SIGMA and characters.lowercase:
                if cased_before(characters, source, start):
                    if not cased_after(characters, source, position):
                        code = FINAL_SIGMA
            entry = characters.entry(code)
            if entry >> FLAGS_SHIFT & POOLED:
                length += copy_pooled(characters, entry, text + length, classes + length)
                seen |= 0x80
                continue
        kinds = <uint8_t>(entry >> CLASS_SHIFT) * 0x01010101U
        memcpy(text + length, &entry, 4)
        memcpy(classes + length, &kinds, 4)
        length += <uint8_t>(entry >> LENGTH_SHIFT)
        seen |= entry
    out.length = length
    out.beyond_ascii |= seen & 0x80808080U != 0
    return position


cdef uint8_t copy_pooled(
    CharacterTable characters, uint64_t entry, uint8_t* text, uint8_t* classes
) noexcept nogil:
    cdef uint8_t length = <uint8_t>(entry >> LENGTH_SHIFT)
    memcpy(text, characters.pool + <uint32_t>entry, length)
    memcpy(classes, characters.pool + <uint32_t>entry + length, length)
    return length


# A sigma is final if, case-ignorable characters aside, a cased one precedes and none follows.
cdef int cased_before(CharacterTable characters, Text source, Py_ssize_t position) except -1 nogil:
    cdef Py_ssize_t start
    cdef int flags = CASE_IGNORABLE
    while position and flags & CASE_IGNORABLE:
        position -= 1
        while source.width == UTF8 and position and is_continuation(source.data[position]):
            position -= 1
        start = position
        flags = characters.entry(max(next_character(&source, &start), 0)) >> FLAGS_SHIFT
    return flags & CASED


cdef int cased_after(CharacterTable characters, Text source, Py_ssize_t position) except -1 nogil:
    cdef int flags = CASE_IGNORABLE
    while position < source.length and flags & CASE_IGNORABLE:
        flags = characters.entry(max(next_character(&source, &position), 0)) >> FLAGS_SHIFT
    return flags & CASED
