"""Arrow columns of every layout give what a list does."""

import numpy as np
import pytest
from support import assert_identical, prose

from fastvec import CountVectorizer, HashingVectorizer

pa = pytest.importorskip("pyarrow")

# Views hold up to 12 bytes themselves.
EDGES = ["", None, "ab", "x" * 12, "y" * 13, None, "é" * 6, "ΟΔΟΣ 𠀀𠀀\x00ab", None]
DOCUMENTS = [*EDGES, *prose(300), *EDGES]

LAYOUTS = {
    "string": pa.array,
    "large_string": lambda texts: pa.array(texts, pa.large_string()),
    "string_view": lambda texts: pa.array(texts, pa.string_view()),
    "binary": lambda texts: pa.array(texts, pa.binary()),
    "dictionary": lambda texts: pa.array(texts).dictionary_encode(),
    "null in dictionary": lambda texts: pa.array(texts).dictionary_encode(null_encoding="encode"),
    "run ends": lambda texts: pa.RunEndEncodedArray.from_arrays(range(1, len(texts) + 1), texts),
}


class OnlyArray:
    def __init__(self, array):
        self.__arrow_c_array__ = array.__arrow_c_array__


class OnlyStream:
    def __init__(self, column):
        self.__arrow_c_stream__ = column.__arrow_c_stream__


def assert_as_list(column, documents, **parameters):
    vectorizer = HashingVectorizer(**parameters)
    assert_identical(vectorizer.transform(column), vectorizer.transform(documents))


@pytest.mark.parametrize("parameters", [{}, {"tokenizer": str.split}], ids=["kernels", "python"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_slices_and_chunks(layout, parameters):
    array = LAYOUTS[layout](DOCUMENTS)
    for part in [slice(None), slice(1, 8), slice(9, None), slice(5, 5)]:
        assert_as_list(array[part], DOCUMENTS[part], **parameters)
    chunks = pa.chunked_array([array[:3], array[3:3], array[3:200], array[200:]])
    assert_as_list(chunks, DOCUMENTS, **parameters)
    assert_as_list(pa.table({"text": chunks})[2:], DOCUMENTS[2:], **parameters)


@pytest.mark.parametrize("layout", ["string", "large_string", "string_view", "dictionary"])
def test_the_capsule_interface_is_enough(layout):
    array = LAYOUTS[layout](DOCUMENTS)
    assert_as_list(OnlyArray(array[3:]), DOCUMENTS[3:])
    assert_as_list(OnlyStream(pa.chunked_array([array, array[1:]])), DOCUMENTS + DOCUMENTS[1:])
    assert_as_list(OnlyStream(pa.table({"text": array})[4:]), DOCUMENTS[4:])
    assert_as_list(OnlyArray(pa.StructArray.from_arrays([array[1:]], ["text"])[2:]), DOCUMENTS[3:])


@pytest.mark.parametrize("index", ["int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64"])
def test_dictionary_indices_of_every_width(index):
    codes = [0, min(np.iinfo(index).max, 200), None, 5]
    words = [f"w{i}" for i in range(201)]
    column = pa.DictionaryArray.from_arrays(pa.array(codes, index), words)
    assert_as_list(OnlyArray(column), column.to_pylist())


@pytest.mark.parametrize("layout", ["string", "large_string", "string_view"])
def test_buffers_at_odd_addresses(layout):
    array = LAYOUTS[layout](DOCUMENTS)
    buffers = [pa.py_buffer(b" " + buffer.to_pybytes())[1:] for buffer in array.buffers()]
    assert_as_list(pa.Array.from_buffers(array.type, len(array), buffers), DOCUMENTS)


def test_columns_with_no_text():
    assert_as_list(pa.nulls(3), [""] * 3)
    assert_as_list(pa.chunked_array([], pa.string()), [])


def test_the_users_code_gets_strings_and_none():
    seen = []
    HashingVectorizer(analyzer=lambda text: seen.append(text) or []).transform(pa.array(EDGES))
    assert seen == EDGES


def test_buffers_are_released():
    before = pa.total_allocated_bytes()
    vectorizer = CountVectorizer().fit(pa.chunked_array([DOCUMENTS, DOCUMENTS]))
    vectorizer.transform(pa.array(EDGES))
    assert pa.total_allocated_bytes() <= before


def test_a_streams_error_is_passed_on():
    def batches():
        yield pa.record_batch({"text": ["ab"]})
        raise RuntimeError("the source went away")

    reader = pa.RecordBatchReader.from_batches(pa.schema({"text": pa.string()}), batches())
    with pytest.raises(OSError, match="the source went away"):
        CountVectorizer().fit(reader)


@pytest.mark.parametrize("parameters", [{}, {"tokenizer": str.split}], ids=["kernels", "python"])
def test_invalid_utf8_names_its_document(parameters):
    bad = pa.array([b"ab", b"\xff"]).view(pa.string())
    with pytest.raises(UnicodeDecodeError, match="in document 3"):
        CountVectorizer(**parameters).fit(pa.chunked_array([pa.array(["ab", None]), bad]))


@pytest.mark.parametrize(
    ("column", "error", "message"),
    [
        (pa.array([None, 7]), TypeError, "Document 1 is 7"),
        (OnlyArray(pa.array([7])), TypeError, "Expected Arrow strings"),
        (OnlyStream(pa.table({"id": [1], "text": ["ab"]})), ValueError, r"\['id', 'text'\]"),
    ],
)
def test_what_is_not_one_column_of_text_is_refused(column, error, message):
    with pytest.raises(error, match=message):
        CountVectorizer().fit(column)
