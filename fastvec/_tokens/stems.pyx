"""Replaces each token by its stem, from a cache that all threads and calls share.

Nearly every token is found in a snapshot of the cache, which never changes and so needs no lock.
The others are looked up under the lock, and those that are new are stemmed outside it.
"""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uintptr_t
from libc.string cimport memcpy, memset

from fastvec._runtime.simd cimport prefetch, unlikely
from fastvec._terms.spans cimport MAX_TEXT, MISSING, TEXT_PADDING, document_end, gap

cdef enum:
    MOST_WORDS = 1 << 18
    MOST_TEXT = 1 << 23
    FIRST_SNAPSHOT = 1 << 10  # Words. Each later one has half as many again.
    SHORT = 32
    MOST_IDS = 1 << 17  # Words whose stem's id a thread remembers. The common ones come first.
    LONG_BATCH = 256  # Tokens.
    MOST_IDLE_IDS = 1 << 15  # For short batches, whose pipeline a model keeps between calls.
    BIAS = 2  # Added to a remembered id, so that neither it nor MISSING is 0.


@cython.final
cdef class StemTable:
    """Words and their stems."""

    def __cinit__(self):
        self.words, self.stems, self.text = TermTable(), Buffer(), Buffer()
        self.text.reserve(TEXT_PADDING)

    cdef int add(self, const Spans* words, uint32_t* ids) except -1 nogil:
        """Number the words, adding those that are new, as yet without a stem."""
        self.words.number(words, ids, True)
        cdef Span* stems = <Span*>self.stems.reserve(
            self.words.size * sizeof(Span), self.size * sizeof(Span)
        )
        while self.size < self.words.size:
            stems[self.size] = gap()
            self.size += 1
        return 0

    cdef StemTable copy(self):
        cdef StemTable copy = StemTable()
        copy.words = self.words.copy()
        copy.size, copy.text_size = self.size, self.text_size
        cdef Py_ssize_t size = self.size * sizeof(Span)
        memcpy(copy.stems.reserve(size), self.stems.data, size)
        memcpy(copy.text.reserve(self.text_size + TEXT_PADDING), self.text.data, self.text_size)
        return copy


@cython.final
cdef class StemCache:
    """It only grows. Its owner starts a new one when it `is_full`."""

    def __cinit__(self):
        self.table, self.next_snapshot = StemTable(), FIRST_SNAPSHOT
        self.identity = object()

    @property
    def is_full(self):
        with self.lock:
            return self.table.size > MOST_WORDS or (
                self.table.text_size + self.table.words.arena_size > MOST_TEXT
            )

    def _take_snapshot(self):
        with self.lock:
            self.snapshot = self.table.copy()


@cython.final
cdef class StemIds:
    """One thread's short cut from a word to the id that a collector gives its stem.

    A word that it has met takes one lookup, in place of two and a copy.
    """

    def __init__(self, IdSink collector not None):
        self.collector, self.known = collector, Buffer()
        self.terms, self.places, self.ends = Buffer(), Buffer(), Buffer()
        self.words, self.word_ids, self.stem_ids = Buffer(), Buffer(), Buffer()

    cdef int take(self, StemFilter stems, const Spans* batch) except -1 nogil:
        cdef Py_ssize_t most = MOST_IDS if batch.count >= LONG_BATCH else MOST_IDLE_IDS
        cdef uint32_t* known = self.extend(min(stems.snapshot.size, most - 1))
        cdef uint32_t* word_ids = <uint32_t*>self.word_ids.reserve(4 * batch.count)
        cdef uint32_t* stem_ids = <uint32_t*>self.stem_ids.reserve(4 * batch.count)
        cdef uint32_t* terms = <uint32_t*>self.terms.reserve(4 * batch.count)
        cdef uint32_t* places = <uint32_t*>self.places.reserve(4 * batch.count)
        cdef Span* words = <Span*>self.words.reserve(batch.count * sizeof(Span))
        cdef Py_ssize_t* ends = <Py_ssize_t*>self.ends.reserve(8 * (batch.documents + 1))
        cdef uint32_t size = self.size
        cdef Py_ssize_t document, i, first = 0, count = 0
        cdef Spans others = batch[0], stemmed
        stems.snapshot.words.number(batch, word_ids, False)
        for i in range(batch.count):
            terms[i] = known[min(word_ids[i], size)] - BIAS
        for document in range(batch.documents + 1):  # An error in numbering names the document.
            for i in range(first, document_end(batch, document)):
                places[count] = i
                count += terms[i] == <uint32_t>-BIAS
            first, ends[document] = document_end(batch, document), count
        for i in range(count):
            words[i] = batch.spans[places[i]]
        others.spans, others.count, others.ends = words, count, ends
        if count:
            stems.stem_batch(&others, &stemmed)
            self.collector.numbering.number(&stemmed, stem_ids)
        for i in range(count):
            terms[places[i]] = stem_ids[i]
            known[min(word_ids[places[i]], size)] = stem_ids[i] + BIAS
        return self.collector.take_ids(batch, terms)

    cdef uint32_t* extend(self, Py_ssize_t words) except NULL nogil:
        """The remembered ids, by word. One more, which is 0, serves all other words."""
        cdef uint32_t size = max(self.size, words)
        cdef uint32_t* known = <uint32_t*>self.known.reserve(4 * (size + 1), 4 * self.size)
        memset(known + self.size, 0, 4 * (size + 1 - self.size))
        self.size = size
        return known


@cython.final
cdef class StemFilter(SpanSink):
    """`stem` takes a list of words, and may give None to leave them for later.

    `library` stands in for it without the GIL: a language, and the addresses of a `Snowball`.
    """

    def __init__(self, stem, SpanSink sink not None, library=None):
        self.stem, self.sink = stem, sink
        self.ids, self.places, self.words = Buffer(), Buffer(), Buffer()
        self.spans, self.text, self.new_stems = Buffer(), Buffer(), Buffer()
        self.stem_ids = StemIds(sink) if isinstance(sink, IdSink) else None
        cdef uintptr_t addresses[4]
        if library:
            addresses[:] = library[1:]
            memcpy(&self.snowball, addresses, sizeof(Snowball))
            language = library[0]
            self.stemmer = self.snowball.create(language, NULL)

    def __dealloc__(self):
        if self.stemmer:
            self.snowball.destroy(self.stemmer)

    def use(self, StemCache cache):
        """Name the cache for what is fed next, or let go of it."""
        self.cache, self.snapshot = cache, None
        if cache is None:
            return
        with cache.lock:
            self.snapshot = cache.snapshot
        if self.stem_ids is not None and self.stem_ids.identity is not cache.identity:
            self.stem_ids.identity, self.stem_ids.size = cache.identity, 0

    cdef int take(self, const Spans* batch) except -1 nogil:
        cdef Spans out
        self.tokens += batch.count  # For a few, remembering ids does not pay.
        if self.tokens >= LONG_BATCH and self.stem_ids is not None and self.snapshot is not None:
            return self.stem_ids.take(self, batch)
        self.stem_batch(batch, &out)
        return self.sink.take(&out)

    cdef int stem_batch(self, const Spans* batch, Spans* out) except -1 nogil:
        """`words` are those still without a stem, and `places` says where each is in the batch."""
        cdef uint32_t* ids = <uint32_t*>self.ids.reserve(4 * batch.count)
        cdef uint32_t* places = <uint32_t*>self.places.reserve(4 * batch.count)
        cdef Span* spans = <Span*>self.spans.reserve(batch.count * sizeof(Span))
        cdef Span* waiting = <Span*>self.words.reserve(batch.count * sizeof(Span))
        cdef Spans words = batch[0]
        cdef Py_ssize_t i, count = 0, first_new = 0
        cdef bint is_stale = False
        for i in range(batch.count):
            spans[i] = waiting[count] = batch.spans[i]
            places[count] = i
            count += batch.spans[i].start <= batch.spans[i].end  # Gaps stay as they are.
        words.spans, words.count, self.text_size = waiting, count, 0
        self.text.reserve(TEXT_PADDING)
        if self.snapshot is not None:
            self.snapshot.words.number(&words, ids, False)
            self.copy_known(self.snapshot, &words)
        if words.count:
            with self.cache.lock:
                first_new = self.cache.table.size
                self.cache.table.add(&words, ids)
                self.copy_known(self.cache.table, &words)
                is_stale = self.snapshot is not self.cache.snapshot
        if words.count and self.stem_words(&words, first_new) and self.remember(&words):
            with gil:
                self.cache._take_snapshot()
        if is_stale:
            with gil:
                self.use(self.cache)
        out[0] = batch[0]
        out.text, out.spans, out.surrogates = <uint8_t*>self.text.data, spans, True
        return 0

    cdef Py_ssize_t copy_known(self, StemTable table, Spans* words) except -1 nogil:
        """Write the stems that the table has, and leave the other words."""
        cdef uint32_t* ids = <uint32_t*>self.ids.data
        cdef uint32_t* places = <uint32_t*>self.places.data
        cdef Span* waiting = <Span*>self.words.data
        cdef Span* spans = <Span*>self.spans.data
        cdef const Span* stems = <Span*>table.stems.data
        cdef const char* text = table.text.data
        cdef Py_ssize_t i, count = 0, size = self.text_size
        cdef uint32_t length
        cdef Span stem
        for i in range(words.count):
            spans[places[i]] = stem = gap() if ids[i] == MISSING else stems[ids[i]]
            prefetch(text + stem.start)
        cdef char* out = <char*>self.text.reserve(size + SHORT * words.count + TEXT_PADDING, size)
        for i in range(words.count):
            stem = spans[places[i]]
            length = stem.end - stem.start
            if not unlikely(length > SHORT):
                memcpy(out + size, text + stem.start, SHORT)
                spans[places[i]] = Span(size, size + length)
                size += length
            elif stem.start > stem.end:
                ids[count], places[count], waiting[count] = ids[i], places[i], waiting[i]
                count += 1
            else:
                self.text_size = size
                self.write(i, <uint8_t*>text + stem.start, length)
                size = self.text_size
                out = <char*>self.text.reserve(size + SHORT * words.count + TEXT_PADDING, size)
        words.count, self.text_size = count, size
        return count

    cdef int stem_words(self, const Spans* words, Py_ssize_t first_new) except -1 nogil:
        """Write the words' stems, unless they are left for later.

        Ids from `first_new` on were given in this batch, in order, which shows the repeated words.
        """
        cdef const uint32_t* ids = <uint32_t*>self.ids.data
        cdef const uint32_t* places = <uint32_t*>self.places.data
        cdef Span* spans = <Span*>self.spans.data
        cdef Span* new_stems = <Span*>self.new_stems.reserve(words.count * sizeof(Span))
        cdef const uint8_t* stem
        cdef Span word
        cdef Py_ssize_t i, new = 0
        if not self.stemmer or words.surrogates:
            with gil:
                return self.stem_in_python(words)
        for i in range(words.count):
            if 0 <= ids[i] - first_new < new:
                spans[places[i]] = new_stems[ids[i] - first_new]
                continue
            word = words.spans[i]
            stem = self.snowball.stem(self.stemmer, words.text + word.start, word.end - word.start)
            if not stem:
                with gil:
                    raise MemoryError("Unable to stem a word.")
            self.write(i, stem, self.snowball.length(self.stemmer))
            new_stems[new] = spans[places[i]]
            new += ids[i] >= first_new
        return True

    cdef int stem_in_python(self, const Spans* words) except -1:
        cdef bytes encoded
        cdef Span word
        cdef Py_ssize_t i
        cdef list strings = []
        for word in words.spans[: words.count]:
            strings.append(
                PyUnicode_DecodeUTF8(
                    <char*>words.text + word.start, word.end - word.start, "surrogatepass"
                )
            )
        distinct = list(dict.fromkeys(strings))
        if (stems := self.stem(distinct)) is None:
            return False
        stem_of = dict(zip(distinct, stems, strict=True))
        for i in range(words.count):
            encoded = str.encode(stem_of[strings[i]], "utf-8", "surrogatepass")
            self.write(i, encoded, len(encoded))
        return True

    cdef int remember(self, const Spans* words) except -1 nogil:
        """Put the new stems in the cache. Says whether it is this thread's turn for a snapshot."""
        cdef const uint32_t* ids = <uint32_t*>self.ids.data
        cdef const uint32_t* places = <uint32_t*>self.places.data
        cdef Span* known
        cdef Span stem
        cdef Py_ssize_t i
        cdef bint is_due
        with self.cache.lock:
            for i in range(words.count):
                known = <Span*>self.cache.table.stems.data + ids[i]
                stem = (<Span*>self.spans.data)[places[i]]
                if known.start > known.end:
                    append(
                        self.cache.table.text,
                        &self.cache.table.text_size,
                        <uint8_t*>self.text.data + stem.start,
                        stem.end - stem.start,
                        known,
                    )
                    self.cache.stemmed += 1
            is_due = self.cache.stemmed >= self.cache.next_snapshot
            if is_due:
                self.cache.next_snapshot = self.cache.stemmed * 3 // 2
        return is_due

    cdef int write(self, Py_ssize_t word, const uint8_t* stem, Py_ssize_t size) except -1 nogil:
        cdef uint32_t place = (<uint32_t*>self.places.data)[word]
        append(self.text, &self.text_size, stem, size, <Span*>self.spans.data + place)
        return 0


cdef int append(
    Buffer text, Py_ssize_t* used, const uint8_t* stem, Py_ssize_t size, Span* span
) except -1 nogil:
    if used[0] + size > 3 * <Py_ssize_t>MAX_TEXT:
        with gil:
            raise ValueError("The stems take over 3 GiB, the limit.")
    memcpy(<char*>text.reserve(used[0] + size + TEXT_PADDING, used[0]) + used[0], stem, size)
    span[0] = Span(used[0], used[0] + size)
    used[0] += size
    return 0
