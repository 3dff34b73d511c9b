import _thread
import gc
import signal
import threading
import time
from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
from dense_truth import all_scores, assert_same, awkward_rows, true_matches, true_representatives
from sklearn.metrics.pairwise import cosine_similarity

from fastvec import (
    BM25Vectorizer,
    HashingVectorizer,
    TfidfVectorizer,
    config_context,
    deduplicate,
    nearest,
)
from fastvec._similarity.index import Index
from fastvec._similarity.prefixes import PrefixSearcher

WEIGHTS = ["ones", "counts", "signed counts", "reals", "signed", "wide"]


def random_case(seed, weights):
    random = np.random.default_rng([seed, WEIGHTS.index(weights)])
    width, length = random.choice([3, 40, 300, 3000]), random.choice([2, 6, 40])

    def rows(dtype):
        return awkward_rows(random, random.choice([1, 9, 90, 260]), width, length, weights, dtype)

    return random, rows


@pytest.mark.parametrize("weights", WEIGHTS)
def test_matches_are_those_of_multiplying_every_pair(method, weights):
    for seed in range(9):
        random, make = random_case(seed, weights)
        rows = make(random.choice([np.float32, np.float64]))
        others = make(random.choice([rows.dtype, np.float64])) if seed % 2 else None
        right = rows if others is None else others
        metric = random.choice(["cosine", "cosine", "dot"])
        scores = all_scores(rows, right, metric)
        # A threshold that some scores sit on exactly.
        threshold = float(random.choice(scores[scores > 0])) if (scores > 0).any() else 1
        threshold = random.choice([0, threshold, threshold, 0.8, 1])
        k = random.choice([1, 3, 10, 100, None if threshold else 10**12])
        groups = None
        if seed % 3 == 0:
            groups = [random.integers(0, 3 + i, m.shape[0]) for i, m in enumerate((rows, right))]
            groups = groups[0] if others is None else tuple(groups)
        options = {"k": k, "threshold": threshold, "metric": metric, "groups": groups}
        expected = true_matches(rows, others, **options)
        for threads in (1, 2, 7):
            with config_context(num_threads=threads):
                found = nearest(method(rows), None if others is None else method(others), **options)
            assert_same(found, expected)
            assert found.shape == scores.shape


@pytest.mark.parametrize("weights", WEIGHTS)
def test_a_row_joins_the_closest_earlier_row_that_was_kept(method, weights, monkeypatch):
    monkeypatch.setattr("fastvec._similarity.joins._SEARCHING_PER_INDEXING", 0)
    for seed in range(8):
        random, make = random_case(seed, weights)
        rows = make(random.choice([np.float32, np.float64]))
        threshold = random.choice([0, 0.2, 0.5, 0.5**0.5, 0.8, 1])
        groups = random.integers(0, 3, rows.shape[0]) if seed % 3 == 0 else None
        expected = true_representatives(rows, threshold, groups)
        for threads in (1, 2, 7):
            with config_context(num_threads=threads):
                found = deduplicate(method(rows), threshold, groups=groups)
            np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("threshold", [0, 0.7])
@pytest.mark.parametrize("weights", ["ones", "signed"])
def test_finds_matches_across_many_tiles(method, weights, threshold):
    random = np.random.default_rng(0)
    columns = (200 ** random.random((40_000, 5))).astype(np.int32).ravel() - 1
    data = np.ones(len(columns)) if weights == "ones" else random.standard_normal(len(columns))
    others = sp.csr_array((data, columns, np.arange(0, len(data) + 1, 5)), shape=(40_000, 200))
    rare = sp.csr_array(np.eye(200)[-3:] + np.eye(200)[-6:-3])
    rows = sp.vstack([others[:12], rare], format="csr")
    groups = np.arange(15) % 2, np.arange(40_000) % 7 // 6
    for options in ({}, {"groups": groups, "k": 2000}):
        found = nearest(method(rows), method(others), threshold=threshold, **options)
        assert_same(found, true_matches(rows, others, threshold=threshold, **options))


@pytest.mark.parametrize("method", ["postings"], indirect=True)
def test_every_vector_path_finds_the_same(method, vector_path):
    rows = awkward_rows(np.random.default_rng(0), 700, 300, 20, "signed", np.float32)
    assert_same(nearest(rows), true_matches(rows))


@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_a_few_rows_against_many_and_the_reverse(method, metric):
    many = awkward_rows(np.random.default_rng(0), 3000, 500, 3, "signed", np.float32)
    for pair in [(many[:3], many), (many, many[:3])]:
        assert_same(nearest(*map(method, pair), metric=metric), true_matches(*pair, metric=metric))


def test_rows_of_tens_of_thousands_of_terms(method):
    random = np.random.default_rng(0)
    rows = sp.csr_array(random.random((30, 60_000)) * (random.random((30, 60_000)) < 0.4))
    assert_same(nearest(method(rows[:2]), method(rows), k=3), true_matches(rows[:2], rows, k=3))


@pytest.mark.parametrize("threshold", [0, 0.8])
@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), dtype=np.float32),
        HashingVectorizer(analyzer="char", ngram_range=(2, 2), n_features=64),
        BM25Vectorizer(analyzer="char", ngram_range=(1, 2)),
    ],
    ids=["tfidf", "hashed", "bm25"],
)
def test_finds_matches_among_rows_of_text(method, vectorizer, threshold):
    random = np.random.default_rng(0)
    syllables = np.array([a + b for a in "bdklmnrst" for b in ("a", "en", "o ", "ir")])
    names = ["".join(random.choice(syllables[: random.integers(4, 37)], 4)) for _ in range(1200)]
    rows = vectorizer.fit_transform(names)
    assert_same(nearest(method(rows), threshold=threshold), true_matches(rows, threshold=threshold))


def test_a_call_that_is_large_enough_chooses_prefixes_and_gets_the_same(monkeypatch):
    random, choices = np.random.default_rng(0), []
    columns = (3000 ** random.random(120_000)).astype(np.int32) - 1
    rows = sp.csr_array((np.log(columns + 2), columns, np.arange(0, 120_001, 4)))
    choose = Index.choose

    def recorded(*arguments):
        choices.append(choose(*arguments))
        return choices[-1]

    monkeypatch.setattr(Index, "choose", recorded)
    found = nearest(rows, threshold=0.9)
    assert isinstance(choices[0].make_searcher(), PrefixSearcher)
    monkeypatch.setattr(Index, "choose", lambda index, pool, *_: index.by_postings(pool))
    assert_same(nearest(rows, threshold=0.9), (found.row, found.other, found.score))


@pytest.mark.parametrize("width", [2**19, 2**31 - 1])
def test_columns_may_lie_far_apart(method, width):
    random = np.random.default_rng(0)
    narrow = awkward_rows(random, 120, 128, 12, "signed", np.float64)
    wide = sp.csr_array((narrow.data, narrow.indices * (width // 128), narrow.indptr), (120, width))
    assert_same(nearest(wide[:100], wide[100:]), true_matches(narrow[:100], narrow[100:]))
    np.testing.assert_array_equal(deduplicate(wide, 0.4), true_representatives(narrow, 0.4))


def test_columns_that_share_a_slot_are_told_apart(method):
    random = np.random.default_rng(0)
    narrow = awkward_rows(random, 60, 100, 20, "reals", np.float64)
    apart = sp.csr_array((narrow.data, narrow.indices * 4096, narrow.indptr), (60, 2**19))
    filler = sp.csr_array((np.ones(2**18), np.arange(1, 2**19, 2), [0, 2**18]))
    assert_same(nearest(apart, sp.vstack([apart, filler])), true_matches(narrow, narrow))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_threshold_of_one_finds_rows_of_one_direction_and_they_score_one(method, dtype):
    random = np.random.default_rng(0)
    rows = random.random((50, 30)).astype(dtype)
    found = nearest(method(sp.csr_array(rows)), method(sp.csr_array(rows * 3)), threshold=1)
    assert found.row.tolist() == found.other.tolist() == list(range(50))
    assert (found.score == 1).all()


@pytest.mark.parametrize("threshold", [0, 1.4e-45])
@pytest.mark.parametrize("size", [1e-22, 2.7e-23])
def test_products_that_float32_barely_holds_tie_as_they_are_rounded(method, size, threshold):
    rows = sp.csr_array(np.linspace(size, 1.1 * size, 80, dtype=np.float32)[:, None])
    options = {"k": 3, "metric": "dot", "threshold": threshold}
    assert_same(nearest(method(rows), **options), true_matches(rows, **options))


def test_cosines_agree_with_scikit_learn():
    rows = awkward_rows(np.random.default_rng(0), 80, 30, 5, "signed", np.float64)
    expected = cosine_similarity(rows, rows).clip(0)
    np.testing.assert_allclose(
        nearest(rows, rows, k=80).to_sparse().toarray(), expected, atol=1e-12
    )


def test_many_copies_of_one_row_cost_no_more_than_their_matches():
    rows = sp.csr_array(np.ones((100_000, 2)))
    found = nearest(rows, k=2)
    assert found.other[:8].tolist() == [1, 2, 0, 2, 0, 1, 0, 1]
    assert len(found) == 200_000
    assert not deduplicate(rows).any()


def test_matches_that_cannot_fit_are_refused_with_advice():
    with pytest.raises(MemoryError, match=r"999,999,000,000 matches.*Raise the threshold"):
        nearest(sp.csr_array(np.ones((1_000_000, 1))), k=None, threshold=0.5)


def test_matches_past_the_limit_of_a_container_are_refused(monkeypatch, tmp_path):
    limits = [tmp_path / name for name in ("missing", "unlimited", "limited")]
    limits[1].write_bytes(b"max\n")
    limits[2].write_bytes(b"100000000\n")
    monkeypatch.setattr("fastvec._similarity.joins._CONTAINER_LIMITS", limits)
    with pytest.raises(MemoryError, match="8,997,000 matches"):
        nearest(np.ones((3000, 1)), k=None, threshold=0.5)


def test_duplicates_never_chain(method):
    angles = np.arange(300) * 0.005
    rows = sp.csr_array(np.column_stack([np.cos(angles), np.sin(angles)]))
    assert (deduplicate(method(rows), np.cos(0.0975)) == np.arange(300) // 20 * 20).all()


@pytest.mark.parametrize("groups", [None, np.arange(900) % 3])
def test_rows_that_have_joined_others_leave_the_index(method, groups, monkeypatch):
    random, sizes, keep_only = np.random.default_rng(0), [], Index.keep_only

    def recorded(index, marks):
        sizes.append(marks.sum())
        keep_only(index, marks)

    monkeypatch.setattr(Index, "keep_only", recorded)
    monkeypatch.setattr("fastvec._similarity.joins._SEARCHING_PER_INDEXING", 0)
    rows = sp.csr_array(random.integers(0, 4, (900, 6)).astype(float))
    with config_context(num_threads=2):
        found = deduplicate(method(rows), 0.9, groups=groups)
    np.testing.assert_array_equal(found, true_representatives(rows, 0.9, groups))
    assert min(sizes) < 700


def test_a_copy_of_a_duplicate_may_join_a_closer_row_that_came_between(method):
    rows = sp.csr_array([[1, 0], [1, 0.7], [1, 1], [1, 0.7]])
    assert deduplicate(method(rows), 0.8).tolist() == [0, 0, 2, 2]


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0), (3, 3)])
def test_nothing_matches_nothing(method, shape):
    empty = method(sp.csr_array(shape))
    assert len(nearest(empty)) == len(nearest(np.ones((2, shape[1])), empty, metric="dot")) == 0
    assert nearest(empty, groups=[0] * shape[0]).to_sparse().shape == (shape[0], shape[0])
    assert deduplicate(empty, groups=[0] * shape[0]).tolist() == list(range(shape[0]))


@pytest.mark.parametrize("search", [nearest, deduplicate])
def test_a_bar_counts_the_rows(search, monkeypatch, capsys):
    monkeypatch.setattr("fastvec._runtime.progress._SECONDS_BEFORE_BAR", 0)
    with config_context(progress=True):
        search(sp.eye_array(300))
    assert "300/300" in capsys.readouterr().err


def test_ctrl_c_stops_a_search(method, request):
    # A shell's background jobs start with it ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(partial(signal.signal, signal.SIGINT, previous))
    rows = method(sp.csr_array(np.random.default_rng(0).random((30_000, 40))))
    timer = threading.Timer(0.3, _thread.interrupt_main)

    def search_for_some_seconds():
        timer.start()
        deadline = time.process_time() + 10
        while time.process_time() < deadline:
            nearest(rows)

    gc.collect()  # Python drops a KeyboardInterrupt that arrives in the finalizer of old garbage.
    with pytest.raises(KeyboardInterrupt):
        search_for_some_seconds()
    assert len(nearest(rows[:5], k=1)) == 5
