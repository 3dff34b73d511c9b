"""MurmurHash3 x86_32, and the hashing trick's columns."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport INT32_MAX, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport load32, vector
from fastvec._terms.spans cimport Numbering, Span, Spans, document_end

import numpy as np

cdef enum:
    GROUP = 256
    SURROGATE_LEAD = 0xED


def hash_all(list tokens not None, uint32_t seed):
    """The hash of each string's UTF-8, or of each string of bytes."""
    cdef Py_ssize_t count = len(tokens), i
    hashes = np.empty(count, np.int32)
    cdef uint32_t* out = <uint32_t*>address(hashes, count, 4)
    cdef bytes data
    for i, token in enumerate(tokens[:count]):
        if not isinstance(token, (str, bytes)):
            raise TypeError(f"Token {i} is a {type(token).__name__}; expected str or bytes.")
        data = str.encode(token) if isinstance(token, str) else bytes(token)
        out[i] = murmur3(data, len(data), seed)
        poll_at(i, 64)
    return hashes


def hash_packed(bytes data not None, lengths):
    """The unsigned hash of each term that `TermTable.pack` describes."""
    cdef Py_ssize_t count = len(lengths), i
    hashes = np.empty(count, np.uint32)
    cdef uint32_t* out = <uint32_t*>address(hashes, count, 4)
    cdef const uint32_t* length = <uint32_t*>address(lengths, count, 4)
    cdef const uint8_t* text = <uint8_t*>address(data, lengths.sum(dtype=np.uint64), 1)
    with nogil:
        for i in range(count):
            out[i] = murmur3(text, length[i], 0)
            text += length[i]
    return hashes


@cython.final
cdef class Hasher(Numbering):
    """A term's column is ``abs(hash) % columns``. With `signs`, a negative hash counts as -1."""

    cdef uint32_t columns

    def __init__(self, columns, *, bint signs):
        if not 1 <= columns <= INT32_MAX:
            raise ValueError(f"Terms hash to between 1 and {INT32_MAX:,} columns; got {columns:,}.")
        self.columns, self.signs = columns, signs

    cdef int number(self, const Spans* batch, uint32_t* ids) except -1 nogil:
        cdef uint32_t columns = self.columns, signs = self.signs, negative, size
        cdef uint64_t inverse = 0xFFFFFFFFFFFFFFFFULL // columns + 1, fraction
        cdef Py_ssize_t i
        if batch.surrogates:
            refuse_surrogates(batch)
        i = vector.murmur(batch.text, <const uint32_t*>batch.spans, batch.count, ids)
        while i < batch.count:
            hash_group(batch.text, batch.spans + i, min(GROUP, batch.count - i), ids + i)
            i += GROUP
        if columns & (columns - 1) == 0:
            for i in range(batch.count):
                negative = ids[i] >> 31
                size = (ids[i] ^ -negative) + negative
                ids[i] = (size & (columns - 1)) << signs | negative & signs
            return 0
        for i in range(batch.count):
            negative = ids[i] >> 31
            # The remainder by multiplication: Lemire, Kaser and Kurz, 2019.
            fraction = inverse * <uint32_t>((ids[i] ^ -negative) + negative)
            size = (fraction >> 32) * columns + (<uint32_t>fraction * <uint64_t>columns >> 32) >> 32
            ids[i] = size << signs | negative & signs
        return 0


cdef int refuse_surrogates(const Spans* batch) except -1 nogil:
    """A term with half a surrogate pair has no UTF-8, and so no hash."""
    cdef Py_ssize_t document, i = 0
    cdef Span span
    for document in range(batch.documents + 1):
        while i < document_end(batch, document):
            span = batch.spans[i]
            i += 1
            if memchr(batch.text + span.start, SURROGATE_LEAD, span.end - span.start):
                with gil:
                    try:
                        PyUnicode_DecodeUTF8(
                            <char*>batch.text + span.start, span.end - span.start, "surrogatepass"
                        ).encode()
                    except UnicodeEncodeError as error:
                        error.reason += f", in document {batch.first_document + document}"
                        raise
    return 0


cdef inline void hash_group(
    const uint8_t* text, const Span* spans, Py_ssize_t count, uint32_t* hashes
) noexcept nogil:
    """Terms under 12 bytes are hashed without a branch, and then the others again in full."""
    cdef uint16_t long_ones[GROUP]
    cdef uint32_t states[4]
    cdef uint32_t length, blocks
    cdef const uint8_t* term
    cdef Py_ssize_t i, k, long_count = 0
    states[0] = 0
    for i in range(count):
        term, length = text + spans[i].start, spans[i].end - spans[i].start
        states[1] = absorb(0, load32(term))
        states[2] = absorb(states[1], load32(term + 4))
        blocks = length // 4 if length < 8 else 2
        hashes[i] = finish(
            states[blocks], load32(term + 4 * blocks) & (1U << 8 * (length % 4)) - 1, length
        )
        long_ones[long_count] = i
        long_count += length >= 12
    for k in range(long_count):
        i = long_ones[k]
        hashes[i] = murmur3(text + spans[i].start, spans[i].end - spans[i].start, 0)


cdef inline uint32_t murmur3(const uint8_t* data, Py_ssize_t length, uint32_t state) noexcept nogil:
    cdef uint32_t tail = 0
    cdef Py_ssize_t block
    for block in range(length // 4):
        state = absorb(state, load32(data + 4 * block))
    if length >= 4:
        tail = <uint64_t>load32(data + length - 4) >> 32 - 8 * (length % 4)
    else:
        memcpy(&tail, data, length)
    return finish(state, tail, length)


cdef inline uint32_t scramble(uint32_t block) noexcept nogil:
    block *= 0xCC9E2D51U
    return (block << 15 | block >> 17) * 0x1B873593U


cdef inline uint32_t absorb(uint32_t state, uint32_t block) noexcept nogil:
    state ^= scramble(block)
    return (state << 13 | state >> 19) * 5U + 0xE6546B64U


cdef inline uint32_t finish(uint32_t state, uint32_t tail, uint32_t length) noexcept nogil:
    state ^= scramble(tail) ^ length
    state = (state ^ state >> 16) * 0x85EBCA6BU
    state = (state ^ state >> 13) * 0xC2B2AE35U
    return state ^ state >> 16
