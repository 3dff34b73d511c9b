"""Gets a document ready for a character table that normalizes, one character at a time.

Most text needs nothing. Where marks compose or change places, that is done here first, which gives
text that means the same. Python folds what is left: the rare document that still is not simple.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from fastvec._documents.text cimport (
    INVALID, UTF8, as_string, is_continuation, next_character, view_of
)
from fastvec._runtime.interrupt cimport poll_at
from fastvec._tokens.character_table cimport (
    FIRST_HALF, FLAGS_SHIFT, LENGTH_SHIFT, ORDER_SHIFT, PLAIN, REORDERS, SECOND_HALF, UNSTABLE,
    entry_of,
)

from functools import cache

from fastvec._tokens.composition import composing_pairs

cdef enum:
    BLOCK = 64  # Code units that are checked together.
    FIRST_MARK_BYTE = 0xCC  # Characters before U+0300 never depend on those before them.
    FIRST_ACCENT = 0x300
    LAST_ACCENT = 0x33F  # Some later ones fold to others.
    BREVE = 0x306  # These two are kept on some letters when accents are stripped.
    DIAERESIS = 0x308
    PAIR_BITS = 12
    FARTHEST_MOVE = 8  # Of a mark among other marks.

cdef enum:  # Hangul's initial consonants, vowels, final consonants and syllables.
    INITIAL = 0x1100
    INITIALS = 19
    VOWEL = 0x1161
    VOWELS = 21
    FINAL = 0x11A7  # The first stands for none.
    FINALS = 28
    SYLLABLE = 0xAC00


@cython.final
cdef class Normalizer:
    """It belongs to one thread."""

    def __init__(self, CharacterTable characters not None):
        self.characters = characters

    cdef int prepare(self, Text* text, int64_t position) except -1 nogil:
        """It may replace `text`. Says whether that is folded already, and so is for `verbatim`."""
        if text.width == 1 or folds_alone(self, text):
            return False
        if self.compose(text) and folds_alone(self, text):
            return False
        with gil:
            self.verbatim = self.characters.rules.verbatim
            self.folded = self.characters.rules.fold(as_string(text, position))
            text[0] = view_of(self.folded)
        return True

    cdef int compose(self, Text* text) except -1 nogil:
        """Sort marks, and join neighbours that compose. Says False for bad UTF-8."""
        if self.pairs is None:
            with gil:
                self.composed, self.pairs = Buffer(), _pair_table()
        cdef const uint64_t* pairs = <uint64_t*>self.pairs.data
        cdef uint32_t* out = <uint32_t*>self.composed.reserve(4 * (text.length + 1))
        cdef Text source = text[0]
        cdef Py_ssize_t position = 0, length = 1, place
        cdef uint64_t entry
        cdef int32_t code, joined
        out[0] = 0  # So that every character has one before it.
        while position < source.length:
            poll_at(position, 4)
            code = next_character(&source, &position)
            if code == INVALID:
                return False
            if code < FIRST_ACCENT:
                out[length] = code
                length += 1
                continue
            entry, place = entry_of(self.characters, code), length
            if entry >> FLAGS_SHIFT & REORDERS:
                while length - place < FARTHEST_MOVE and (
                    order_of(entry_of(self.characters, out[place - 1])) > order_of(entry)
                ):
                    out[place] = out[place - 1]
                    place -= 1
            joined = entry >> FLAGS_SHIFT & SECOND_HALF and composite(pairs, out[place - 1], code)
            if joined:
                out[place - 1] = joined
                for place in range(place, length):
                    out[place] = out[place + 1]
            else:
                out[place] = code
                length += 1
        text[0] = Text(<uint8_t*>(out + 1), length - 1, 4)
        return True


cdef inline uint8_t order_of(uint64_t entry) noexcept nogil:
    """The combining class of a lone mark, and 0 for anything else."""
    return <uint8_t>(entry >> ORDER_SHIFT) if entry >> FLAGS_SHIFT & REORDERS else 0


cdef inline int32_t composite(
    const uint64_t* pairs, uint32_t first, uint32_t second
) noexcept nogil:
    """The character that two compose to, or 0."""
    if first - INITIAL < INITIALS and second - VOWEL < VOWELS:
        return SYLLABLE + ((first - INITIAL) * VOWELS + second - VOWEL) * FINALS
    if second - (FINAL + 1) < FINALS - 1 and first - SYLLABLE < INITIALS * VOWELS * FINALS:
        return 0 if (first - SYLLABLE) % FINALS else first + second - FINAL
    return pairs[pair_slot(pairs, <uint64_t>first << 21 | second)] & 0x1FFFFF


cdef inline uint32_t pair_slot(const uint64_t* pairs, uint64_t pair) noexcept nogil:
    """Open addressing. A slot holds the two characters and their composite, in 21 bits each."""
    cdef uint32_t slot = pair * 0x9E3779B97F4A7C15ULL >> 64 - PAIR_BITS
    while pairs[slot] and pairs[slot] >> 21 != pair:
        slot = (slot + 1) % (1 << PAIR_BITS)
    return slot


@cache
def _pair_table():
    cdef Buffer table = Buffer()
    cdef uint64_t* pairs = <uint64_t*>memset(table.reserve(8 << PAIR_BITS), 0, 8 << PAIR_BITS)
    cdef uint64_t pair
    for (first, second), joined in composing_pairs().items():
        pair = <uint64_t>ord(first) << 21 | <uint64_t>ord(second)
        pairs[pair_slot(pairs, pair)] = pair << 21 | <uint64_t>ord(joined)
    return table


cdef int folds_alone(Normalizer normalizer, const Text* text) except -1 nogil:
    """Whether folding each character alone gives what folding the whole text would."""
    cdef const uint64_t* pairs = NULL
    if normalizer.pairs is not None:
        pairs = <uint64_t*>normalizer.pairs.data
    # A constant width lets the compiler make a loop for each.
    if text.width == 2:
        return is_simple(normalizer.characters, pairs, Text(text.data, text.length, 2))
    if text.width == 4:
        return is_simple(normalizer.characters, pairs, Text(text.data, text.length, 4))
    return is_simple(normalizer.characters, pairs, Text(text.data, text.length, 0))


cdef inline int is_simple(
    CharacterTable characters, const uint64_t* pairs, Text text
) except -1 nogil:
    """Without the table of `pairs`, it takes any accent to compose with a letter that has some."""
    cdef Py_ssize_t position = 0, stop, last_size, blocks = 0
    cdef uint8_t order = 0, flags, new_order
    cdef bint composable = False
    cdef uint64_t entry, letter = 0
    cdef int32_t code
    while position < text.length:
        poll_at(blocks, BLOCK)
        blocks += 1
        stop = min(position + BLOCK, text.length)
        if not may_have_marks(text, position, stop):
            # The next block has to know the last character, so that one is looked at.
            last_size = 1 + (text.width == UTF8 and is_continuation(text.data[stop - 1]))
            position = max(position, stop - last_size)
        while position < stop:
            code = next_character(&text, &position)
            if code == INVALID:
                return False
            entry = entry_of(characters, code)
            flags, new_order = entry >> FLAGS_SHIFT, <uint8_t>(entry >> ORDER_SHIFT)
            if flags & (UNSTABLE | SECOND_HALF | REORDERS):
                if (flags & UNSTABLE) | (flags & REORDERS) * (new_order < order):
                    return False
                if flags & SECOND_HALF and composable:
                    if not (pairs != NULL and stays_apart(pairs, letter, code, entry)):
                        return False
            letter = letter if flags & REORDERS else entry
            composable = (flags & FIRST_HALF != 0) | (flags & REORDERS != 0) & composable
            order = new_order
    return True


cdef inline bint stays_apart(
    const uint64_t* pairs, uint64_t letter, int32_t mark, uint64_t entry
) noexcept nogil:
    """Whether a mark, with its entry, is sure not to join the letter that has the other entry."""
    cdef Text folded = Text(<uint8_t*>&letter, <uint8_t>(letter >> LENGTH_SHIFT), UTF8)
    cdef Py_ssize_t size = 0
    if not (FIRST_ACCENT <= mark <= LAST_ACCENT and letter >> FLAGS_SHIFT & PLAIN):
        return False
    if not <uint8_t>(entry >> LENGTH_SHIFT) and mark != BREVE and mark != DIAERESIS:
        return True  # It is stripped.
    cdef int32_t code = next_character(&folded, &size)
    return size == folded.length and not composite(pairs, code, mark)


cdef inline bint may_have_marks(Text text, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """False only if every character here stands alone. The compiler vectorizes these loops."""
    cdef Py_ssize_t i
    cdef uint8_t byte, seen_byte = 0
    cdef uint16_t seen = 0
    cdef uint32_t seen_wide = 0
    if text.width == UTF8:
        for i in range(start, stop):
            byte = text.data[i]
            # U+0400 to U+047F are Cyrillic letters.
            seen_byte |= (byte >= FIRST_MARK_BYTE) & (<uint8_t>(byte - 0xD0) > 1)
    elif text.width == 2:
        for i in range(start, stop):
            seen |= may_be_mark((<const uint16_t*>text.data)[i])
    else:
        for i in range(start, stop):
            seen_wide |= (<const uint32_t*>text.data)[i] >> 16
            seen_wide |= may_be_mark((<const uint32_t*>text.data)[i])
    return seen_byte or seen or seen_wide


cdef inline uint16_t may_be_mark(uint16_t code) noexcept nogil:
    """False for Latin, Cyrillic letters, dashes and quotes, Han and Hangul syllables."""
    return (
        (code >= 0x300)
        & (<uint16_t>(code - 0x400) >= 0x80)
        & (<uint16_t>(code - 0x1E00) >= 0x100)
        & (<uint16_t>(code - 0x2000) >= 0x70)
        & (<uint16_t>(code - 0x4E00) >= 0xA000 - 0x4E00)
        & (<uint16_t>(code - SYLLABLE) >= INITIALS * VOWELS * FINALS)
    )
