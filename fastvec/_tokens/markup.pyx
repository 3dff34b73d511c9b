"""Finds HTML's tags, comments, scripts, styles and character references."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memchr

from fastvec._documents.text cimport is_surrogate
from fastvec._runtime.memory cimport address
from fastvec._terms.spans cimport MISSING, Numbering, Span, Spans
from fastvec._tokens.removal cimport (
    Finder, Match, blank, is_among, is_ascii_alphanumeric, is_ascii_digit, is_ascii_letter,
    starts_with
)

from functools import cache
from html import entities, unescape

import numpy as np

from fastvec._terms.table import Lookup, TermTable

cdef enum:
    LONGEST_NAME = 32
    REPLACEMENT = 0xFFFD

cdef enum:  # The elements whose content is not text.
    COMMENT
    SCRIPT
    STYLE

cdef const char* SPACES = b" \t\n\f\r"
# Browsers read the numbers 128 to 159 as Windows-1252.
cdef int32_t WINDOWS[32]
WINDOWS[:] = [ord(unescape(f"&#{number};")) for number in range(128, 160)]


@cache
def _named_references():
    """A table of the names, and the two characters that each stands for."""
    codes = [(*map(ord, text), 0)[:2] for text in entities.html5.values()]
    return TermTable(entities.html5), np.array(codes, np.int32).ravel()


@cython.final
cdef class Html(Finder):
    """A reference to one of the characters that it `deletes` becomes nothing."""

    cdef Numbering names
    cdef const int32_t* named
    cdef const int32_t* deleted
    cdef object deleted_codes
    # What failed searches have shown, so that no text is searched again and again.
    cdef bint never_closed[3]
    cdef Py_ssize_t quotes_count_from

    def __init__(self, str deletes):
        super().__init__(b"<&")
        table, codes = _named_references()
        self.names, self.named = Lookup(table, add=False), <int32_t*>address(codes, len(codes), 4)
        self.deleted_codes = f"{deletes}\0".encode("utf-32-le")
        self.deleted = <int32_t*><char*>self.deleted_codes

    cdef void begin(self) noexcept nogil:
        self.never_closed[COMMENT] = self.never_closed[SCRIPT] = self.never_closed[STYLE] = False
        self.quotes_count_from = 0

    cdef Py_ssize_t find(self, Py_ssize_t cue, Match* match) except -1 nogil:
        cdef const int32_t* deleted = self.deleted
        cdef Py_ssize_t end
        if self.text[cue] == c"<":
            end = self.markup_end(cue)
            return blank(match, cue, end) if end else cue + 1
        match.start, match.second = cue, 0
        if self.text[cue + 1] == c"#":
            match.end = self.number_end(cue + 2, match)
        else:
            match.end = self.name_end(cue + 1, match)
        while match.end and deleted[0]:
            match.first *= match.first != deleted[0]
            deleted += 1
        return match.end or cue + 1

    cdef Py_ssize_t markup_end(self, Py_ssize_t start) noexcept nogil:
        """Where the markup that opens at `start` ends, or 0 if this "<" is only text."""
        cdef const uint8_t* text = self.text
        cdef Py_ssize_t name = start + 1 + is_among(text[start + 1], b"/!?"), end = name
        if starts_with(text + start, b"<!--"):
            return self.closing_end(COMMENT, start + 2)
        if starts_with(text + start, b"<![cdata["):
            return start + 9
        if text[start + 1] == c"!" and text[name] == c"[":
            return self.plain_tag_end(name)
        if not is_ascii_letter(text[name]):
            return 0
        while is_ascii_alphanumeric(text[end]) or is_among(text[end], b":-_"):
            end += 1
        # So an address in angle brackets is no tag.
        if not (is_among(text[end], SPACES) or text[end + (text[end] == c"/")] == c">"):
            return 0
        cdef Py_ssize_t size = end - name
        end = self.tag_end(end)
        if end and name == start + 1 and text[end - 2] != c"/":
            if size == 6 and starts_with(text + name, b"script"):
                return self.closing_end(SCRIPT, end) or end
            if size == 5 and starts_with(text + name, b"style"):
                return self.closing_end(STYLE, end) or end
        return end

    cdef Py_ssize_t tag_end(self, Py_ssize_t start) noexcept nogil:
        """Past the first ">" outside quoted values, or else past the first of all."""
        cdef const uint8_t* text = self.text
        cdef const uint8_t* quote
        cdef Py_ssize_t end = start
        if start < self.quotes_count_from:
            return self.plain_tag_end(start)
        while end < self.length and text[end] != c"<":
            end += 1
            if text[end - 1] == c">":
                return end
            if text[end - 1] == c"=":
                while is_among(text[end], SPACES):
                    end += 1
                if is_among(text[end], b"\"'"):
                    quote = <uint8_t*>memchr(text + end + 1, text[end], self.length - end - 1)
                    end = quote + 1 - text if quote else self.length
        self.quotes_count_from = end
        return self.plain_tag_end(start)

    cdef Py_ssize_t plain_tag_end(self, Py_ssize_t end) noexcept nogil:
        while end < self.length and self.text[end] != c"<":
            end += 1
            if self.text[end - 1] == c">":
                return end
        return 0

    cdef Py_ssize_t closing_end(self, int element, Py_ssize_t start) noexcept nogil:
        """Past the element's "-->" or closing tag, or 0 if it has none."""
        cdef const char* closing = b"-->"
        cdef const uint8_t* found = self.text + start
        cdef Py_ssize_t end, size = 3
        if element == SCRIPT:
            closing, size = b"</script", 8
        elif element == STYLE:
            closing, size = b"</style", 7
        while not self.never_closed[element]:
            found = <uint8_t*>memchr(found, closing[0], self.text + self.length - found)
            if not found:
                self.never_closed[element] = True
            elif starts_with(found, closing):
                end = found - self.text + size
                if element == COMMENT:
                    return end
                while is_among(self.text[end], SPACES):
                    end += 1
                if self.text[end] == c">":
                    return end + 1
            found += found != NULL
        return 0

    cdef Py_ssize_t number_end(self, Py_ssize_t start, Match* match) noexcept nogil:
        """Read the digits of ``&#233;`` or ``&#xE9;``."""
        cdef const uint8_t* text = self.text
        cdef bint is_hex = text[start] | 32 == c"x"
        cdef Py_ssize_t end = start + is_hex
        cdef int32_t code = 0, digit
        while is_ascii_digit(text[end]) or is_hex and c"a" <= text[end] | 32 <= c"f":
            digit = text[end] - c"0" if is_ascii_digit(text[end]) else (text[end] | 32) - c"a" + 10
            code = min(code * (16 if is_hex else 10) + digit, 0x110000)
            end += 1
        if end == start + is_hex:
            return 0
        if not code or code > 0x10FFFF or is_surrogate(code):
            code = REPLACEMENT
        match.first = WINDOWS[code - 128] if 128 <= code < 160 else code
        return end + (text[end] == c";")

    cdef Py_ssize_t name_end(self, Py_ssize_t start, Match* match) except -1 nogil:
        """Read the name of ``&eacute;``. Some need no semicolon, but ``&copy=2`` is a URL's."""
        cdef Span name = Span(0, 0)
        cdef Spans batch = Spans(self.text + start, &name, 1, NULL, 0, 0, False)
        cdef uint32_t id
        while is_ascii_alphanumeric(batch.text[name.end]) and name.end < LONGEST_NAME:
            name.end += 1
        if not name.end or batch.text[name.end] == c"=":
            return 0
        name.end += batch.text[name.end] == c";"
        self.names.number(&batch, &id)
        if id == MISSING:
            return 0
        match.first, match.second = self.named[2 * id], self.named[2 * id + 1]
        return start + name.end
