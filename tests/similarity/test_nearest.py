import numpy as np
import pytest
import scipy.sparse as sp
from dense_truth import all_scores, assert_same, awkward_rows, true_matches, true_representatives

from fastvec import config_context
from fastvec.similarity import deduplicate, nearest

WEIGHTS = ["ones", "counts", "signed counts", "reals", "signed", "wide"]


def random_case(seed, weights):
    random = np.random.default_rng([seed, WEIGHTS.index(weights)])
    width, length = random.choice([3, 40, 300, 3000]), random.choice([2, 6, 40])

    def rows(dtype):
        return awkward_rows(random, random.choice([1, 9, 90, 260]), width, length, weights, dtype)

    return random, rows


@pytest.mark.parametrize("weights", WEIGHTS)
def test_matches_are_those_of_multiplying_every_pair(method, weights):
    for seed in range(12):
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
            groups = groups[0] if others is None else tuple(groups[::1])
        options = {"k": k, "threshold": threshold, "metric": metric, "groups": groups}
        expected = true_matches(rows, others, **options)
        for threads in (1, 2, 7):
            with config_context(num_threads=threads):
                found = nearest(method(rows), None if others is None else method(others), **options)
            assert_same(found, expected)
            assert found.shape == scores.shape


@pytest.mark.parametrize("weights", WEIGHTS)
def test_a_row_joins_the_closest_earlier_row_that_was_kept(method, weights):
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
def test_finds_matches_across_many_tiles(method, vector_path, weights, threshold):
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


def test_rows_of_tens_of_thousands_of_terms(method):
    random = np.random.default_rng(0)
    rows = sp.csr_array(random.random((30, 60_000)) * (random.random((30, 60_000)) < 0.4))
    assert_same(nearest(method(rows[:2]), method(rows), k=3), true_matches(rows[:2], rows, k=3))
