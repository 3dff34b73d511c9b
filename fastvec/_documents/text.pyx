"""Gathers documents into chunks that any thread can read in place, without the GIL."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.unicode cimport PyUnicode_Check, PyUnicode_DecodeUTF8, PyUnicode_FromKindAndData

from fastvec._runtime.memory cimport address
from fastvec._runtime.simd cimport prefetch

cdef enum:
    DOCUMENT_COST = 16  # An empty document is work too.
    CACHE_LINE = 64


cdef class Chunk:
    """Consecutive documents: one thread's task."""


@cython.final
cdef class TextChunk(Chunk):
    """Documents as text. It keeps alive whatever it points into."""

    def __cinit__(self, int64_t first):
        self.first, self.texts, self.owners = first, Buffer(), []

    def gather(self, documents, Py_ssize_t budget, prepare, bint takes_str, bint takes_bytes):
        """Take from an iterator until `budget` is spent, and say whether more may follow.

        Whatever cannot be taken as it is goes through ``prepare(document, position)``.
        """
        cdef Text text
        for document in documents:
            if takes_bytes and type(document) is bytes:
                self.owners.append(document)
                self.add(
                    Text(<uint8_t*>PyBytes_AS_STRING(document), PyBytes_GET_SIZE(document), UTF8)
                )
            else:
                if not (takes_str and PyUnicode_Check(document)):
                    document = prepare(document, self.first + self.documents)
                self.owners.append(document)
                text = view_of(document)
                self.add(text)
                # An iterator hides what comes next, but it most often lies right after this.
                prefetch(text.data + text.length * text.width + CACHE_LINE // 4)
                prefetch(text.data + text.length * text.width + CACHE_LINE)
            if self.size >= budget:
                return True
        return False

    def gather_block(self, block, Py_ssize_t index, Py_ssize_t budget):
        """Take a `Utf8Block`'s documents from `index` on, and return the index to go on from."""
        data = memoryview(block.data)  # While this lives, a bytearray cannot be resized.
        cdef Py_ssize_t size = len(data), count = len(block.starts)
        cdef const uint8_t* text = <uint8_t*>address(data, size, 1)
        cdef const int64_t* starts = <int64_t*>address(block.starts, count, 8)
        cdef const int64_t* ends = <int64_t*>address(block.ends, count, 8)
        self.owners.append(data)
        while index < count and self.size < budget:
            if not 0 <= starts[index] <= ends[index] <= size:
                raise ValueError(f"Document {self.first + self.documents} is outside its block.")
            self.add(Text(text + starts[index], ends[index] - starts[index], UTF8))
            index += 1
        return index

    def strings(self):
        cdef const Text* texts = <Text*>self.texts.data
        return [as_string(&texts[i], self.first + i) for i in range(self.documents)]

    cdef int add(self, Text text) except -1:
        cdef Py_ssize_t used = self.documents * sizeof(Text)
        (<Text*>self.texts.reserve(used + sizeof(Text), used))[self.documents] = text
        self.documents += 1
        self.size += text.length + DOCUMENT_COST
        return 0


cdef str as_string(const Text* text, int64_t position):
    if text.width != UTF8:
        return PyUnicode_FromKindAndData(text.width, text.data, text.length)
    try:
        return PyUnicode_DecodeUTF8(<const char*>text.data, text.length, NULL)
    except UnicodeDecodeError as error:
        error.reason += f", in document {position}"
        raise
