"""Folds text (case, accents, normalization) to UTF-8 and classes it, one table entry a character.

The table is filled from the running Python, 64 code points at a time as text needs them, so it
agrees with that Python's `re`, `str.lower` and `unicodedata`.
"""

cimport cython
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy, memset

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport load_acquire64, store_release64, unlikely, vector
from fastvec._documents.text cimport (
    INVALID, UTF8, character_size, is_continuation, is_surrogate, next_character
)

import mmap

cdef enum:
    CODE_POINTS = 0x110000
    BLOCK = 64
    POOL_SIZE = 1 << 20
    LONGEST_FOLD = 40  # The longest in Unicode is U+FDFA's, of 33 bytes.
    # Characters to fold by table before trying vectors again: few for an accent among ASCII.
    RUN = 8
    LONG_RUN = 96
    CAPITAL_SIGMA = 0x3A3
    FINAL_SIGMA = 0x3C2


@cython.final
cdef class CharacterTable:
    """What each character becomes under some `Rules`. All threads share it."""

    def __init__(self, rules):
        self.rules = rules
        self.lowercase, self.normalizes = rules.fold.lowercase, rules.fold.normalizes
        # The system zeroes only the few pages of this that are touched.
        self.storage = mmap.mmap(-1, 8 * CODE_POINTS + POOL_SIZE, access=mmap.ACCESS_COPY)
        self.entries = <uint64_t*>address(self.storage, 8 * CODE_POINTS + POOL_SIZE, 1)
        self.pool = <uint8_t*>(self.entries + CODE_POINTS)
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
        cdef Py_ssize_t copied, run, turns = 0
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
            if source.width == 1:  # Latin-1, whose accented letters mostly stand alone.
                run = 1 if copied else 2 * RUN
            else:
                run = RUN if copied > RUN else LONG_RUN
            position = by_table(self, source, position, min(position + run, source.length), out)
            poll_at(turns, 64)
            turns += 1
        return position

    cdef int learn_block(self, int32_t code) except -1:
        """Fill in the entries around that of `code`."""
        cdef int32_t first = code - code % BLOCK, i
        cdef bytes classes, lengths, traits, orders
        folded, classes, lengths, traits, orders = self.rules.describe(range(first, first + BLOCK))
        cdef bytes encoded = folded.encode("utf-8", "surrogatepass")
        cdef const uint8_t* text = encoded
        cdef const uint8_t* kinds = classes
        cdef uint64_t entries[BLOCK]
        with self.lock:
            if self.entries[first]:
                return 0
            for i in range(BLOCK):
                entries[i] = make_entry(self, first + i, &text, kinds, (<uint8_t*>lengths)[i])
                entries[i] |= <uint64_t>(<uint8_t*>orders)[i] << ORDER_SHIFT
                entries[i] |= <uint64_t>(<uint8_t*>traits)[i] << FLAGS_SHIFT
                kinds += (<uint8_t*>lengths)[i]
            for i in range(BLOCK):
                store_release64(&self.entries[first + i], entries[i])
        return 0


cdef uint64_t make_entry(
    CharacterTable table, int32_t code, const uint8_t** text, const uint8_t* kinds, int characters
) except 0:
    """The entry, less its traits, of a code point that folds to the next `characters`."""
    cdef uint8_t classes[LONGEST_FOLD + 4]
    cdef uint64_t length = 0, flags = 0
    cdef uint32_t word = not characters  # A dropped surrogate has no other bit set.
    cdef bint alike = True
    cdef int i
    classes[0] = 0
    for i in range(characters):
        if length > LONGEST_FOLD or table.pool_used + 2 * (LONGEST_FOLD + 4) > POOL_SIZE:
            raise RuntimeError(f"U+{code:04X} folds to more text than the table can hold.")
        memset(classes + length, kinds[i], 4)
        length += character_size(text[0][length])
        alike &= kinds[i] == kinds[0]
    if length <= 4 and alike:
        memcpy(&word, text[0], length)
        if not is_surrogate(code) and not (code == CAPITAL_SIGMA and table.lowercase):
            flags = PLAIN
    else:
        word, flags = table.pool_used, POOLED
        memcpy(table.pool + word, text[0], length)
        memcpy(table.pool + word + length, classes, length)
        table.pool_used += 2 * length
    text[0] += length
    return (
        word | length << LENGTH_SHIFT | <uint64_t>classes[0] << CLASS_SHIFT | flags << FLAGS_SHIFT
    )


cdef inline Py_ssize_t by_table(
    CharacterTable characters, const Text* source, Py_ssize_t position, Py_ssize_t stop, Folded* out
) except -2 nogil:
    cdef const uint64_t* entries = characters.entries
    if source.width == 2:
        position += vector.fold(
            entries, <const uint16_t*>source.data + position, stop - position, out.text,
            out.classes, <size_t*>&out.length, &out.beyond_ascii,
        )
    while 0 <= position < stop:
        # A constant width lets the compiler make a loop for each.
        if source.width == 2:
            position = fold_plain(entries, Text(source.data, source.length, 2), position, stop, out)
        elif source.width == UTF8:
            position = fold_plain(entries, Text(source.data, source.length, 0), position, stop, out)
        else:
            position = fold_plain(entries, source[0], position, stop, out)
        if position < stop:
            position = fold_one(characters, source[0], position, out)
    return position


cdef inline Py_ssize_t fold_plain(
    const uint64_t* entries, Text source, Py_ssize_t position, Py_ssize_t stop, Folded* out
) noexcept nogil:
    """Fold up to the first character that needs more than its entry, and return its position."""
    cdef Py_ssize_t after = position, length = out.length
    cdef uint8_t* text = out.text
    cdef uint8_t* classes = out.classes
    cdef uint64_t entry, seen = 0
    cdef int32_t code
    while position < stop:
        code = next_character(&source, &after)
        entry = 0 if code == INVALID else load_acquire64(&entries[code])
        if unlikely(not entry >> FLAGS_SHIFT & PLAIN):
            break
        length += write_entry(entry, text + length, classes + length)
        seen |= entry
        position = after
    out.length = length
    out.beyond_ascii |= seen & 0x80808080U != 0
    return position


cdef Py_ssize_t fold_one(
    CharacterTable characters, Text source, Py_ssize_t start, Folded* out
) except -2 nogil:
    """Fold any character. Returns the position after it, or INVALID."""
    cdef Py_ssize_t position = start
    cdef int32_t code = next_character(&source, &position)
    if code == INVALID:
        return INVALID
    out.surrogates |= is_surrogate(code)
    if code == CAPITAL_SIGMA and characters.lowercase and cased_before(characters, source, start):
        if not cased_after(characters, source, position):
            code = FINAL_SIGMA
    cdef uint64_t entry = entry_of(characters, code)
    cdef uint8_t length = <uint8_t>(entry >> LENGTH_SHIFT)
    if entry >> FLAGS_SHIFT & POOLED:
        memcpy(out.text + out.length, characters.pool + <uint32_t>entry, length)
        memcpy(out.classes + out.length, characters.pool + <uint32_t>entry + length, length)
        out.beyond_ascii = True
    else:
        write_entry(entry, out.text + out.length, out.classes + out.length)
        out.beyond_ascii |= entry & 0x80808080U != 0
    out.length += length
    return position


cdef inline uint8_t write_entry(uint64_t entry, uint8_t* text, uint8_t* classes) noexcept nogil:
    """Write four bytes to each, and return how many of them count."""
    cdef uint32_t kinds = <uint8_t>(entry >> CLASS_SHIFT) * 0x01010101U
    memcpy(text, &entry, 4)
    memcpy(classes, &kinds, 4)
    return <uint8_t>(entry >> LENGTH_SHIFT)


# A sigma is final if, case-ignorable characters aside, a cased one precedes and none follows.
cdef int cased_before(CharacterTable characters, Text source, Py_ssize_t position) except -1 nogil:
    cdef Py_ssize_t start
    cdef int flags = CASE_IGNORABLE
    while position and flags & CASE_IGNORABLE:
        position -= 1
        while source.width == UTF8 and position and is_continuation(source.data[position]):
            position -= 1
        start = position
        flags = entry_of(characters, max(next_character(&source, &start), 0)) >> FLAGS_SHIFT
    return flags & CASED


cdef int cased_after(CharacterTable characters, Text source, Py_ssize_t position) except -1 nogil:
    cdef int flags = CASE_IGNORABLE
    while position < source.length and flags & CASE_IGNORABLE:
        flags = entry_of(characters, max(next_character(&source, &position), 0)) >> FLAGS_SHIFT
    return flags & CASED
