"""Gathers documents into chunks that any thread can read in place, without the GIL."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF, Py_XINCREF
from cpython.unicode cimport PyUnicode_Check, PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData

from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport prefetch


cdef extern from "Python.h":
    bint is_str "PyUnicode_CheckExact" (PyObject* item)
    bint is_compact "PyUnicode_IS_COMPACT" (PyObject* string)
    Py_ssize_t length_of "PyUnicode_GET_LENGTH" (PyObject* string)
    int width_of "PyUnicode_KIND" (PyObject* string)
    uint8_t* data_of "PyUnicode_DATA" (PyObject* string)

    ctypedef struct PyASCIIObject:
        pass

cdef enum:
    DOCUMENT_COST = 16  # An empty document is work too.
    CACHE_LINE = 64
    AHEAD = 48  # Objects fetched from memory before they are wanted.
    STRIDE = 1024  # The most strings that are taken from a list under one hold of its lock.


@cython.final
cdef class ListReader:
    """An iterator over a list, from which a `TextChunk` can take many strings at once."""

    def __cinit__(self, list items not None):
        self.items = items

    def __iter__(self):
        return self

    @cython.boundscheck(True)
    def __next__(self):
        if self.index < len(self.items):
            self.index += 1
            try:
                return self.items[self.index - 1]
            except IndexError:  # Another thread has just shortened the list.
                pass
        raise StopIteration


cdef class Chunk:
    """Consecutive documents: one thread's task."""


@cython.final
@cython.no_gc
cdef class TextChunk(Chunk):
    """Documents as text. It keeps alive whatever it points into."""

    def __cinit__(self, int64_t first):
        self.first, self.texts, self.references = first, Buffer(), Buffer()

    def __dealloc__(self):
        cdef Py_ssize_t i
        for i in range(self.owners):
            prefetch((<PyObject**>self.references.data)[min(i + AHEAD, self.owners - 1)])
            Py_XDECREF((<PyObject**>self.references.data)[i])

    def gather(self, documents, Py_ssize_t budget, prepare, bint takes_str, bint takes_bytes):
        """Take from an iterator until `budget` is spent, and say whether more may follow.

        Whatever cannot be taken as it is goes through ``prepare(document, position)``.
        """
        cdef Text text
        cdef bint in_bulk = takes_str and type(documents) is ListReader
        for document in documents:
            if takes_bytes and type(document) is bytes:
                text = Text(<uint8_t*>PyBytes_AS_STRING(document), PyBytes_GET_SIZE(document), UTF8)
            else:
                if not (takes_str and PyUnicode_Check(document)):
                    document = prepare(document, self.first + self.documents)
                text = view_of(document)
            self.own(document)
            self.add(text)
            if in_bulk and type(document) is str:
                self.add_strings(documents, budget)
            else:  # An iterator hides what comes next, but it most often lies right after this.
                prefetch(text.data + text.length * text.width + CACHE_LINE // 4)
                prefetch(text.data + text.length * text.width + CACHE_LINE)
            if self.size >= budget:
                return True
        return False

    cdef int add_strings(self, ListReader reader, Py_ssize_t budget) except -1:
        """Take the plain strings that come next in a list.

        Only one thread can take references, and each misses the cache, so they are fetched ahead.
        """
        cdef Py_ssize_t most = min(len(reader.items) - reader.index, STRIDE), count = 0, left
        if most <= 0:
            return 0
        cdef Text* texts = <Text*>room_for(self.texts, self.documents, most, sizeof(Text))
        cdef PyObject** owners = <PyObject**>room_for(self.references, self.owners, most, 8)
        cdef Py_ssize_t first = reader.index, size = self.size
        cdef PyObject* item
        items = reader.items
        with cython.critical_section(items):  # Nothing in here runs Python code or waits.
            left = PyList_GET_SIZE(items) - first
            while count < min(most, left) and size < budget:
                item = PyList_GET_ITEM(items, first + min(count + AHEAD, left - 1))
                prefetch(item)
                prefetch(<char*>item + sizeof(PyASCIIObject) - 16)  # Where it keeps its width.
                item = PyList_GET_ITEM(items, first + count)
                if not (is_str(item) and is_compact(item)):
                    break
                Py_XINCREF(item)
                owners[count] = item
                texts[count] = Text(data_of(item), length_of(item), width_of(item))
                size += length_of(item) + DOCUMENT_COST
                count += 1
        reader.index, self.size = first + count, size
        self.documents += count
        self.owners += count
        return 0

    def gather_block(self, block, Py_ssize_t index, Py_ssize_t budget):
        """Take a `Utf8Block`'s documents from `index` on, and return the index to go on from."""
        data = memoryview(block.data)  # While this lives, a bytearray cannot be resized.
        cdef Py_ssize_t size = len(data), count = len(block.starts)
        cdef const uint8_t* text = <uint8_t*>address(data, size, 1)
        cdef const int64_t* starts = <int64_t*>address(block.starts, count, 8)
        cdef const int64_t* ends = <int64_t*>address(block.ends, count, 8)
        self.own(data)
        while index < count and self.size < budget:
            if not 0 <= starts[index] <= ends[index] <= size:
                raise ValueError(f"Document {self.first + self.documents} is outside its block.")
            self.add(Text(text + starts[index], ends[index] - starts[index], UTF8))
            index += 1
        return index

    def strings(self):
        cdef const Text* texts = <Text*>self.texts.data
        return [as_string(&texts[i], self.first + i) for i in range(self.documents)]

    def last_length(self):
        """The length of the last text, in the positions that `copy_last` and `find` take."""
        return last_text(self).length

    def copy_last(self, *ranges):
        """A chunk with one text for each (start, stop) in the last text of this one."""
        cdef TextChunk copy = TextChunk(self.first + self.documents - 1)
        cdef Text text = last_text(self)
        cdef Py_ssize_t start, stop
        copy.uncut = self
        for start, stop in ranges:
            start, stop = character_start(&text, start), character_start(&text, stop)
            copy.add(Text(text.data + start * max(text.width, 1), max(stop - start, 0), text.width))
        return copy

    def check_uncut(self):
        """If `copy_last` made it from bad UTF-8, raise the error that the whole text gives."""
        cdef TextChunk uncut = self.uncut
        if uncut is None:
            return
        # The error holds a copy of the document, so the threads that meet one share it.
        with cython.critical_section(uncut):
            fault = uncut.fault = uncut.fault or fault_of(uncut)
        if fault is not None:
            raise UnicodeDecodeError(*fault) from None

    def find(self, str wanted not None, Py_ssize_t start, Py_ssize_t stop):
        """Where the last text first has one of these characters in that range, or -1."""
        cdef Text text = last_text(self)
        cdef Py_ssize_t position = character_start(&text, start)
        cdef int32_t code
        while position < min(stop, text.length):
            start = position
            code = next_character(&text, &position)
            if code != INVALID and <Py_UCS4>code in wanted:
                return start
        return -1

    def without_last(self):
        """A chunk of all its texts but the last."""
        cdef TextChunk copy = TextChunk(self.first)
        cdef Py_ssize_t i
        copy.own(self)
        for i in range(self.documents - 1):
            copy.add((<Text*>self.texts.data)[i])
        return copy

    cdef int own(self, object owner) except -1:
        (<PyObject**>room_for(self.references, self.owners, 1, 8))[0] = <PyObject*>owner
        Py_INCREF(owner)
        self.owners += 1
        return 0

    cdef int add(self, Text text) except -1:
        (<Text*>room_for(self.texts, self.documents, 1, sizeof(Text)))[0] = text
        self.documents += 1
        self.size += text.length + DOCUMENT_COST
        return 0


cdef inline void* room_for(
    Buffer buffer, Py_ssize_t used, Py_ssize_t more, Py_ssize_t itemsize
) except NULL:
    """Where `more` items can go after the first `used`."""
    if (used + more) * itemsize > buffer.capacity:
        buffer.reserve((used + more) * itemsize, used * itemsize)
    return buffer.data + used * itemsize


cdef tuple fault_of(TextChunk chunk):
    try:
        chunk.strings()
    except UnicodeDecodeError as error:
        return error.encoding, error.object, error.start, error.end, error.reason


cdef Text last_text(TextChunk chunk) except *:
    if not chunk.documents:
        raise IndexError("The chunk is empty.")
    return (<Text*>chunk.texts.data)[chunk.documents - 1]


cdef Py_ssize_t character_start(const Text* text, Py_ssize_t position) noexcept:
    """The first place from `position` on where a character starts or the text ends."""
    position = min(max(position, 0), text.length)
    while text.width == UTF8 and 0 < position < text.length:
        if not is_continuation(text.data[position]):
            break
        position += 1
    return position


cdef str as_string(const Text* text, int64_t position):
    if text.width != UTF8:
        return PyUnicode_FromKindAndData(text.width, text.data, text.length)
    try:
        return PyUnicode_DecodeUTF8(<const char*>text.data, text.length, NULL)
    except UnicodeDecodeError as error:
        error.reason += f", in document {position}"
        raise
