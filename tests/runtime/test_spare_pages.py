"""Freed huge pages are used again as they were left, so no kernel may count on zeros."""

import numpy as np
import pytest
from support import assert_identical, prose

from fastvec import CooccurrenceVectorizer, HashingVectorizer, TfidfVectorizer, config_context
from fastvec._matrix.positions import empty_in_huge_pages
from fastvec._runtime.threads import ThreadPool

MEGABYTE = 1 << 20


def leave_spare_pages(byte):
    for array in [empty_in_huge_pages(size * MEGABYTE, np.uint8) for size in [2] * 8 + [4] * 4]:
        array[:] = byte


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "model",
    [
        TfidfVectorizer(),
        TfidfVectorizer(ngram_range=(1, 2)),
        TfidfVectorizer(analyzer="char", ngram_range=(4, 4)),
        HashingVectorizer(),
        CooccurrenceVectorizer(),
    ],
    ids=repr,
)
def test_no_result_depends_on_what_the_pages_held(model, threads):
    documents = prose(12_000, terms=100_000)
    documents.append(" ".join(documents))
    with config_context(num_threads=threads):
        leave_spare_pages(0)
        expected = model.fit_transform(documents)
        leave_spare_pages(0xA5)
        assert_identical(model.fit_transform(documents), expected)


def test_no_page_is_lent_twice_at_once():
    def borrow(mark):
        arrays = [empty_in_huge_pages(size * MEGABYTE, np.uint8) for size in (2, 4, 2)]
        for i, array in enumerate(arrays):
            array[::4096] = mark + i
        return all((array[::4096] == mark + i).all() for i, array in enumerate(arrays))

    with config_context(num_threads=4), ThreadPool() as pool:
        assert all(pool.map(borrow, range(0, 250, 3)))
