"""Checks the quotes of delimited text, and so the width of its rows, before pyarrow parses it.

pyarrow accepts any quotes: one that never closes swallows the rest of the file, and ``"Big" dogs``
loses its own. It also drops every backslash once one is an escape.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from fastvec.files.lines cimport LF, SPACE, count, find

cdef enum:
    TAB = 9
    BACKSLASH = 92


@cython.final
cdef class QuoteScan:
    """One reading of `data`, which starts with a row and ends with LF, up to the first fault.

    `records` holds an LF and then the whole rows, without blank lines, spare delimiters or spaces
    around quoted cells. If `backslashes` escape, those that escape nothing are doubled.
    """

    cdef readonly bytearray records
    cdef readonly Py_ssize_t rows, end  # How many are whole, and where they end in `data`.
    cdef readonly Py_ssize_t opened  # Where the last quoted cell starts, or -1.
    cdef readonly Py_ssize_t wrong_width  # That of the row after them, if it is the fault.
    cdef readonly bint is_broken  # Whether that row is a fault, and not just unfinished.
    cdef readonly bint has_escape  # Whether a backslash stands before what it could escape.
    cdef readonly bint spans_lines  # Whether a quoted cell holds an LF.
    cdef Py_ssize_t width
    cdef uint8_t delimiter, quote  # A quote of 0 means none.
    cdef bint backslashes

    def __init__(self, const uint8_t[::1] data, width, delimiter, quote, bint backslashes):
        cdef Py_ssize_t size = data.shape[0], used
        if not size or data[size - 1] != LF or LF in (delimiter, quote):
            raise ValueError("Expected whole lines.")
        self.width, self.delimiter, self.quote = width, delimiter, quote
        self.backslashes, self.opened = backslashes, -1
        self.records = PyByteArray_FromStringAndSize(NULL, 1 + size + size * backslashes)
        cdef uint8_t* out = self.records
        out[0] = LF
        with nogil:
            used = self.scan(&data[0], size, out + 1)
        del self.records[1 + used:]

    cdef inline bint is_edge(self, uint8_t byte) noexcept nogil:
        return byte == self.delimiter or byte == LF

    cdef Py_ssize_t scan(self, const uint8_t* data, Py_ssize_t size, uint8_t* out) noexcept nogil:
        """Go from one quote, backslash or row end to the next. Return the whole rows' new size."""
        cdef Py_ssize_t start = 0, previous, stop, i, used = 0, complete = 0, cells = 1
        cdef Py_ssize_t next_quote = -1 if self.quote else size, next_backslash = -1, next_end = -1
        cdef bint is_inside = False, is_escape
        while True:
            if next_quote < start:
                next_quote = find(data, start, size, self.quote)
            if next_backslash < start:
                next_backslash = find(data, start, size, BACKSLASH)
            stop = min(next_quote, next_backslash)
            if not is_inside:
                if next_end < start:
                    next_end = find(data, start, size, LF)
                stop = min(stop, next_end)
                cells += count(data + start, stop - start, self.delimiter)
            self.spans_lines |= next_end < stop
            if stop == size:
                return complete
            memcpy(out + used, data + start, stop + 1 - start)
            used += stop + 1 - start
            previous, start, i = start, stop + 1, stop

            if data[i] == LF:
                while cells > self.width and i > previous and data[i - 1] == self.delimiter:
                    i, used, cells = i - 1, used - 1, cells - 1
                if cells == self.width:
                    out[used - 1], complete, self.rows = LF, used, self.rows + 1
                else:
                    while i > self.end and data[i - 1] in (SPACE, TAB):
                        i -= 1
                    if i > self.end:
                        self.is_broken, self.wrong_width = True, cells
                        return complete
                self.end, used, cells = start, complete, 1
            elif data[i] == BACKSLASH:
                is_escape = data[start] == BACKSLASH or data[start] == self.quote or (
                    not is_inside and self.is_edge(data[start])
                )
                self.has_escape |= is_escape
                if self.backslashes:
                    out[used] = data[start] if is_escape else BACKSLASH
                    used, start = used + 1, start + is_escape
            elif not is_inside:
                while i > previous and data[i - 1] == SPACE != self.delimiter:
                    i -= 1
                if i == self.end or (i > previous and data[i - 1] == self.delimiter):
                    is_inside, self.opened = True, i
                    used -= stop - i
                    out[used - 1] = self.quote
            elif data[start] == self.quote:
                out[used] = self.quote
                used, start = used + 1, start + 1
            else:
                while data[start] == SPACE != self.delimiter:
                    start += 1
                is_inside, self.is_broken = False, not self.is_edge(data[start])
                if self.is_broken:
                    return complete
