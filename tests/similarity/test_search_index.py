import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from dense_truth import all_scores, assert_same, best_of, reaching
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from fastvec import (
    BM25Vectorizer,
    CooccurrenceVectorizer,
    CountVectorizer,
    HashingVectorizer,
    SearchIndex,
    TfidfVectorizer,
    config_context,
    load,
    save,
)


def texts(seed, count, longest):
    random = np.random.default_rng(seed)
    lengths = random.integers(0, longest + 1, count)
    return [" ".join(f"w{int(400 ** random.random())}" for _ in range(n)) for n in lengths]


DOCUMENTS, QUERIES = texts(0, 700, 12) * 2, [*texts(1, 60, 6), "unheard of", "w1 unheard"]
each_vectorizer = pytest.mark.parametrize(
    "vectorizer",
    [
        BM25Vectorizer(),
        BM25Vectorizer(dtype=np.float32, ngram_range=(1, 2)),
        TfidfVectorizer(norm=None),
        CountVectorizer(),
        HashingVectorizer(n_features=32),
        HashingVectorizer(n_features=30_000),
    ],
    ids=repr,
)


def arrays(matches):
    return matches.row, matches.other, matches.score


@each_vectorizer
@pytest.mark.parametrize(("k", "threshold"), [(1, 0), (10, 0), (None, 0.6), (5000, 0)])
def test_matches_are_those_of_scoring_every_document(vectorizer, k, threshold):
    index, fitted = SearchIndex(vectorizer).fit(iter(DOCUMENTS)), clone(vectorizer)
    rows = fitted.fit_transform(DOCUMENTS)
    if isinstance(fitted, BM25Vectorizer):
        queries, metric = fitted.transform_queries(QUERIES), "dot"
    else:
        queries, metric = fitted.transform(QUERIES), "cosine"
    used = np.union1d(rows.indices, queries.indices)
    scores = all_scores(queries[:, used], rows[:, used], metric)
    possible = reaching(scores, threshold, rows.dtype == np.float32)
    mask = np.random.default_rng(0).random(len(DOCUMENTS)) < 0.2
    for allowed, kept in [(None, True), (mask, mask), (mask.nonzero()[0][::-1], mask), ([], False)]:
        for threads in (1, 2, 7):
            with config_context(num_threads=threads):
                found = index.search(QUERIES, k, threshold, allowed)
            assert_same(found, best_of(scores, possible & kept, k))
        one = index.search(QUERIES[1], k, threshold, allowed)
        assert_same(one, best_of(scores[1:2], possible[1:2] & kept, k))
        assert one.shape == (1, len(DOCUMENTS))


def test_scores_agree_with_bm25s():
    bm25s = pytest.importorskip("bm25s")
    peer = bm25s.BM25(method="lucene", k1=1.5, b=0.75)
    documents, queries = list(filter(None, DOCUMENTS)), list(filter(None, QUERIES))
    peer.index([document.split() for document in documents], show_progress=False)
    expected = [peer.get_scores(query.split()) for query in queries]
    found = SearchIndex().fit(documents).search(queries, k=len(documents))
    np.testing.assert_allclose(found.to_sparse().toarray(), expected, rtol=1e-5)


@each_vectorizer
def test_it_is_saved_and_pickled_without_the_documents(vectorizer, tmp_path):
    index = SearchIndex(vectorizer).fit([*DOCUMENTS, "Top Secret Plans"])
    save(index, tmp_path / "index")
    assert b"Top Secret" not in pickle.dumps(index)
    for restored in (load(tmp_path / "index"), pickle.loads(pickle.dumps(index))):
        assert_same(restored.search(QUERIES), arrays(index.search(QUERIES)))
        assert restored.n_documents_ == len(DOCUMENTS) + 1


def test_an_unfitted_index_is_saved_too(tmp_path):
    save(SearchIndex(TfidfVectorizer(min_df=2)), tmp_path / "index")
    restored = load(tmp_path / "index")
    assert restored.vectorizer.min_df == 2
    with pytest.raises(NotFittedError, match="fit"):
        restored.search("tea")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [("columns", 9, "do not fit"), ("lengths", 1, "do not fit"), ("weights", np.nan, "NaN")],
)
def test_damaged_rows_are_refused(name, value, message):
    state = SearchIndex().fit(["green tea", "black tea"]).__getstate__()
    state["_fastvec"]["arrays"][f"rows.{name}"][0] = value
    with pytest.raises(ValueError, match=message):
        SearchIndex().__setstate__(state)


def test_threads_may_search_one_index_at_once():
    index = SearchIndex().fit(DOCUMENTS)
    with ThreadPoolExecutor(4) as threads:
        found = [matches.other for matches in threads.map(index.search, QUERIES * 10)]
    np.testing.assert_array_equal(np.concatenate(found), index.search(QUERIES * 10).other)


def test_the_given_vectorizer_and_a_fitted_index_are_left_as_they_were():
    vectorizer = CountVectorizer()
    index = SearchIndex(vectorizer).fit(["green tea", "coffee"])
    assert not hasattr(vectorizer, "vocabulary_")
    with pytest.raises(ValueError, match="empty vocabulary"):
        index.fit([""])
    assert index.search("coffee").other.tolist() == [1]
    assert index.search([]).shape == (0, 2)


def test_a_vectorizer_that_was_fitted_again_is_noticed():
    index = SearchIndex().fit(["green tea"])
    index.vectorizer_.fit(["one two three"])
    with pytest.raises(ValueError, match="Fit the index again"):
        index.search("three")


@pytest.mark.parametrize("vectorizer", [CooccurrenceVectorizer(), ["green tea"]])
def test_only_a_vectorizer_of_documents_is_taken(vectorizer):
    with pytest.raises(TypeError, match="must be fastvec's BM25Vectorizer"):
        SearchIndex(vectorizer).fit(["green tea"])


@pytest.mark.parametrize(
    ("allowed", "error", "message"),
    [
        ([True], ValueError, "1 marks for 2 documents"),
        ([0, 2], ValueError, "position 2, but there are 2"),
        ([-1], ValueError, "position -1"),
        ([0.5], TypeError, "boolean mask or whole-number positions"),
        ([[0]], TypeError, "one dimension"),
    ],
)
def test_a_bad_filter_is_refused(allowed, error, message):
    with pytest.raises(error, match=message):
        SearchIndex().fit(["green tea", "coffee"]).search("tea", allowed=allowed)


def test_a_mask_of_zeros_and_ones_is_not_taken_for_positions():
    index = SearchIndex().fit(["green tea", "black tea", "white tea"])
    with pytest.raises(ValueError, match=r"astype\(bool\)"):
        index.search("tea", allowed=[0, 0, 1])
    assert index.search("tea", allowed=[0, 1]).other.tolist() == [0, 1]
