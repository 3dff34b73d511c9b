"""The `tf` and `idf` schemes, and `idf_`."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from support import assert_identical, assert_matches, prose, twin

from fastvec import TfidfVectorizer

IDF = {
    "ln": lambda n, df, cf: np.log(n / df),
    "log2": lambda n, df, cf: np.log2(n / df),
    "log10": lambda n, df, cf: np.log10(n / df),
    "collection": lambda n, df, cf: 1 / cf,
    None: lambda n, df, cf: np.log((n + 1) / (df + 1)) + 1,
}


@pytest.mark.parametrize("norm", [None, "l1", "l2"])
@pytest.mark.parametrize("idf", IDF)
@pytest.mark.parametrize("tf", [None, "frequency"])
def test_weights_follow_the_formulas(tf, idf, norm):
    documents = [f"always {text}" for text in prose(40)]
    model = TfidfVectorizer(
        tf=tf, idf=idf, norm=norm, min_df=2, stop_words=["the"], ngram_range=(1, 2)
    )
    matrix = model.fit_transform(documents)
    terms = [Counter(model.build_analyzer()(document)) for document in documents]
    counts = np.array([[row[term] for term in model.get_feature_names_out()] for row in terms])
    expected = counts * IDF[idf](len(documents), (counts > 0).sum(axis=0), counts.sum(axis=0))
    if tf:  # The length counts pruned terms, but not stop words.
        expected /= [[row.total()] for row in terms]
    if norm:
        sizes = np.linalg.norm(expected, int(norm[1]), axis=1, keepdims=True)
        expected /= np.where(sizes, sizes, 1)
    assert_allclose(matrix.toarray(), expected, rtol=1e-12)
    assert matrix.nnz == np.count_nonzero(expected)
    assert_identical(model.transform(documents), matrix)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("idf", ["ln", "log2", "log10", "collection"])
def test_a_term_never_seen_weighs_nothing(idf):
    model = TfidfVectorizer(idf=idf, vocabulary=["seen", "unseen"]).fit(["seen", "other"])
    matrix = model.transform(["unseen", "seen unseen", ""])
    assert (matrix.toarray().tolist(), matrix.nnz) == ([[0, 0], [1, 0], [0, 0]], 1)


@pytest.mark.parametrize(
    "parameters",
    [
        {"tf": "frequency", "binary": True},
        {"tf": "frequency", "sublinear_tf": True},
        {"idf": "ln", "use_idf": False},
        {"idf": "ln", "smooth_idf": False},
    ],
    ids=repr,
)
def test_a_scheme_beside_a_switch_that_it_overrides_is_an_error(parameters):
    with pytest.raises(ValueError, match="{}=.* overrides {}".format(*parameters)):
        TfidfVectorizer(**parameters).fit(["aa"])


@pytest.mark.parametrize("name", ["tf", "idf"])
def test_an_unknown_scheme_is_an_error(name):
    with pytest.raises(ValueError, match=f"The '{name}' parameter"):
        TfidfVectorizer(**{name: "log"}).fit(["aa"])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_edits_to_idf_are_honoured(dtype):
    model = TfidfVectorizer(norm=None, dtype=dtype).fit(["aa bb"])
    assert model.transform(["aa bb"]).data.tolist() == [1, 1]
    model.idf_[0] = 3
    assert model.transform(["aa bb"]).data.tolist() == [3, 1]
    model.idf_ *= 2
    assert model.transform(["aa bb"]).data.tolist() == [6, 2]
    for values in [[4, 5], np.array([4, 0, 5])[::2], np.array([4, 5], ">f8"), np.float16([4, 5])]:
        model.idf_ = values
        row = model.transform(["aa bb"])
        assert (row.dtype, row.data.tolist()) == (dtype, [4, 5])


@pytest.mark.parametrize("order", [1, -1])
def test_a_model_can_be_put_together_from_its_attributes(order):
    fitted = twin(TfidfVectorizer(sublinear_tf=True)).fit(prose(20))
    model = TfidfVectorizer(sublinear_tf=True)
    for name in ["vocabulary_", "idf_"][::order]:
        with pytest.raises(NotFittedError):
            model.transform(["aa"])
        setattr(model, name, getattr(fitted, name))
    assert_matches(model.transform(prose(30)), fitted.transform(prose(30)))


def test_idf_and_the_vocabulary_must_have_the_same_length():
    model = TfidfVectorizer(norm=None).fit(["aa bb"])
    model.vocabulary_["cc"] = 2
    with pytest.raises(ValueError, match="idf length = 2 must be equal to vocabulary size = 3"):
        model.transform(["aa"])
    model.idf_ = np.append(model.idf_, 7)
    assert model.transform(["cc"]).toarray().tolist() == [[0, 0, 7]]
    with pytest.raises(ValueError, match="one weight for each term"):
        model.idf_ = [[1, 2, 3]]


def test_there_is_no_idf_without_use_idf():
    model = TfidfVectorizer(use_idf=False).fit(["aa"])
    assert not hasattr(model, "idf_")
    with pytest.raises(ValueError, match="cannot be set"):
        model.idf_ = [1.0]
