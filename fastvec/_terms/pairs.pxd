cimport cython
from libc.stdint cimport int64_t, uint16_t, uint32_t

from fastvec._runtime.memory cimport Buffer
from fastvec._terms.counts cimport TermCounts

cdef enum:
    MOST_BUCKETS = 1 << 12


cdef struct Pair:
    uint32_t documents
    uint32_t occurrences
    uint32_t left
    uint32_t right


# The pairs of a range of left ids.
cdef struct Bucket:
    uint32_t first_left
    uint32_t first_id  # That of its first pair.
    Py_ssize_t size
    const Pair* pairs


# The way from a left id to its bucket.
cdef struct Directory:
    const uint16_t* buckets  # For each block of ids, and then for what is no id.
    uint32_t first, blocks
    int shift  # From an id, less `first`, to its block.


@cython.final
cdef class Pairs:
    cdef Directory directory
    cdef Bucket* buckets
    cdef readonly Py_ssize_t stop_id  # The id after the last pair's.
    cdef Py_ssize_t n, bucket_count, slice_count
    cdef TermCounts words
    cdef Buffer directory_buffer, bucket_buffer, slice_buffer
    cdef list item_owners, found


cdef inline uint32_t bucket_of(Directory directory, uint32_t id) noexcept nogil:
    return directory.buckets[min(id - directory.first >> directory.shift, directory.blocks)]
