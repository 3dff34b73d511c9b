"""Reads many small files without the GIL. Python's own calls cost more than the system's."""

from libc.stdio cimport _IONBF, FILE, fclose, ferror, fopen, fread, setvbuf

import numpy as np

cdef enum:
    SMALL = 1 << 16
    BATCH = 48  # Its room stays under 4 MB, where NumPy would ask for huge pages.

BATCH_FILES = BATCH


def read_small_files(list paths):
    """Each file's bytes, or None if it is large or unreadable: Python does better with those."""
    cdef const char* names[BATCH]
    cdef Py_ssize_t sizes[BATCH]
    cdef Py_ssize_t i, used = 0, count = len(paths)
    if count > BATCH:
        raise ValueError(f"Expected at most {BATCH} paths.")
    for i in range(count):
        names[i] = paths[i]
    cdef unsigned char[::1] room = np.empty((count + 1) * SMALL, np.uint8)
    with nogil:
        for i in range(count):
            sizes[i] = _read(names[i], &room[used])
            used += max(sizes[i], 0)
    contents, used = [], 0
    for i in range(count):
        contents.append(None if sizes[i] < 0 else (<char*>&room[used])[:sizes[i]])
        used += max(sizes[i], 0)
    return contents


cdef Py_ssize_t _read(const char* path, unsigned char* out) noexcept nogil:
    cdef FILE* file = fopen(path, "rb")
    if not file:
        return -1
    setvbuf(file, NULL, _IONBF, 0)
    cdef Py_ssize_t size = fread(out, 1, SMALL, file)
    if size == SMALL or ferror(file):
        size = -1
    fclose(file)
    return size
