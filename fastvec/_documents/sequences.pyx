"""Iterators that fetch objects from memory before they are wanted.

Merely taking a reference to a document misses the cache, and only one thread can do it: without
this, that was a tenth of the time of hashing short documents.
"""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject

from fastvec._runtime.simd cimport prefetch

cdef enum:
    AHEAD = 32
    STRING_STATE = 32  # About where a str keeps its width.


@cython.final
cdef class ListReader:
    cdef list items
    cdef Py_ssize_t index

    def __cinit__(self, list items not None):
        self.items = items

    def __iter__(self):
        return self

    def __next__(self):
        if self.index >= len(self.items):
            raise StopIteration
        if self.index + AHEAD < len(self.items):
            fetch(PyList_GET_ITEM(self.items, self.index + AHEAD))
        self.index += 1
        return self.items[self.index - 1]


@cython.final
cdef class ArrayReader:
    """For a NumPy array of objects with one dimension, aligned."""

    cdef Py_buffer view
    cdef Py_ssize_t index

    def __cinit__(self, array):
        PyObject_GetBuffer(array, &self.view, PyBUF_RECORDS_RO)
        if self.view.ndim != 1 or self.view.format != b"O":
            raise ValueError("Expected one column of objects.")

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    def __iter__(self):
        return self

    def __next__(self):
        if self.index >= self.view.shape[0]:
            raise StopIteration
        if self.index + AHEAD < self.view.shape[0]:
            fetch(self.item(self.index + AHEAD))
        cdef PyObject* item = self.item(self.index)
        self.index += 1
        return <object>item if item else None

    cdef inline PyObject* item(self, Py_ssize_t index) noexcept:
        return (<PyObject**>(<char*>self.view.buf + index * self.view.strides[0]))[0]


cdef inline void fetch(const PyObject* item) noexcept:
    prefetch(item)
    prefetch(<const char*><size_t>(<size_t>item + STRING_STATE))
