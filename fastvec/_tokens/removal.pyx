"""Replaces what some finders find in a document, one finder after another.

A finder names the bytes that hint at a match, its cues. They are sought 64 bytes at a time, and a
document without a match is not copied.
"""

cimport cython
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from fastvec._documents.text cimport UTF8, Text
from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport lowest_bit, vector
from fastvec._terms.spans cimport TEXT_PADDING
from fastvec._tokens.character_table cimport CharacterTable
from fastvec._tokens.rewriting cimport Folder, Rewriter

cdef enum:
    CUE = 64  # The bit that the first byte of a longer character has too.
    BLOCKS = 64  # Of 64 bytes, that are classed together.


cdef class Finder:
    """Finds one kind of thing, in time linear in the text. This one finds nothing."""

    def __init__(self, bytes cues, bint beyond_ascii=False):
        cdef int code
        self.beyond_ascii = beyond_ascii
        for code in cues:
            self.cues.table[code] = CUE
        for code in range(1, 128):
            if self.cues.table[code] != self.cues.table[code - 1]:
                self.cues.after[self.cues.steps], self.cues.change[self.cues.steps] = code - 1, CUE
                self.cues.steps += 1

    cdef void begin(self) noexcept nogil:
        """Forget the last document."""

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        return cue + 1


@cython.final
cdef class Replacer(Rewriter):
    """`characters` makes the UTF-8 that the first finder reads."""

    cdef Folder folder
    cdef Pass first

    def __init__(self, CharacterTable characters not None, finders):
        self.folder = Folder(characters)
        for finder in reversed(list(finders)):
            self.first = Pass(finder, self.first)

    cdef int rewrite(self, Text* text, int64_t position) except -1 nogil:
        self.folder.fold(text[0], position)
        self.folder.folded.text[self.folder.folded.length] = 0
        text[0] = Text(self.folder.folded.text, self.folder.folded.length, UTF8)
        if self.first is not None:
            self.first.run(text, self.folder.classes, self.folder.text)
        return self.give(text, self.folder.folded.surrogates)


@cython.final
@cython.internal
cdef class Pass:
    """One finder's turn, and then the turns of the rest."""

    cdef Finder finder
    cdef Pass following

    def __init__(self, Finder finder not None, Pass following):
        self.finder, self.following = finder, following

    cdef int run(self, Text* text, Buffer spare, Buffer used) except -1 nogil:
        """`text` is in `used`. The result is in either buffer."""
        cdef bint moved = replace(self.finder, text, spare)
        if self.following is None:
            return 0
        if moved:
            return self.following.run(text, used, spare)
        return self.following.run(text, spare, used)


cdef int replace(Finder finder, Text* text, Buffer out) except -1 nogil:
    """If anything is found, write the result to `out`, point `text` there, and say so."""
    cdef uint64_t beyond_ascii[BLOCKS]
    cdef uint64_t cues[BLOCKS]
    cdef uint64_t mask, unwanted = 0 if finder.beyond_ascii else ~0ULL
    cdef Py_ssize_t position = 0, size = 0, turns = 0, start, blocks, block, cue
    cdef Match match
    finder.text, finder.length, finder.floor = text.data, text.length, 0
    finder.begin()
    while position < text.length:
        start, blocks = position, min((text.length - position + 63) // 64, BLOCKS)
        # Outside ASCII, a byte serves as its own class.
        vector.classify(
            text.data + start, text.data + start, blocks, &finder.cues, beyond_ascii, cues
        )
        for block in range(blocks):
            mask = cues[block] & ~(beyond_ascii[block] & unwanted)
            while mask:
                cue = start + 64 * block + lowest_bit(mask)
                mask &= mask - 1
                if not position <= cue < text.length:
                    continue
                match.end = 0
                position = finder.find(cue, &match)
                if match.end:
                    size = append(out, size, text.data + finder.floor, match.start - finder.floor)
                    size += encode(match.first, <uint8_t*>out.data + size)
                    size += encode(match.second, <uint8_t*>out.data + size)
                    finder.floor = match.end
        position = max(position, start + 64 * blocks)
        poll_at(turns, 64 * BLOCKS)
        turns += 1
    if not finder.floor:
        return False
    size = append(out, size, text.data + finder.floor, text.length - finder.floor)
    out.data[size] = 0
    text[0] = Text(<uint8_t*>out.data, size, UTF8)
    return True


cdef inline Py_ssize_t append(
    Buffer out, Py_ssize_t size, const uint8_t* text, Py_ssize_t length
) except -1 nogil:
    memcpy(<char*>out.reserve(size + length + TEXT_PADDING, size) + size, text, length)
    return size + length


cdef inline int encode(int32_t code, uint8_t* out) noexcept nogil:
    """Write a character as UTF-8, or nothing for 0, and return the size."""
    cdef int size = (code > 0) + (code > 0x7F) + (code > 0x7FF) + (code > 0xFFFF), i
    for i in range(size - 1, 0, -1):
        out[i] = 0x80 | code & 63
        code >>= 6
    out[0] = code if size < 2 else 0xF00 >> size | code
    return size
