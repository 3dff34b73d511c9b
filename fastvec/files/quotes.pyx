"""Checks the quotes of delimited text before pyarrow parses it.

pyarrow accepts any quotes: one that never closes swallows the rest of the file, and ``"Big" dogs``
loses its own. It also drops every backslash once one is an escape.
"""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from fastvec.files.lines cimport LF, SPACE, find

import numpy as np

cdef enum:
    BACKSLASH = 92


@cython.final
cdef class QuoteScan:
    """One reading of `data`, which starts with a record and ends with LF.

    `records` holds an LF and then the whole records, without spaces around quoted cells and, if
    `backslashes` escape, with those that escape nothing doubled. A `quote` of 0 means none.
    """

    cdef readonly object records
    cdef readonly Py_ssize_t end  # Where the whole records end in `data`.
    cdef readonly Py_ssize_t opened  # Where the last quoted cell starts.
    cdef readonly bint is_broken  # Whether text follows that cell's closing quote.
    cdef readonly bint has_escape  # Whether a backslash stands before what it could escape.
    cdef readonly bint has_escaped_mark  # Whether that is ever a quote, a delimiter or LF.
    cdef readonly bint has_quoted_edge  # Whether a quoted cell holds a delimiter or LF.
    cdef uint8_t delimiter, quote
    cdef bint backslashes

    def __init__(self, const uint8_t[::1] data, uint8_t delimiter, uint8_t quote, bint backslashes):
        cdef Py_ssize_t size = data.shape[0], used
        if not size or data[size - 1] != LF or delimiter == LF or quote == LF:
            raise ValueError("Expected whole lines.")
        self.delimiter, self.quote, self.backslashes = delimiter, quote, backslashes
        records = np.empty(1 + size + size * backslashes, np.uint8)
        cdef uint8_t[::1] out = records
        out[0] = LF
        with nogil:
            used = self.scan(&data[0], size, &out[1])
        self.records = records[:1 + used]

    cdef inline bint is_edge(self, uint8_t byte) noexcept nogil:
        return byte == self.delimiter or byte == LF

    cdef Py_ssize_t scan(self, const uint8_t* data, Py_ssize_t size, uint8_t* out) noexcept nogil:
        """Go from one quote or backslash to the next, and return the whole records' new size."""
        cdef Py_ssize_t start = 0, previous, stop, i, used = 0, complete = 0
        cdef Py_ssize_t next_quote = -1 if self.quote else size, next_backslash = -1
        cdef bint is_inside = False, is_escape
        while True:
            if next_quote < start:
                next_quote = find(data, start, size, self.quote)
            if next_backslash < start:
                next_backslash = find(data, start, size, BACKSLASH)
            stop = i = min(next_quote, next_backslash)
            if not is_inside:
                while i > start and data[i - 1] != LF:
                    i -= 1
                if i > start:
                    self.end, complete = i, used + i - start
            elif not self.has_quoted_edge:
                self.has_quoted_edge = (
                    find(data, start, stop, LF) < stop
                    or find(data, start, stop, self.delimiter) < stop
                )
            memcpy(out + used, data + start, stop - start + (stop < size))
            if stop == size:
                return complete
            used += stop - start + 1
            previous, start, i = start, stop + 1, stop

            if data[i] == BACKSLASH:
                is_escape = data[start] == self.quote or data[start] == BACKSLASH or (
                    not is_inside and self.is_edge(data[start])
                )
                self.has_escape |= is_escape
                self.has_escaped_mark |= is_escape and data[start] != BACKSLASH
                if self.backslashes:
                    out[used] = data[start] if is_escape else BACKSLASH
                    used, start = used + 1, start + is_escape
                continue
            if not is_inside:
                while i > previous and data[i - 1] == SPACE != self.delimiter:
                    i -= 1
                if i == 0 or (i > previous and self.is_edge(data[i - 1])):
                    is_inside, self.opened = True, i
                    used -= start - 1 - i
                    out[used - 1] = self.quote
            elif data[start] == self.quote:
                out[used] = self.quote
                used, start = used + 1, start + 1
            else:
                while data[start] == SPACE != self.delimiter:
                    start += 1
                if not self.is_edge(data[start]):
                    self.is_broken = True
                    return complete
                is_inside = False
