"""The segments of a long document make one row, which counts once in document frequency."""

import random
import re
import weakref
from collections import Counter, deque
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction import text as sklearn_text
from support import assert_identical, assert_matches, prose, rows_of, twin

from fastvec import (
    BM25Vectorizer,
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    Tokenizer,
    config_context,
)
from fastvec._matrix import fitting, long_rows, pairing, rows
from fastvec._matrix.weights import Weighting
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.segment_sums import Join, SegmentCollector
from fastvec._terms.spans import Numbering
from fastvec._tokens import chunks, segments

WORDS = " ".join(prose(1500, terms=6000)).split()


def corpus(rng):
    """Short documents, and long ones of the same words, side by side in any order."""
    sizes = [0, 3, 40, 40, 9000, 9000, 12_000]
    rng.shuffle(sizes)
    starts = [rng.randrange(len(WORDS) - size) for size in sizes]
    return [" ".join(WORDS[at : at + size]) for at, size in zip(starts, sizes, strict=True)]


@pytest.fixture(params=range(3))
def rng(request, monkeypatch):
    """Seeds a test, and makes segments and tasks small. Each seed joins at other moments."""
    rng, found = random.Random(request.node.name), []

    def segments_of(analysis, chunk, _):
        found.append(segments.segments_of(analysis, chunk, size))
        return found[-1]

    size = rng.choice([700, 3000, 15_000])
    monkeypatch.setattr(chunks, "_LONG_DOCUMENT", 1)
    monkeypatch.setattr(chunks, "LARGEST_CHUNK", chunks.SMALLEST_CHUNK)
    monkeypatch.setattr(chunks, "segments_of", segments_of)
    monkeypatch.setattr(rows, "SMALLEST_CHUNK", size)  # No first segment is smaller.
    monkeypatch.setattr(fitting, "_FEWEST_PAIRED_BYTES", 1)
    monkeypatch.setattr(pairing, "_WORDS_PER_TASK", rng.choice([1, 2000]))
    monkeypatch.setattr(long_rows, "_ENTRIES_PER_TASK", 500)
    monkeypatch.setattr(long_rows, "_MOST_WAITING", [1000, 15_000, 10**9][request.param])
    monkeypatch.setattr(long_rows, "MOST_AT_ONCE", [10**9, 1, 5000][request.param])
    with config_context(num_threads=rng.choice([1, 3])):
        yield rng
    assert any(found)


@pytest.mark.parametrize(
    "model",
    [
        CountVectorizer(),
        CountVectorizer(ngram_range=(1, 2), binary=True, max_df=2),
        CountVectorizer(ngram_range=(2, 4), min_df=2, dtype=np.float32),
        CountVectorizer(ngram_range=(1, 2), token_pattern=r"[a-m ]+"),
        TfidfVectorizer(min_df=3, norm="l1", dtype=np.float32),
        TfidfVectorizer(ngram_range=(1, 3), stop_words="english", sublinear_tf=True),
        TfidfVectorizer(ngram_range=(1, 2), vocabulary=["the", "the and", "cat"], norm=None),
        TfidfVectorizer(analyzer="char", ngram_range=(2, 3), min_df=2),
    ],
    ids=lambda model: " ".join(repr(model).split()),
)
def test_every_way_to_learn_gives_sklearns_matrix(model, rng):
    documents, theirs = corpus(rng), twin(model)
    documents = [re.sub("(?<=n) ", "\n", text) for text in documents]
    expected = theirs.fit_transform(documents)
    matrix = clone(model).fit_transform(documents)
    assert_matches(matrix, expected)
    in_two = clone(model).partial_fit(documents[:3]).partial_fit(documents[3:])
    for fitted in (clone(model).fit(iter(documents)), in_two):
        assert fitted.vocabulary_ == theirs.vocabulary_
        assert_identical(fitted.transform(documents), matrix)


@pytest.mark.parametrize("n_features", [1, 300, 2**20, 2**24 + 1, 2**31 - 1])
def test_hashed_rows_are_sklearns(n_features, rng):
    model = HashingVectorizer(n_features=n_features, ngram_range=(1, 2), norm=None)
    documents = corpus(rng)
    assert_matches(model.transform(documents), twin(model).transform(documents))


def test_a_fit_that_stops_holding_ids_within_a_document(rng, monkeypatch):
    documents, model = corpus(rng), TfidfVectorizer(ngram_range=(1, 3), min_df=2)
    monkeypatch.setattr(fitting, "_MOST_HELD_BYTES_FOR_ROWS", rng.randrange(10_000, 100_000))
    assert_matches(model.fit_transform(documents), twin(model).fit_transform(documents))


@pytest.mark.parametrize("stemmer", [None, lambda word: word[:4]], ids=["words", "stems"])
def test_ngrams_stop_at_boundaries_on_either_side_of_a_cut(stemmer, rng):
    def sentence_end(_):
        return rng.choice([" ", " ", ". ", " . ", " ." * rng.choice([2, 2, 2, 60]) + " "])

    def ngrams(text):
        sentences = [tokenizer(sentence) for sentence in text.split(".") if sentence.strip()]
        return [
            " ".join(words[i : i + n])
            for words in sentences
            for n in (1, 2, 3)
            for i in range(len(words) - n + 1)
        ]

    documents = [re.sub(" ", sentence_end, text) for text in corpus(rng)]
    tokenizer = Tokenizer(boundaries=".", stop_words=["the"], stemmer=stemmer)
    model = CountVectorizer(tokenizer=tokenizer, ngram_range=(1, 3), min_df=2)
    expected = sklearn_text.CountVectorizer(analyzer=ngrams, min_df=2).fit_transform(documents)
    assert_matches(model.fit_transform(documents), expected)
    np.testing.assert_array_equal(model.term_counts_, np.ravel(expected.sum(axis=0)))


def test_the_commonest_ngrams_are_kept(rng):
    documents, model = corpus(rng), CountVectorizer(ngram_range=(1, 3), max_features=900)
    theirs = twin(model).set_params(max_features=None)
    everything = theirs.fit_transform(documents)
    best = np.sort(np.argsort(-np.ravel(everything.sum(axis=0)), kind="stable")[:900])
    assert_matches(model.fit_transform(documents), everything[:, best])


@pytest.mark.parametrize(
    "model",
    [
        TfidfVectorizer(dtype=np.float32),
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, tf="frequency"),
        BM25Vectorizer(ngram_range=(2, 3), min_df=2),
        HashingVectorizer(ngram_range=(1, 3), n_features=5000, norm="l1"),
    ],
    ids=["float32", "frequency", "bm25", "hashing"],
)
def test_weights_have_the_bits_of_the_whole_documents(model, rng, monkeypatch):
    documents = corpus(rng)
    matrix = model.fit_transform(documents)
    monkeypatch.setattr(chunks, "_LONG_DOCUMENT", 1 << 30)
    assert_identical(matrix, model.fit_transform(documents))


def test_a_long_document_may_have_no_column(rng):
    documents = ["zebu", " ".join(WORDS), "zebu"]
    for model in (CountVectorizer(min_df=2), CountVectorizer(min_df=2, ngram_range=(1, 2))):
        expected = [Counter(["zebu"]), Counter(), Counter(["zebu"])]
        assert rows_of(model.fit_transform(documents), model) == expected
        assert rows_of(model.transform(documents), model) == expected


@pytest.mark.parametrize("words", [["aa"], ["aa", "bb"], ["aa", "bb", "cc"]], ids=len)
def test_a_few_words_may_form_every_possible_pair(words, rng):
    documents = [" ".join(rng.choices(words, k=size)) for size in (30_000, 1, 5)]
    model = CountVectorizer(ngram_range=(1, 4))
    assert_matches(model.fit_transform(documents), twin(model).fit_transform(documents))


def test_a_segments_memory_follows_its_distinct_terms():
    ids = np.random.default_rng(0).integers(0, 200_000, 6_000_000, np.uint32)
    collector, counts = SegmentCollector(Numbering()), np.bincount(ids)
    collector.begin(overlaps=False)
    collector.add_ids(ids, np.arange(200_000, dtype=np.uint32))
    sums, _ = collector.finish()
    assert sums.entries < len(ids) // 3
    row = Join([sums], len(ids)).row(0, 256)
    values, columns = np.empty(row.entries), np.empty(row.entries, np.int32)
    Weighting(len(counts)).weigh_range(row, values, columns)
    np.testing.assert_array_equal(columns, np.flatnonzero(counts))
    np.testing.assert_array_equal(values, counts[columns])


def whole_segment(terms, document):
    """A document of this many distinct terms, as its only segment."""
    collector, ids = SegmentCollector(Numbering()), np.arange(terms + 1, dtype=np.uint32)
    collector.begin(overlaps=False)
    collector.add_ids(ids[:terms], ids)
    return long_rows.Segment(collector.finish()[0], terms, document, continues=False)


def test_segments_with_no_entries_do_not_pile_up(monkeypatch):
    monkeypatch.setattr(long_rows, "_MOST_WAITING", 10_000)
    stream = (whole_segment(0, document) for document in range(100))
    with ThreadPool() as pool:
        assert next(long_rows.join_segments(pool, stream)).entries == 0
    assert len(list(stream)) > 50


def test_long_rows_are_freed_as_they_are_written(monkeypatch):
    def divisor(values):
        held.append(sum(row() is not None for row in alive))
        return weighting.divisor(values)

    monkeypatch.setattr(long_rows, "MOST_AT_ONCE", 200)
    weighting, held = Weighting(100), []
    spy = SimpleNamespace(width=100, weigh_range=weighting.weigh_range, divisor=divisor)
    with ThreadPool() as pool:
        joined = deque(long_rows.join_segments(pool, (whole_segment(100, i) for i in range(20))))
        alive = [weakref.ref(row) for row in joined]
        matrix = rows.RowWriter(spy, np.int64).write(pool, joined)
    np.testing.assert_array_equal(matrix.toarray(), np.ones((20, 100)))
    assert held[-1] <= 2


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_the_limit_on_a_documents_terms_holds_for_all_its_segments(ngram_range, rng, monkeypatch):
    documents, model = ["zebu", " ".join(WORDS)], CountVectorizer(ngram_range=ngram_range)
    terms = int(model.fit_transform(documents)[1].sum())
    monkeypatch.setattr(long_rows, "INT32_LIMIT", terms)
    model.fit_transform(documents)
    monkeypatch.setattr(long_rows, "INT32_LIMIT", terms - 1)
    for call in (model.fit_transform, model.transform):
        with pytest.raises(ValueError, match="Document 1 has over"):
            call(documents)
