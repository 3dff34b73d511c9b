"""The number of documents guides the sizes of chunks, and is only ever a hint."""

from itertools import accumulate

import numpy as np
import pyarrow as pa
import pytest
from support import assert_identical, prose

from fastvec import CooccurrenceVectorizer, CountVectorizer, HashingVectorizer, TfidfVectorizer
from fastvec._documents.containers import count_documents
from fastvec._tokens.chunks import LARGEST_CHUNK, SMALLEST_CHUNK

DOCUMENTS = prose(1000)


class Corpus:
    def __len__(self):
        raise AssertionError("This would read the whole corpus.")

    def __iter__(self):
        return iter(DOCUMENTS)


class LazyColumn(Corpus):
    """Like a Dask series."""

    def __array__(self):
        raise AssertionError("This would read the whole corpus.")


class Query(Corpus):
    """Like a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema=None):
        return pa.chunked_array([DOCUMENTS]).__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize("corpus", [Corpus, LazyColumn, Query])
@pytest.mark.parametrize("cls", [TfidfVectorizer, HashingVectorizer, CooccurrenceVectorizer])
def test_a_corpus_is_not_asked_for_its_length(cls, corpus):
    model, expected = cls(), cls().fit_transform(DOCUMENTS)
    assert_identical(model.fit_transform(corpus()), expected)
    assert_identical(model.transform(corpus()), expected)


def test_an_array_of_no_dimensions_counts_as_what_it_holds():
    assert count_documents(np.array({"aa", "bb"})) == 2
    assert count_documents(np.array(iter(DOCUMENTS))) is None


@pytest.mark.parametrize("length", [0, 700, 3000])
def test_a_list_that_changes_length_is_read_as_a_loop_would_read_it(length):
    def preprocess(document):
        seen.append(document)
        if len(seen) == 500:
            documents[:] = (DOCUMENTS * 3)[:length]
        return document

    documents, seen = list(DOCUMENTS), []
    matrix = CountVectorizer(preprocessor=preprocess).fit_transform(documents)
    assert seen == (DOCUMENTS * 3)[: max(length, 500)]
    assert_identical(matrix, CountVectorizer(lowercase=False).fit_transform(seen))


@pytest.mark.parametrize("container", [list, iter, pa.array])
@pytest.mark.parametrize(
    "runs",
    [
        [(3, 100_000), (20_000, 200)],
        [(20_000, 200), (3, 100_000)],
        [(0, 50_000), (400_000, 1), (0, 50_000), (400_000, 10)],
    ],
    ids=["short then long", "long then short", "empty and very long"],
)
def test_chunks_stay_in_bounds_when_lengths_change_abruptly(runs, container):
    documents = [text for length, count in runs for text in ["a" * length] * count]
    chunks = list(CountVectorizer()._analysis().chunks(container(documents)))
    *firsts, total = accumulate((chunk.documents for chunk in chunks), initial=0)
    assert ([chunk.first for chunk in chunks], total) == (firsts, len(documents))
    assert min(chunk.size for chunk in chunks[:-1]) >= SMALLEST_CHUNK
    # The last document may cross the limit. Each has a fixed cost too, of less than 100 bytes.
    assert max(chunk.size - chunk.last_length() for chunk in chunks) < LARGEST_CHUNK + 100
    assert len(chunks) < sum(chunk.size for chunk in chunks) / (2 * SMALLEST_CHUNK)
