"""Owns the kernels' memory: one checked way to grow a buffer, and an arena for results."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_FillInfo, PyBuffer_Release
from cpython.buffer cimport PyObject_GetBuffer
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from fastvec._runtime.interrupt cimport poll_interrupt
from fastvec._runtime.simd cimport (
    ask_for_huge_pages, compare_exchange64, fetch_add32, load_acquire32, load_acquire64
)

import numpy as np

from fastvec._runtime.interrupt import this_thread


cdef extern from "Python.h":
    ctypedef struct PyObjectArenaAllocator:
        void* ctx
        void* (*alloc)(void* ctx, size_t size) noexcept nogil
        void (*free)(void* ctx, void* address, size_t size) noexcept nogil

    void PyObject_GetArenaAllocator(PyObjectArenaAllocator* allocator)

cdef extern from *:
    # AddressSanitizer sees an overrun only if it leaves a block that came from malloc.
    const bint SANITIZED "FASTVEC_SANITIZE"

cdef enum:
    HUGE_PAGE = 1 << 21
    LARGE = HUGE_PAGE // 2
    LARGEST_SPARE = 2 * HUGE_PAGE
    SPARES = 8  # Of one huge page each, and half as many of two: 32 MB at the most.
    SMALL_JOB = 3 * LARGEST_SPARE  # Bytes of results.
    LONG_COPY = 1 << 25  # Into fresh pages, a gigabyte can take a second.
    CACHE_LINE = 64
    PADDING = 256 + CACHE_LINE  # Vector loads may run 256 bytes past a result.

# Python's portable mmap. Unlike malloc, it gives pages back to the system when they are freed,
# so a result can take the place of the rows that it is made from.
cdef PyObjectArenaAllocator pages
PyObject_GetArenaAllocator(&pages)

# Freed mappings, kept for the next call: clearing new pages is a tenth of a job of a few megabytes.
# So that they add nothing to a large job's peak, all go back when a larger mapping comes or goes,
# and none is kept while such a job holds results.
cdef uint64_t spares[2][SPARES]
cdef uint32_t large_job_slabs = 0


@cython.final
cdef class Buffer:
    """Bytes that grow on demand, and are freed with the object."""

    def __dealloc__(self):
        self.release()
        if self.in_large_job:
            fetch_add32(&large_job_slabs, <uint32_t>-1)

    def __getbuffer__(self, Py_buffer* view, int flags):
        # A buffer that may have been exported must not `reserve` again, but be replaced: `grown`.
        PyBuffer_FillInfo(view, self, self.data, self.capacity, False, flags)

    cdef void* reserve(self, Py_ssize_t size, Py_ssize_t keep=0) except NULL nogil:
        """Make room for `size` bytes, of which the first `keep` hold what they held."""
        cdef void* mapping = NULL
        cdef char* data = NULL
        if size <= self.capacity and self.data:
            return self.data
        if keep > LONG_COPY:
            with gil:
                self.move(size, keep)
            return self.data
        # A huge page is resident as a whole, so room to spare is no reason to take one.
        cdef bint small = size < LARGE
        if not SANITIZED or keep > 4096:  # Without room to spare, appending is quadratic.
            size = max(size, next_size(self.capacity), 64)
        if small:
            size = min(size, LARGE)
        if SANITIZED or small:
            data = <char*>malloc(size)
        else:
            size = (size + HUGE_PAGE - 1) & -HUGE_PAGE
            mapping = map_pages(size)
            data = first_huge_page(mapping)
        if not data:
            with gil:
                raise MemoryError(f"Unable to allocate {size} bytes.")
        if keep:
            memcpy(data, self.data, keep)
        self.release()
        self.data, self.capacity, self.mapping = data, size, mapping
        return data

    cdef Buffer grown(self, Py_ssize_t size, Py_ssize_t keep):
        cdef Buffer larger = Buffer()
        larger.reserve(max(size, next_size(self.capacity)))
        if keep:
            with nogil:
                copy_long(larger.data, self.data, keep)
        return larger

    cdef int move(self, Py_ssize_t size, Py_ssize_t keep) except -1:
        """`reserve`, in a way that Ctrl-C can stop with nothing changed or lost."""
        cdef Buffer larger = self.grown(size, keep)
        self.data, larger.data = larger.data, self.data
        self.capacity, larger.capacity = larger.capacity, self.capacity
        self.mapping, larger.mapping = larger.mapping, self.mapping
        with nogil:
            larger.release()
        return 0

    cdef void release(self) noexcept nogil:
        if self.mapping:
            unmap_pages(self.mapping, self.capacity)
        else:
            free(self.data)
        self.data, self.capacity, self.mapping = NULL, 0, NULL


@cython.final
cdef class Arena:
    """Packs a thread pool's results into huge pages, each freed with the last result on it."""

    cdef Buffer take(self, Py_ssize_t size, char** start):
        cdef Buffer slab
        with self.lock:
            if self.slab is None or self.used + size > self.slab.capacity:
                slab = Buffer()
                slab.reserve(size if self.stored < LARGE // 4 else max(size, LARGEST_SPARE))
                if self.stored > SMALL_JOB:
                    slab.in_large_job = True
                    fetch_add32(&large_job_slabs, 1)
                self.slab, self.used = slab, 0
            start[0] = self.slab.data + self.used
            self.used += size
            self.stored += size
            return self.slab


cdef Buffer place_result(Py_ssize_t size, char** start):
    """Point `start` at room for `size` bytes and some padding, and return what owns that room."""
    cdef Arena arena = this_thread.arena
    size = (size + PADDING) & -CACHE_LINE
    if arena is not None and not SANITIZED:
        return arena.take(size, start)
    cdef Buffer alone = Buffer()
    start[0] = <char*>alone.reserve(size)
    return alone


cdef object result_array(const void* source, Py_ssize_t count, object dtype):
    """A copy of `count` items as a NumPy array."""
    cdef Py_ssize_t size = count * np.dtype(dtype).itemsize
    cdef char* copy
    cdef Buffer owner = place_result(size, &copy)
    if size:
        with nogil:
            copy_long(copy, <const char*>source, size)
    return np.frombuffer(owner, dtype, count, copy - owner.data)


cdef int copy_long(char* target, const char* source, Py_ssize_t size) except -1 nogil:
    while size > LONG_COPY:
        memcpy(target, source, LONG_COPY)
        target, source, size = target + LONG_COPY, source + LONG_COPY, size - LONG_COPY
        poll_interrupt()
    memcpy(target, source, size)
    return 0


cdef inline Py_ssize_t next_size(Py_ssize_t capacity) noexcept nogil:
    """A page costs nothing until it is touched, while each move touches every page anew."""
    if capacity < LARGE // 16 or capacity >= 64 * HUGE_PAGE or capacity == HUGE_PAGE:
        return 2 * capacity
    return 4 * capacity


cdef void* map_pages(Py_ssize_t size) noexcept nogil:
    """A mapping that holds `size` bytes of whole huge pages, or NULL."""
    cdef void* mapping = NULL
    if size > LARGEST_SPARE:
        free_spares()
    else:
        mapping = take_spare(size)
    if not mapping:
        mapping = pages.alloc(pages.ctx, size + HUGE_PAGE)
        if mapping:
            ask_for_huge_pages(first_huge_page(mapping), size)
    return mapping


cdef void unmap_pages(void* mapping, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t count = size // HUGE_PAGE, i
    if size > LARGEST_SPARE or load_acquire32(&large_job_slabs):
        free_spares()
    else:
        for i in range(SPARES // count):
            if compare_exchange64(&spares[count - 1][i], 0, <uint64_t>mapping):
                return
    pages.free(pages.ctx, mapping, size + HUGE_PAGE)


cdef inline char* first_huge_page(void* mapping) noexcept nogil:
    return <char*>(<size_t>mapping + HUGE_PAGE - 1 & -<size_t>HUGE_PAGE)


cdef void* take_spare(Py_ssize_t size) noexcept nogil:
    cdef uint64_t* kept = spares[size // HUGE_PAGE - 1]
    cdef uint64_t mapping
    cdef Py_ssize_t i
    for i in range(SPARES):
        mapping = load_acquire64(kept + i)
        if mapping and compare_exchange64(kept + i, mapping, 0):
            return <void*>mapping
    return NULL


cdef void free_spares() noexcept nogil:
    cdef Py_ssize_t count, _
    cdef void* mapping
    for count in range(1, 3):
        for _ in range(SPARES // count):
            mapping = take_spare(count * HUGE_PAGE)
            if mapping:
                pages.free(pages.ctx, mapping, (count + 1) * HUGE_PAGE)


cdef void* address(object array, Py_ssize_t count, Py_ssize_t itemsize) except NULL:
    """Where the items of a NumPy array start; a typed memoryview costs five times as much."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef void* start = view.buf
    cdef bint fits = view.itemsize == itemsize and view.len >= count * itemsize
    PyBuffer_Release(&view)
    if not fits:
        raise ValueError(f"Expected an array of {count} items of {itemsize} bytes.")
    return start
