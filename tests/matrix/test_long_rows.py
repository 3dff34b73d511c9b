"""The segments of a long document make one row, which counts once in document frequency."""

import numpy as np
import pytest
from support import assert_identical, prose

from fastvec import BM25Vectorizer, HashingVectorizer, TfidfVectorizer, config_context
from fastvec._estimator.text import analysis_of
from fastvec._tokens import chunks

LONG = " ".join(prose(1500, terms=6000))
DOCUMENTS = ["the cat", LONG, LONG[::-1], "", "the dog"]


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(min_df=2),
        TfidfVectorizer(ngram_range=(1, 2), vocabulary=["the", "the and", "cat"], tf="frequency"),
        BM25Vectorizer(analyzer="char", ngram_range=(2, 3)),
        HashingVectorizer(ngram_range=(1, 3), n_features=5000),
    ],
    ids=lambda vectorizer: type(vectorizer).__name__,
)
def test_segments_give_the_row_of_the_whole(vectorizer, monkeypatch):
    expected = vectorizer.fit_transform(DOCUMENTS)
    idf = getattr(vectorizer, "idf_", None)
    monkeypatch.setattr(chunks, "LARGEST_CHUNK", chunks.SMALLEST_CHUNK)
    assert sum(c.is_segment for c in analysis_of(vectorizer).chunks(DOCUMENTS, segments=True)) > 8
    with config_context(num_threads=3):
        assert_identical(vectorizer.fit_transform(DOCUMENTS), expected)
        assert_identical(vectorizer.fit(DOCUMENTS).transform(DOCUMENTS), expected)
    np.testing.assert_array_equal(getattr(vectorizer, "idf_", None), idf)
