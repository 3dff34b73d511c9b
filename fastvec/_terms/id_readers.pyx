"""Reads streams of word ids back into the pipeline, as n-grams' ids or as text."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from fastvec._runtime.interrupt cimport poll_at
from fastvec._runtime.memory cimport Buffer, address
from fastvec._runtime.simd cimport if_below, prefetch
from fastvec._terms.id_stream cimport BOUNDARY
from fastvec._terms.keys cimport term_length, write_term
from fastvec._terms.row_counts cimport RowCollector
from fastvec._terms.spans cimport END, MISSING, TEXT_PADDING, Span, Spans, SpanSink, boundary
from fastvec._terms.table cimport MAX_TERMS, TermTable

cdef enum:
    BATCH = 2048
    BATCH_TEXT = 1 << 14
    MOST_STREAMS = 16


@cython.final
@cython.internal
cdef class IdBatches:
    """Hands ids to a collector in batches, each replaced by its column."""

    cdef RowCollector collector
    cdef const uint32_t* columns
    cdef Spans batch
    cdef uint32_t ids[BATCH]
    cdef Py_ssize_t ends[BATCH]
    cdef Py_ssize_t handed

    def __init__(self, RowCollector collector not None, int64_t first, columns):
        self.collector, self.columns = collector, <uint32_t*>address(columns, 1, 4)
        self.batch.first_document, self.batch.ends = first, self.ends

    cdef inline int add(self, const uint32_t* ids, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t count, i
        cdef uint32_t* out
        while size > 0:
            count, out = min(size, BATCH - self.batch.count), self.ids + self.batch.count
            for i in range(count):
                out[i] = ids[i]
                prefetch(self.columns + max(<int32_t>ids[i], 0))
            ids, size, self.batch.count = ids + count, size - count, self.batch.count + count
            if self.batch.count == BATCH:
                self.hand_on()
        return 0

    cdef inline int end_document(self) except -1 nogil:
        self.ends[self.batch.documents] = self.batch.count
        self.batch.documents += 1
        return self.hand_on() if self.batch.documents == BATCH else 0

    cdef int hand_on(self) except -1 nogil:
        cdef Py_ssize_t i
        cdef uint32_t missing
        for i in range(self.batch.count):
            missing = -<uint32_t>(self.ids[i] == MISSING)
            self.ids[i] = self.columns[self.ids[i] & ~missing] | missing
        self.collector.take_ids(&self.batch, self.ids)
        self.batch.first_document += self.batch.documents
        self.batch.count = self.batch.documents = 0
        self.handed += 1
        return poll_at(self.handed, BATCH)


def count_ngrams(words, Py_ssize_t shortest, Py_ssize_t longest):
    """How many n-grams a stream of words has."""
    cdef Py_ssize_t size = len(words), total = 0, run = 0, i
    cdef const uint32_t* ids = <uint32_t*>address(words, size, 4)
    with nogil:
        for i in range(size):
            run = (run + 1) & -<Py_ssize_t>(ids[i] < MAX_TERMS)
            total += max(min(run, longest) - shortest + 1, 0)
    return total


def find_overlap(words):
    """In a segment's stream, where the overlap ends, and where its last word stands again."""
    cdef Py_ssize_t size = len(words), end = 0, count = 0, place
    cdef const uint32_t* ids = <uint32_t*>address(words, size, 4)
    while end < size and ids[end] != END:
        count += ids[end] < MAX_TERMS
        end += 1
    # Words are counted, because a run of boundaries may be one id in one text and two in the other.
    place = end
    while count and place + 1 < size:
        place += 1
        count -= ids[place] < MAX_TERMS
    return end, place


def renumber(words, places):
    """Replace each word's id in a stream by ``places[id]``."""
    cdef Py_ssize_t size = len(words), i
    cdef uint32_t* ids = <uint32_t*>address(words, size, 4)
    cdef const uint32_t* place = <uint32_t*>address(places, 1, 4)
    cdef uint32_t id
    with nogil:
        for i in range(size):
            id = ids[i]
            ids[i] = if_below(id, MAX_TERMS, place[if_below(id, MAX_TERMS, id, 0)], id)


def feed_ngrams(RowCollector collector, int64_t first, list streams, Py_ssize_t shortest, columns):
    """Give `collector` a chunk's n-grams, from its streams of words, bigrams and so on."""
    cdef IdBatches batches = IdBatches(collector, first, columns)
    cdef const uint32_t* ids[MOST_STREAMS]
    cdef Py_ssize_t size = len(streams[0]), longest = min(len(streams), MOST_STREAMS)
    cdef Py_ssize_t start = 0, end, n
    for n in range(longest):
        ids[n] = <uint32_t*>address(streams[n], size, 4)
    with nogil:
        for end in range(size):
            if ids[0][end] == END or ids[0][end] == BOUNDARY:
                for n in range(shortest - 1, longest):
                    batches.add(ids[n] + start + n, end - start - n)
                if ids[0][end] == END:
                    batches.end_document()
                start = end + 1
        batches.hand_on()


def feed_words(SpanSink sink not None, int64_t first, words, TermTable table not None):
    """Give `sink` a chunk's words, as the text that their ids stand for in `table`."""
    cdef Py_ssize_t size = len(words), used = 0, i
    cdef const uint32_t* ids = <uint32_t*>address(words, size, 4)
    cdef Buffer text = Buffer()
    cdef Span spans[BATCH]
    cdef Py_ssize_t ends[BATCH]
    cdef Spans batch = Spans(NULL, &spans[0], 0, &ends[0], 0, first, True)
    batch.text = <uint8_t*>text.reserve(TEXT_PADDING)
    with nogil:
        for i in range(size):
            if ids[i] == END:
                ends[batch.documents] = batch.count
                batch.documents += 1
            elif ids[i] >= MAX_TERMS:
                spans[batch.count] = boundary()
                batch.count += 1
            else:
                batch.text = <uint8_t*>text.reserve(
                    used + term_length(table.arena.data, table.keys[ids[i]]) + TEXT_PADDING, used
                )
                spans[batch.count].start = used
                used += write_term(table.arena.data, table.keys[ids[i]], <uint8_t*>text.data + used)
                spans[batch.count].end = used
                batch.count += 1
            if batch.count + batch.documents == BATCH or used > BATCH_TEXT or i == size - 1:
                sink.take(&batch)
                batch.first_document += batch.documents
                batch.count = batch.documents = used = 0
            poll_at(i, 8)
