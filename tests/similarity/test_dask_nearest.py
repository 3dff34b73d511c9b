import numpy as np
import pytest
from dense_truth import assert_same, awkward_rows, true_matches

pytest.importorskip("dask.array")

import dask.array
import dask.bag

import fastvec.dask
from fastvec import TfidfVectorizer

ROWS = awkward_rows(np.random.default_rng(0), 110, 20, 3, "signed counts", np.float32)
LABELS = np.arange(110) % 3


@pytest.mark.parametrize(
    "options", [{}, {"k": 1, "metric": "dot"}, {"k": None, "threshold": 0.5}, {"groups": LABELS}]
)
def test_blocks_give_the_matches_of_the_whole(options):
    blocks = dask.array.from_array(ROWS.toarray(), chunks=((0, 30, *[10] * 8), (15, 5)))
    found = fastvec.dask.nearest(blocks, **options)
    assert_same(found, true_matches(ROWS, **options))
    assert found.shape == (110, 110)


def test_one_side_may_be_in_memory():
    blocks = dask.array.from_array(ROWS.toarray(), chunks=(40, -1))
    for left, right, pair in [(blocks, ROWS[:7], (110, 7)), (ROWS[:7], blocks, (7, 110))]:
        groups = tuple(LABELS[:size] for size in pair)
        expected = true_matches(ROWS[: pair[0]], ROWS[: pair[1]], groups=groups)
        assert_same(fastvec.dask.nearest(left, right, groups=groups), expected)


def test_blocks_of_unknown_height_from_transform():
    names = [f"tea {number % 7}0 pot{number % 5}" for number in range(50)]
    vectorizer = TfidfVectorizer().fit(names)
    blocks = fastvec.dask.transform(vectorizer, dask.bag.from_sequence(names, npartitions=3))
    rows, groups = vectorizer.transform(names), LABELS[:50]
    assert_same(fastvec.dask.nearest(blocks, groups=groups), true_matches(rows, groups=groups))
    assert_same(fastvec.dask.nearest(blocks, blocks), true_matches(rows, rows))
    with pytest.raises(ValueError, match="110 labels for the 50 rows"):
        fastvec.dask.nearest(blocks, groups=LABELS)


def test_text_and_other_widths_are_refused_before_any_work():
    with pytest.raises(TypeError, match=r"fastvec\.dask\.transform"):
        fastvec.dask.nearest(dask.bag.from_sequence(["tea"]))
    with pytest.raises(ValueError, match="rows has 3 columns, but others has 20"):
        fastvec.dask.nearest(dask.array.ones((2, 3)), ROWS)
