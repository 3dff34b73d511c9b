"""Reads columns of strings in place through Arrow's C data and C stream interfaces."""

cimport cython
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy

from fastvec._runtime.simd cimport load32, load64
from fastvec._documents.text cimport UTF8, Text, TextChunk


cdef struct ArrowSchema:
    const char* format
    const char* name
    const char* metadata
    int64_t flags
    int64_t n_children
    ArrowSchema** children
    ArrowSchema* dictionary
    void (*release)(ArrowSchema*) noexcept nogil
    void* private_data


cdef struct ArrowArray:
    int64_t length
    int64_t null_count
    int64_t offset
    int64_t n_buffers
    int64_t n_children
    const void** buffers
    ArrowArray** children
    ArrowArray* dictionary
    void (*release)(ArrowArray*) noexcept nogil
    void* private_data


cdef struct ArrowArrayStream:
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*) noexcept nogil
    int (*get_next)(ArrowArrayStream*, ArrowArray*) noexcept nogil
    const char* (*get_last_error)(ArrowArrayStream*) noexcept nogil
    void (*release)(ArrowArrayStream*) noexcept nogil
    void* private_data


cdef struct View:
    int32_t length
    int32_t prefix  # A string of up to 12 bytes starts here instead.
    int32_t buffer
    int32_t offset


@cython.final
cdef class ArrowColumn:
    """An exporter's arrays, each an `ArrowStrings`. Iterate only if `holds_text`."""

    cdef ArrowSchema schema
    cdef ArrowArrayStream* stream
    cdef object capsule  # The stream, or else the one array not yet handed out.

    def __init__(self, exporter):
        cdef ArrowSchema* schema
        cdef int status
        if hasattr(exporter, "__arrow_c_stream__"):
            self.capsule = exporter.__arrow_c_stream__()
            self.stream = <ArrowArrayStream*>pointer(self.capsule, "arrow_array_stream")
            if not self.stream.release:
                raise ValueError("The Arrow stream has been read already.")
            with nogil:
                status = self.stream.get_schema(self.stream, &self.schema)
            self.check(status)
        else:
            schema_capsule, self.capsule = exporter.__arrow_c_array__()
            schema = <ArrowSchema*>pointer(schema_capsule, "arrow_schema")
            self.schema, schema.release = schema[0], NULL

    def __dealloc__(self):
        if self.schema.release:
            self.schema.release(&self.schema)

    @property
    def column_names(self):
        """The names of a table's columns, or None for a bare column."""
        if self.schema.format != b"+s":
            return None
        return [
            (self.schema.children[i].name or <const char*>"").decode("utf-8", "replace")
            for i in range(self.schema.n_children)
        ]

    @property
    def holds_text(self):
        return holds_text(&self.schema)

    def __iter__(self):
        return self

    def __next__(self):
        cdef ArrowStrings strings = ArrowStrings.__new__(ArrowStrings)
        cdef ArrowArray* array
        cdef int status
        strings.column = self
        if self.stream:
            with nogil:
                status = self.stream.get_next(self.stream, &strings.array)
            self.check(status)
        elif self.capsule is not None:
            array = <ArrowArray*>pointer(self.capsule, "arrow_array")
            strings.array, array.release = array[0], NULL
            self.capsule = None
        if not strings.array.release:
            raise StopIteration
        return strings

    cdef int check(self, int status) except -1:
        cdef const char* message
        if status:
            message = self.stream.get_last_error(self.stream)
            raise OSError(status, message.decode("utf-8", "replace") if message else "Arrow error")
        return 0


@cython.final
@cython.no_gc_clear
cdef class ArrowStrings:
    cdef ArrowColumn column
    cdef ArrowArray array

    def __dealloc__(self):
        if self.array.release:
            self.array.release(&self.array)

    def __len__(self):
        return self.array.length

    def fill(self, TextChunk chunk not None, int64_t index, Py_ssize_t budget):
        """Add to `chunk` from `index` on, and return the index to go on from. A null is empty."""
        cdef Text text
        chunk.own(self)
        while index < self.array.length and chunk.size < budget:
            text = text_at(&self.column.schema, &self.array, index)
            if text.length < 0:
                raise ValueError(
                    f"The Arrow array is damaged at document {chunk.first + chunk.documents}."
                )
            chunk.add(text)
            index += 1
        return index

    def nulls(self, int64_t start, int64_t stop):
        """The indices in a range that hold no string."""
        return [
            index
            for index in range(start, min(stop, self.array.length))
            if text_at(&self.column.schema, &self.array, index).data == NOTHING
        ]


cdef const uint8_t* NOTHING = b"null"


cdef void* pointer(object capsule, const char* name) except NULL:
    return PyCapsule_GetPointer(capsule, name)


cdef bint holds_text(const ArrowSchema* schema) except -1:
    cdef bytes format = schema.format
    if schema.dictionary:
        return len(format) == 1 and format in b"cCsSiIlL" and holds_text(schema.dictionary)
    if format == b"+s":
        return schema.n_children == 1 and holds_text(schema.children[0])
    return format in (b"u", b"U", b"vu", b"n")


cdef Text text_at(const ArrowSchema* schema, const ArrowArray* array, int64_t i) noexcept nogil:
    """A negative length tells of damage that the interface lets us see."""
    cdef Text damaged = Text(NULL, -1, UTF8)
    cdef char format = schema.format[0]
    cdef int64_t start, end
    cdef const uint8_t* place
    cdef View view
    if not 0 <= i < array.length:
        return damaged
    i += array.offset
    if format == b"n" or (
        array.null_count and array.buffers[0]
        and not (<const uint8_t*>array.buffers[0])[i >> 3] >> (i & 7) & 1
    ):
        return Text(NOTHING, 0, UTF8)
    if schema.dictionary:
        return text_at(schema.dictionary, array.dictionary, integer_at(format, array.buffers[1], i))
    if format == b"+":
        return text_at(schema.children[0], array.children[0], i)
    if format == b"v":
        place = <const uint8_t*>array.buffers[1] + i * <int64_t>sizeof(View)
        memcpy(&view, place, sizeof(View))
        if view.length <= 12:
            return Text(place + 4, view.length, UTF8)
        # The data buffers come after the views, and their sizes last.
        if not 0 <= view.buffer < array.n_buffers - 3 or view.offset < 0:
            return damaged
        end = integer_at(b"l", array.buffers[array.n_buffers - 1], view.buffer)
        if <int64_t>view.offset + view.length > end:
            return damaged
        return Text(<const uint8_t*>array.buffers[2 + view.buffer] + view.offset, view.length, UTF8)
    format = b"i" if format == b"u" else b"l"
    start = integer_at(format, array.buffers[1], i)
    end = integer_at(format, array.buffers[1], i + 1)
    if not 0 <= start <= end <= integer_at(format, array.buffers[1], array.offset + array.length):
        return damaged
    return Text(<const uint8_t*>array.buffers[2] + start, end - start, UTF8)


cdef inline int64_t integer_at(char format, const void* integers, int64_t i) noexcept nogil:
    """Buffers need not be aligned: those that Dask sends over the network are not."""
    cdef const uint8_t* data = <const uint8_t*>integers
    cdef uint16_t half
    if format == b"i":
        return <int32_t>load32(data + 4 * i)
    if format == b"l" or format == b"L":
        return <int64_t>load64(data + 8 * i)
    if format == b"I":
        return load32(data + 4 * i)
    if format == b"s" or format == b"S":
        memcpy(&half, data + 2 * i, 2)
        return <int64_t><int16_t>half if format == b"s" else half
    return <int64_t><int8_t>data[i] if format == b"c" else data[i]
