"""Finds URLs, email addresses, mentions, numbers and Turkish capitals.

A "letter" here is what a word is made of: a letter, digit, underscore or mark. The letters of
scripts without spaces are not, because an address or a number may stand right beside them.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t

from fastvec._documents.text cimport UTF8, Text, character_size, is_continuation, next_character
from fastvec._tokens.character_table cimport (
    CLASS_SHIFT, FIRST, REST, UNSPACED, CharacterTable, entry_of
)
from fastvec._tokens.removal cimport (
    Finder, Match, blank, is_among, is_ascii_alphanumeric, is_ascii_digit, starts_with
)

cdef enum:
    DIGIT = FIRST
    DOTLESS_I = 0x131


cdef class WordFinder(Finder):
    """In its table of `words`, FIRST is a digit and REST is any character of a word."""

    cdef CharacterTable words

    @cython.final
    cdef inline int kind(self, Py_ssize_t position) except -1 nogil:
        if self.text[position] < 128:
            return self.words.ascii.table[self.text[position]]
        cdef Text text = Text(self.text, self.length, UTF8)
        cdef int32_t code = max(next_character(&text, &position), 0)  # A surrogate is no letter.
        return <uint8_t>(entry_of(self.words, code) >> CLASS_SHIFT)

    @cython.final
    cdef inline int is_letter(self, Py_ssize_t position) except -1 nogil:
        return self.kind(position) & (REST | UNSPACED) == REST

    @cython.final
    cdef inline int follows_letter(self, Py_ssize_t position) except -1 nogil:
        return position > 0 and self.is_letter(self.before(position))

    @cython.final
    cdef inline Py_ssize_t before(self, Py_ssize_t position) noexcept nogil:
        position -= 1
        while is_continuation(self.text[position]):
            position -= 1
        return position

    @cython.final
    cdef inline Py_ssize_t after(self, Py_ssize_t position) noexcept nogil:
        return position + character_size(self.text[position])


@cython.final
cdef class Urls(WordFinder):
    """From ``scheme://`` or ``www.`` to the next space, less any punctuation at the end."""

    def __init__(self, CharacterTable words not None):
        super().__init__(b":.")
        self.words = words

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        cdef const uint8_t* text = self.text
        cdef Py_ssize_t start = cue, rest = cue + 1
        if text[cue] == c".":
            start -= 3
            if start < self.floor or not starts_with(text + start, b"www"):
                return rest
            if self.follows_letter(start) or not self.is_letter(rest):
                return rest
            if start and text[start - 1] == c"@":  # An email address's domain.
                return rest
        else:
            if not starts_with(text + cue, b"://"):
                return rest
            rest += 2
            while start > self.floor and (
                is_ascii_alphanumeric(text[start - 1]) or text[start - 1] == c"+"
            ):
                start -= 1
            if start == cue:
                return rest
        cdef Py_ssize_t end = rest
        while 32 < text[end] < 127 and not is_among(text[end], b'<>"') or self.is_letter(end):
            end = self.after(end)
        while end > rest and is_among(text[end - 1], b".,;:!?')]}"):
            end -= 1
        return blank(match, start, end)


@cython.final
cdef class Emails(WordFinder):
    """``name@domain.tld``, where the last label does not start with a digit."""

    def __init__(self, CharacterTable words not None):
        super().__init__(b"@")
        self.words = words

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        cdef const uint8_t* text = self.text
        cdef Py_ssize_t start = cue, position = cue, end = 0, label
        while position > self.floor:
            position = self.before(position)
            if self.is_letter(position) or is_among(text[position], b"+%-'"):
                start = position
            elif text[position] != c"." or start != position + 1 or start == cue:
                break
        position = cue
        while start < cue and (position == cue or text[position] == c"."):
            label = position = position + 1
            while self.is_letter(position) or text[position] == c"-":
                position = self.after(position)
            if position == label:
                break
            if label > cue + 1 and not is_ascii_digit(text[label]):
                end = position
        return blank(match, start, end) if end else cue + 1


@cython.final
cdef class Mentions(WordFinder):
    """``@name``, unless a letter comes before it."""

    def __init__(self, CharacterTable words not None):
        super().__init__(b"@")
        self.words = words

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        cdef Py_ssize_t end = cue + 1
        if not self.kind(end) & REST or (cue > self.floor and self.follows_letter(cue)):
            return end
        # A name that starts in a spaced script ends where an unspaced one begins.
        cdef int bits = REST if self.kind(end) & UNSPACED else REST | UNSPACED
        while self.kind(end) & bits == REST:
            end = self.after(end)
        return blank(match, cue, end)


@cython.final
cdef class Numbers(WordFinder):
    """Digits of any script, as in 3.14, 1,000 and 12:30, with no letter on either side."""

    def __init__(self, CharacterTable words not None):
        super().__init__(b"0123456789", True)
        self.words = words

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        cdef Py_ssize_t end = cue
        # No digit but ASCII's comes before U+0640, which spares Latin, Greek and Cyrillic a look.
        if 128 <= self.text[cue] < 0xD9 or not self.kind(cue) & DIGIT:
            return cue + 1
        while self.kind(end) & DIGIT:
            end = self.after(end)
            end += is_among(self.text[end], b".,:") and self.kind(end + 1) & DIGIT != 0
        return end if self.follows_letter(cue) or self.is_letter(end) else blank(match, cue, end)


@cython.final
cdef class TurkishCapitals(Finder):
    """Replaces I by ı and İ by i. Before an accent I is left, as Î is the capital of î."""

    def __init__(self):
        super().__init__(b"I", True)

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        cdef const uint8_t* text = self.text + cue
        if text[0] == 0xC4 and text[1] == 0xB0:
            match[0] = Match(cue, cue + 2, c"i", 0)
        elif text[0] == c"I" and text[1] == 0xCC and text[2] == 0x87:  # The dot as a mark.
            match[0] = Match(cue, cue + 3, c"i", 0)
        elif text[0] == c"I" and text[1] != 0xCC:
            match[0] = Match(cue, cue + 1, DOTLESS_I, 0)
        return match.end or cue + 1
