"""Fuzz targets for text. Each takes any bytes, and fails if the kernels and Python disagree."""

import re
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pytest
from choices import PAGE, Choices
from cleaning_twin import FRAGMENTS, KINDS, clean
from support import (
    SKLEARN_PATTERN,
    assert_finds,
    assert_finds_as_sklearn,
    assert_identical,
    assert_matches,
    by_re,
    twin,
)

from fastvec import Cleaner, CountVectorizer, HashingVectorizer, Tokenizer
from fastvec._runtime import simd
from fastvec._tokens.pattern_shapes import recognize
from fastvec._tokens.patterns import WORDS

PATTERNS = [WORDS, SKLEARN_PATTERN, r"\S+", r"\b[\w-]{3,5}\b"]
NGRAMS = [(1, 1), (1, 1), (1, 2), (2, 3), (3, 5)]
SYNTAX = [
    *(r"\w", r"\W", r"\S", r"\s", r"\d", ".", "a", "b", "-", "é", "K", "[a-z]", "[^a]", "[ab]"),
    *(r"[\w-]", r"[^\W\d]", "[é-ÿЖ😀]", "[-'#]", r"[^\x00-\x7f]", r"\b", r"\b", r"\B", "^", "$"),
    *("+", "+", "*", "*", "?", "{0}", "{1}", "{2}", "{2,}", "{1,3}", "{0,2}", "{3,4}", "|"),
    *("(", ")", "(?:", ")+", ")*", "(?i:", "(?a:", "(?=", "(?>", r"(?:-*\w)", "(?:[-']*[a-z-])"),
]
PATTERN_TEXT = [*"aaabbzAkK19_--'#  \néЖ猫😀\u0301\u212a"]


def scanner(data):
    """Any text or bytes, under any folding and n-grams, against scikit-learn's analyzer."""
    choose = Choices(data)
    simd.use_path(choose.among(*simd.path_names()))
    parameters = _text_parameters(choose)
    documents = choose.pieces() if choose.among(False, False, True) else choose.texts()
    theirs = twin(CountVectorizer(**parameters))
    try:
        with by_re():
            terms = {document: theirs.build_analyzer()(document) for document in documents}
    except UnicodeDecodeError:
        with pytest.raises(UnicodeDecodeError):
            CountVectorizer(**parameters).fit(documents)
        return
    assert_finds(documents, terms.get, **parameters)
    if not re.search("[\ud800-\udfff]", "".join(map(theirs.decode, documents))):
        hashing = HashingVectorizer(n_features=97, norm=None, **parameters)
        assert_matches(hashing.transform(documents), twin(hashing).transform(documents))


def _text_parameters(choose):
    parameters = {
        "lowercase": choose.among(True, False),
        "ngram_range": choose.among(*NGRAMS),
        "decode_error": choose.among("strict", "strict", "strict", "replace"),
    }
    cut = choose.among("word", "word", "tokenizer", "tokenizer", "char", "char_wb")
    if cut == "tokenizer":
        tokenizer = Tokenizer(
            choose.among(None, r"\S+"),
            lowercase=parameters["lowercase"],
            normalize=choose.among("NFC", "NFD", "NFKC", "NFKD", None),
            strip_accents=choose.among(False, True),
            stop_words=choose.among(None, ["aa", "ab", "É"]),
            stemmer=choose.among(None, None, _first_letters),
            split_unspaced=choose.among(False, True),
            phrases=choose.among(None, None, ["a b", "aa b a", "猫 é"]),
        )
        return {**parameters, "lowercase": False, "tokenizer": tokenizer, "token_pattern": None}
    parameters |= {"analyzer": cut, "strip_accents": choose.among(None, "ascii", "unicode")}
    if cut == "word":
        parameters["token_pattern"] = choose.among(*PATTERNS)
    return parameters


def cleaner(data):
    """Any text under any Cleaner, against its slow twin, and then inside a vectorizer."""
    choose = Choices(data)
    simd.use_path(choose.among(*simd.path_names()))
    kinds = choose.byte() | choose.byte()
    remove = [kind for bit, kind in enumerate(KINDS) if kinds >> bit & 1]
    settings = remove, choose.among(True, False, "turkish"), choose.among("NFC", "NFKC", None)
    options = choose.among({"analyzer": "char"}, {"tokenizer": Tokenizer(), "token_pattern": None})
    preprocess, documents = Cleaner(*settings), choose.texts(FRAGMENTS)
    for text in documents:
        if len(text) < PAGE // 2:  # The twin's time grows with the square.
            assert preprocess(text) == clean(text, *settings)
    assert_finds_as_sklearn(documents, preprocessor=preprocess, **options)


def _first_letters(word):
    return word[:3]


def patterns(data):
    """Any pattern that the recognizer accepts, against `re.findall`."""
    choose = Choices(data)
    pattern = choose.among("", "", "", "(?a)", "(?i)", "(?s)", "(?ai)")
    pattern += "".join(choose.among(*SYNTAX) for _ in range(1 + choose.byte() % 9))
    try:
        compiled = re.compile(pattern)
    except re.error:
        return
    if recognize(pattern):
        # Short, because `re` itself takes exponential time on some of these.
        texts = ["".join(PATTERN_TEXT[b % len(PATTERN_TEXT)] for b in p) for p in choose.pieces()]
        documents = [text[i : i + 16] for text in texts for i in range(0, len(text) + 1, 16)]
        assert_finds(documents, compiled.findall, token_pattern=pattern, lowercase=False)


def arrow(data):
    """Any bytes in any layout of Arrow strings, against a list of what Python decodes."""
    choose = Choices(data)
    simd.use_path(choose.among(*simd.path_names()))
    layout = choose.among(_offsets32, _offsets64, _views, _dictionary, _struct)
    parameters = choose.among(
        {},
        {"analyzer": "char", "ngram_range": (1, 2)},
        {"strip_accents": "unicode"},
        {"analyzer": Tokenizer(normalize="NFKC", split_unspaced=True)},
        {"analyzer": _split_cell},
    )
    nulls, start, cut = choose.byte() & choose.byte(), choose.byte() % 3, choose.byte() % 4
    pieces = choose.pieces()
    valid = [not nulls >> i % 8 & 1 for i in range(len(pieces))]
    array = layout(pieces, pa.py_buffer(np.packbits(valid, bitorder="little")))[start:]
    column, vectorizer = (
        pa.chunked_array([array[:cut], array[cut:]]),
        HashingVectorizer(**parameters),
    )
    documents = []
    try:
        for piece, present in zip(pieces[start:], valid[start:], strict=True):
            documents.append(piece.decode() if present else None)
    except UnicodeDecodeError:
        # pyarrow itself decodes the structs that a user's callable gets, and names no row.
        by_pyarrow = layout is _struct and vectorizer.analyzer is _split_cell
        position = "codec can't" if by_pyarrow else f"in document {len(documents)}$"
        with pytest.raises(UnicodeDecodeError, match=position):
            vectorizer.transform(column)
    else:
        assert_identical(vectorizer.transform(column), vectorizer.transform(documents))


def _split_cell(cell):
    """A user's analyzer, which gets a struct as a dict."""
    (text,) = cell.values() if isinstance(cell, dict) else [cell]
    return text.split() if text else []


def _exact(content):
    """Arrow pads its own buffers, which would hide a read past the end."""
    return pa.py_buffer(np.frombuffer(content, np.uint8).copy())


def _offsets32(pieces, validity, kind=pa.string, width=np.int32):
    offsets = np.array([0, *accumulate(map(len, pieces))], width)
    buffers = [validity, _exact(offsets), _exact(b"".join(pieces))]
    return pa.Array.from_buffers(kind(), len(pieces), buffers)


def _offsets64(pieces, validity):
    return _offsets32(pieces, validity, pa.large_string, np.int64)


def _views(pieces, validity):
    views, *texts = pa.array(pieces, pa.binary_view()).buffers()[1:]
    buffers = [validity, _exact(views), *map(_exact, texts)]
    return pa.Array.from_buffers(pa.string_view(), len(pieces), buffers)


def _dictionary(pieces, validity):
    backwards = np.arange(len(pieces), dtype=np.int16)[::-1].copy()
    indices = pa.Array.from_buffers(pa.int16(), len(pieces), [validity, _exact(backwards)])
    return pa.DictionaryArray.from_arrays(indices, _offsets32(pieces[::-1], None))


def _struct(pieces, validity):
    kind, child = pa.struct({"text": pa.string()}), _offsets32(pieces, None)
    return pa.Array.from_buffers(kind, len(pieces), [validity], children=[child])
