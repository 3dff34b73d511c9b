"""`keywords` against SciPy's G-test."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import chi2_contingency
from support import prose

from fastvec import CountVectorizer, HashingVectorizer, TfidfVectorizer, keywords

TERMS = ["d", "a", "c", "b"]
NAMED = CountVectorizer(vocabulary=TERMS)
COUNTS = np.array([[3, 0, 1, 0], [0, 2, 1, 0], [1, 0, 0, 5]])


@pytest.mark.parametrize("form", [np.asarray, sp.csr_matrix, lambda a: sp.csc_array(a * 1.0)])
@given(
    counts=arrays(np.int8, (5, 4), elements=st.sampled_from([0, 0, 1, 2, 7, 127])),
    groups=st.lists(st.sampled_from(["x", 1, ("y", 2)]), min_size=3, max_size=3),
)
def test_scores_are_the_g_test_of_a_group_against_the_rest(form, counts, groups):
    groups = [*groups, "x", 1]
    found = keywords(form(counts), NAMED, groups, n=None)
    assert list(found) == list(dict.fromkeys(groups))
    for label, listed in found.items():
        inside = np.array([group == label for group in groups])
        ours, rest = counts[inside].sum(axis=0, dtype=int), counts[~inside].sum(axis=0, dtype=int)
        expected = {
            term: chi2_contingency(
                [[a, ours.sum() - a], [b, rest.sum() - b]], False, "log-likelihood"
            ).statistic
            for term, a, b in zip(TERMS, ours, rest, strict=True)
            if a * rest.sum() > b * ours.sum()
        }
        assert dict(listed) == pytest.approx(expected, abs=1e-9)
        assert listed == sorted(listed, key=lambda k: (-k.score, TERMS.index(k.term)))
        assert keywords(form(counts), NAMED, groups, n=1)[label] == listed[:1]


def test_batches_give_what_their_stack_gives():
    documents, counter = prose(300), CountVectorizer()
    counts, groups = counter.fit_transform(documents), np.arange(300) % 7
    batches = (counts[start : start + 70] for start in range(0, 300, 70))
    expected = keywords(counts, counter, groups)
    assert keywords(batches, counter, groups) == expected
    assert keywords(counter.transform_batches(documents), counter, groups) == expected


@pytest.mark.parametrize(
    "container", [np.array, iter, pd.Categorical, lambda labels: pd.Series(labels, [7, 0, 3])]
)
def test_labels_come_in_any_sequence_and_leave_as_plain_values(container):
    found = keywords(COUNTS, NAMED, container([5, 2, 5]))
    assert found == keywords(COUNTS, NAMED, [5, 2, 5])
    assert [type(label) for label in found] == [int, int]


@pytest.mark.parametrize(
    ("groups", "error", "message"),
    [
        (["x"] * 3, ValueError, r"needs two or more; got \['x'\]"),
        (["x", "y"], ValueError, "2 labels, but the matrix has 3 rows"),
        (["x", "y"] * 2, ValueError, "4 labels, but the matrix has 3 rows"),
        (["x", None, "y"], ValueError, "Row 1 has no label"),
        (np.array([1, 2, np.nan]), ValueError, "Row 2 has no label"),
        (pd.array(["x", "y", None]), ValueError, "Row 2 has no label"),
        ("xyz", TypeError, "one label for each row"),
        (None, TypeError, "one label for each row"),
        (pd.DataFrame(COUNTS[:, :3]), TypeError, "one label for each row"),
    ],
)
def test_bad_groups_are_refused(groups, error, message):
    with pytest.raises(error, match=message):
        keywords(COUNTS, NAMED, groups)


@pytest.mark.parametrize(
    ("vectorizer", "error", "message"),
    [
        (TfidfVectorizer(), ValueError, "needs counts"),
        (HashingVectorizer(norm=None, alternate_sign=False), TypeError, "keeps no terms"),
    ],
)
def test_other_matrices_are_refused(vectorizer, error, message):
    with pytest.raises(error, match=message):
        keywords(vectorizer.fit_transform(["aa bb", "bb cc"]), vectorizer, [0, 1])
