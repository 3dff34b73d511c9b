"""Steps from text to text that need a whole document, and so come before it is cut into pages."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8

from fastvec._documents.text cimport INVALID, UTF8, as_string, view_of
from fastvec._terms.spans cimport TEXT_PADDING
from fastvec._tokens.character_table cimport FOLD_OVERRUN


cdef class Rewriter:
    """A step from text to text. It belongs to one thread. This one changes nothing."""

    def __call__(self, string):
        cdef Text text = view_of(string)
        self.rewrite(&text, 0)
        return as_string(&text, 0)

    cdef int rewrite(self, Text* text, int64_t position) except -1 nogil:
        return 0

    cdef int give(self, Text* text, bint surrogates) except -1 nogil:
        """Make a result in UTF-8 fit to be read again, which it is not if it holds a surrogate."""
        if surrogates:
            with gil:
                self.string = PyUnicode_DecodeUTF8(<char*>text.data, text.length, "surrogatepass")
                text[0] = view_of(self.string)
        return 0


@cython.final
cdef class Folder(Rewriter):
    """Folds a document by a character table, after any `earlier` step."""

    def __init__(self, CharacterTable characters not None, Rewriter earlier=None):
        self.characters, self.earlier = characters, earlier
        self.text, self.classes = Buffer(), Buffer()
        self.normalizer = Normalizer(characters) if characters.normalizes else None

    cdef int rewrite(self, Text* text, int64_t position) except -1 nogil:
        if self.earlier is not None:
            self.earlier.rewrite(text, position)
        self.fold(text[0], position)
        text[0] = Text(self.folded.text, self.folded.length, UTF8)
        return self.give(text, self.folded.surrogates)

    cdef int fold(self, Text text, int64_t position) except -1 nogil:
        """Fill `folded`, with TEXT_PADDING bytes of room after it."""
        self.folded.length, self.folded.beyond_ascii, self.folded.surrogates = 0, False, False
        if self.characters.normalizes and self.normalizer.prepare(&text, position):
            return self.append(self.normalizer.verbatim, text, position)
        return self.append(self.characters, text, position)

    cdef int append(self, CharacterTable characters, Text text, int64_t position) except -1 nogil:
        cdef Py_ssize_t done = 0, spare = FOLD_OVERRUN + TEXT_PADDING, size
        while True:
            size = self.folded.length + text.length - done + spare
            self.folded.text = <uint8_t*>self.text.reserve(size, self.folded.length)
            self.folded.classes = <uint8_t*>self.classes.reserve(self.text.capacity)  # Unread.
            done = characters.fold(&text, done, &self.folded, self.text.capacity - spare)
            if done == text.length:
                return 0
            if done == INVALID:
                with gil:
                    as_string(&text, position)
                    raise RuntimeError("A document changed while it was being read.")
