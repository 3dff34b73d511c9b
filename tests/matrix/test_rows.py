"""Rows of any length are counted, sorted and weighted."""

import random

import numpy as np
import pytest
from support import assert_matches, prose, twin

from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
)
from fastvec._matrix import csr


def rows_of_distinct_terms(sizes, width):
    rng = random.Random(0)
    return [[f"w{i}" for i in rng.sample(range(width), size)] for size in sizes]


@pytest.mark.parametrize("n_features", [300, 5000, 2**20, 2**31 - 2])
def test_rows_of_every_short_length(vector_path, n_features):
    documents = rows_of_distinct_terms(range(270), 1000)
    ours = HashingVectorizer(analyzer=list, n_features=n_features)
    assert_matches(ours.transform(documents), twin(ours).transform(documents))


def test_long_rows_between_short_ones():
    documents = rows_of_distinct_terms([3, 511, 513, 2, 2049, 0, 140_000, 5, 9000], 150_000)
    documents = [tokens + tokens[::3] for tokens in documents]
    ours = HashingVectorizer(analyzer=list)
    assert_matches(ours.transform(documents), twin(ours).transform(documents))


def test_unknown_terms_anywhere_in_a_row():
    documents = rows_of_distinct_terms([*range(40), 600, 3000, 7] * 4, 3000)
    ours = TfidfVectorizer(analyzer=list, vocabulary=[f"w{i}" for i in range(0, 3000, 2)])
    assert_matches(ours.fit_transform(documents), twin(ours).fit_transform(documents))


def test_large_counts():
    documents = [["aa"] * count + ["bb"] for count in [1, 2, 255, 256, 257, 70_000]]
    ours = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    assert_matches(ours.fit_transform(documents), twin(ours).fit_transform(documents))


@pytest.mark.parametrize(
    "vectorizer",
    [
        CountVectorizer(min_df=2),
        HashingVectorizer(dtype=np.float32),
        TfidfVectorizer(idf="ln"),
        BM25Vectorizer(),
        CooccurrenceVectorizer(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("count", [5, 600])
def test_64_bit_indices_hold_the_same_matrix(vectorizer, count, monkeypatch):
    documents = [f"always {text}" for text in prose(count)]
    narrow = vectorizer.fit_transform(documents)
    monkeypatch.setattr(csr, "INT32_LIMIT", 4)
    for wide in [vectorizer.fit_transform(documents), vectorizer.transform(documents)]:
        assert narrow.indices.dtype == narrow.indptr.dtype == np.int32
        assert wide.indices.dtype == wide.indptr.dtype == np.int64
        for name in ["data", "indices", "indptr"]:
            np.testing.assert_array_equal(getattr(wide, name), getattr(narrow, name))


def test_small_calls_in_turn_leave_nothing_behind():
    documents = rows_of_distinct_terms([1, 5, 40, 0, 300, 3, 900, 7, 60] * 8, 9000)
    for model in [CountVectorizer(analyzer=list), HashingVectorizer(analyzer=list)]:
        expected = twin(model).fit(documents[::2])
        model.fit(documents[::2])
        for start in range(len(documents)):
            some = documents[start : start + 1 + start % 3]
            assert_matches(model.transform(some), expected.transform(some))
