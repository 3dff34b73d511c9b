import bm25s
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from support import assert_identical, prose

from fastvec import BM25Vectorizer, CountVectorizer


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (0.9, 0.4), (0, 0), (3, 1)])
def test_scores_are_those_of_bm25s(k1, b, dtype):
    def cut(texts):
        return bm25s.tokenize(texts, stopwords=None, return_ids=False, show_progress=False)

    documents = prose(200)
    queries = ["the cat", "café café dog unseen", "ΟΔΟΣ", max(documents, key=len)]
    index = bm25s.BM25(k1=k1, b=b, method="lucene")
    index.index(cut(documents), show_progress=False)
    model = BM25Vectorizer(k1, b, dtype=dtype)
    weights = model.fit_transform(documents)
    scores = model.transform_queries(queries) @ weights.T
    assert scores.dtype == dtype
    assert_allclose(scores.toarray(), list(map(index.get_scores, cut(queries))), rtol=1e-5)
    assert_identical(model.transform(documents), weights)


def test_lengths_count_unknown_terms_but_not_stop_words_and_the_mean_is_from_fit():
    model = BM25Vectorizer(stop_words=["the"], min_df=2).fit(["aa the rare", "aa bb cc dd", ""])
    assert model.mean_length_ == 2
    expected = np.log(1 + 1.5 / 2.5) * 2 / (2 + 1.5 * (0.25 + 0.75 * 3 / 2))
    assert_allclose(model.transform(["aa the aa new"]).toarray(), [[expected]], rtol=1e-12)


def test_queries_are_counts():
    queries = BM25Vectorizer().fit(prose(20)).transform_queries(prose(400))
    assert_identical(queries, CountVectorizer(dtype=float).fit(prose(20)).transform(prose(400)))


def test_a_corpus_with_no_terms_gives_finite_weights():
    model = BM25Vectorizer(vocabulary=["aa"]).fit(["", ""])
    assert_allclose(model.transform(["aa"]).data, [np.log(6) / 2.5])


def test_k1_and_b_can_be_tuned_without_another_fit():
    model = BM25Vectorizer().fit(prose(20))
    model.transform(prose(20))
    model.set_params(k1=0.5, b=0.1)
    assert_identical(model.transform(prose(20)), BM25Vectorizer(0.5, 0.1).fit_transform(prose(20)))


@pytest.mark.parametrize(
    "parameters", [{"k1": -1}, {"k1": np.nan}, {"b": 1.5}, {"dtype": np.int64}], ids=repr
)
def test_bad_parameters_are_refused_before_and_after_fit(parameters):
    (name,) = parameters
    with pytest.raises(ValueError, match=name):
        BM25Vectorizer(**parameters).fit(["aa"])
    with pytest.raises(ValueError, match=name):
        BM25Vectorizer().fit(["aa"]).set_params(**parameters).transform(["aa"])


def test_a_fixed_vocabulary_still_needs_a_fit():
    with pytest.raises(NotFittedError):
        BM25Vectorizer(vocabulary=["aa"]).transform(["aa"])
