"""Folds the documents of a chunk into pages that stay in the cache, however long a document is."""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memmove

from fastvec._tokens.character_table cimport FOLD_OVERRUN, CharacterTable
from fastvec._tokens.normalizer cimport Normalizer
from fastvec._tokens.rewriting cimport Rewriter
from fastvec._runtime.interrupt cimport POLL_INTERVAL, poll_interrupt
from fastvec._runtime.memory cimport Buffer
from fastvec._runtime.simd cimport prefetch
from fastvec._terms.spans cimport MAX_TEXT, TEXT_PADDING
from fastvec._documents.text cimport INVALID, Text, TextChunk, as_string

cdef enum:
    PAGE_SIZE = 8192
    PAGE_DOCUMENTS = 512
    SEPARATOR = 0xFF  # Never part of UTF-8.
    CACHE_LINE = 64


cdef class PageSink:
    """A stage that cuts text. It belongs to one thread. This one drops it."""

    cdef Py_ssize_t take(self, const Page* page) except -1 nogil:
        return page.folded.length


@cython.final
cdef class Reader:
    """The first stage of a pipeline for text. A `rewriter` sees each document first."""

    cdef CharacterTable characters
    cdef Rewriter rewriter
    cdef Normalizer normalizer
    cdef PageSink sink
    cdef Buffer text, classes
    cdef Page page
    cdef Py_ssize_t ends[PAGE_DOCUMENTS]
    cdef Py_ssize_t limit, unpolled
    cdef const Text* upcoming  # The documents after the current one, up to `last`.
    cdef const Text* last

    def __init__(
        self, CharacterTable characters not None, PageSink sink not None, Rewriter rewriter=None
    ):
        self.rewriter, self.normalizer = rewriter, Normalizer(characters)
        self.characters, self.sink, self.text, self.classes = characters, sink, Buffer(), Buffer()
        self.page.ends = self.ends
        self.make_room()

    def feed(self, TextChunk chunk not None):
        try:
            # A short first chunk is its call's only one, so no other thread waits on this one.
            if chunk.size < PAGE_SIZE and not (chunk.first or chunk.is_segment):
                self.read_chunk(chunk)  # Taking the GIL back from a busy thread would take longer.
            else:
                with nogil:
                    self.read_chunk(chunk)
        except UnicodeDecodeError:
            chunk.check_uncut()
            raise

    cdef int read_chunk(self, TextChunk chunk) except -1 nogil:
        cdef const Text* texts = <Text*>chunk.texts.data
        cdef Text text
        cdef Py_ssize_t i
        self.page.first_document = chunk.first
        self.page.folded.surrogates = False
        self.last = texts + chunk.documents
        for i in range(chunk.documents):
            text, self.upcoming = texts[i], texts + i + 1
            if self.rewriter is not None:
                self.rewriter.rewrite(&text, chunk.first + i)
            if self.characters.normalizes and self.normalizer.prepare(&text, chunk.first + i):
                self.read(self.normalizer.verbatim, &text)
            else:
                self.read(self.characters, &text)
        return self.turn_page()

    cdef int read(self, CharacterTable characters, const Text* source) except -1 nogil:
        cdef Folded* folded = &self.page.folded
        cdef Py_ssize_t position = characters.fold(source, 0, folded, self.limit)
        while position != source.length:
            if position == INVALID:
                with gil:
                    as_string(source, self.page.first_document + self.page.documents)
                    raise RuntimeError("A document changed while it was being read.")
            self.fetch_next_page(source, position)
            self.turn_page()
            position = characters.fold(source, position, folded, self.limit)
        folded.text[folded.length], folded.classes[folded.length] = SEPARATOR, 0
        self.ends[self.page.documents] = folded.length
        folded.length += 1
        self.page.documents += 1
        if self.page.documents == PAGE_DOCUMENTS or folded.length >= self.limit:
            self.fetch_next_page(source, position)
            self.turn_page()
        return 0

    cdef void fetch_next_page(self, const Text* source, Py_ssize_t position) noexcept nogil:
        """Have memory deliver it while this one is worked on."""
        cdef const Text* upcoming = self.upcoming
        cdef Py_ssize_t wanted = PAGE_SIZE, width, stop
        while True:
            width = max(source.width, 1)
            stop = min(source.length, position + wanted)
            wanted -= stop - position + CACHE_LINE // 4
            position *= width
            while position < stop * width + CACHE_LINE:
                prefetch(source.data + position)
                position += CACHE_LINE
            if wanted <= 0 or upcoming == self.last:
                return
            source, position = upcoming, 0
            upcoming += 1

    cdef int turn_page(self) except -1 nogil:
        cdef Folded* folded = &self.page.folded
        cdef Py_ssize_t used = self.sink.take(&self.page)
        self.unpolled += folded.length
        folded.length -= used
        memmove(folded.text, folded.text + used, folded.length)
        if folded.beyond_ascii:
            memmove(folded.classes, folded.classes + used, folded.length)
            folded.beyond_ascii = not is_ascii(folded.text, folded.length)
        self.page.first_document += self.page.documents
        self.page.documents = 0
        if self.unpolled > POLL_INTERVAL:
            self.unpolled = poll_interrupt()
        return self.make_room()

    cdef int make_room(self) except -1 nogil:
        cdef Folded* folded = &self.page.folded
        if folded.length > MAX_TEXT:
            with gil:
                raise ValueError(
                    f"Document {self.page.first_document} has a token of over 1 GiB, the limit."
                )
        # Doubling keeps the time linear when one token fills page after page.
        self.limit = min(max(2 * folded.length, PAGE_SIZE), MAX_TEXT + 1)
        cdef Py_ssize_t size = self.limit + FOLD_OVERRUN + TEXT_PADDING
        folded.text = <uint8_t*>self.text.reserve(size, folded.length)
        folded.classes = <uint8_t*>self.classes.reserve(size, folded.length * folded.beyond_ascii)
        return 0


cdef bint is_ascii(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    cdef uint8_t seen = 0
    cdef Py_ssize_t i
    for i in range(length):
        seen |= text[i]
    return seen < 128
