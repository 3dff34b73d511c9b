"""No bit of a result depends on the number of threads or on the vector instructions."""

from functools import cache

import numpy as np
import pytest
from sklearn.base import clone
from support import assert_identical, helper_threads, no_thread_left_over, prose

from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    Tokenizer,
    config_context,
)
from fastvec._runtime import simd

VECTORIZERS = [
    CountVectorizer(ngram_range=(1, 2), max_features=30_000),
    CountVectorizer(analyzer="char", ngram_range=(2, 2), strip_accents="unicode"),
    HashingVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32),
    TfidfVectorizer(sublinear_tf=True, stop_words="english"),
    TfidfVectorizer(tokenizer=Tokenizer(stemmer="english", split_unspaced=True), min_df=2),
    TfidfVectorizer(tokenizer=str.split, tf="frequency", idf="collection", norm="l1"),
    BM25Vectorizer(vocabulary=["the", "cat", "café"]),
    CooccurrenceVectorizer(weighting="harmonic", min_count=2),
    CooccurrenceVectorizer(3, [0.7, 0.1, 1 / 3], "left", close_gaps=True, max_features=5000),
]
each_vectorizer = pytest.mark.parametrize("vectorizer", VECTORIZERS, ids=lambda v: type(v).__name__)


def corpus():
    return prose(4500, terms=30_000)


def run(vectorizer, threads):
    model = clone(vectorizer)
    with config_context(num_threads=threads):
        return model.fit_transform(corpus()), model


@cache
def on_one_thread(vectorizer):
    simd.use_path(simd.path_names()[-1])
    return run(vectorizer, 1)


@each_vectorizer
@pytest.mark.parametrize("threads", [2, 7])
def test_thread_counts(vectorizer, threads):
    expected, expected_model = on_one_thread(vectorizer)
    matrix, model = run(vectorizer, threads)
    assert_identical(matrix, expected)
    with config_context(num_threads=threads):
        assert_identical(model.fit(corpus()).transform(corpus()), expected)
    if hasattr(model, "vocabulary_"):
        assert model.vocabulary_ == expected_model.vocabulary_
        np.testing.assert_array_equal(model.term_counts_, expected_model.term_counts_)


@each_vectorizer
def test_vector_paths(vectorizer, vector_path):
    matrix, _ = run(vectorizer, 2)
    assert_identical(matrix, on_one_thread(vectorizer)[0])


@pytest.mark.parametrize("threads", [1, 7])
def test_this_corpus_is_large_enough_to_use_the_threads(threads):
    def watched():
        for document in corpus():
            running.add(helper_threads() - before + 1)
            yield document

    running, before = set(), helper_threads()
    with no_thread_left_over(), config_context(num_threads=threads):
        clone(VECTORIZERS[0]).fit(watched())
    assert min(threads, 2) <= max(running) <= threads
