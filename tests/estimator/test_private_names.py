"""What is done when a private name of scikit-learn or SciPy is not as expected."""

import subprocess
import sys

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction import text as sklearn_text

import fastvec
from fastvec._matrix.scipy_private import wrap_csr

WITHOUT_VALIDATION = """
import sys
import pytest
from sklearn.feature_extraction import text

sys.modules["sklearn.utils._param_validation"] = None
del text.CountVectorizer._parameter_constraints
del text._VectorizerMixin._warn_for_unused_params, text.TfidfVectorizer._check_params
from fastvec import BM25Vectorizer, CooccurrenceVectorizer, TfidfVectorizer

for kind in BM25Vectorizer, CooccurrenceVectorizer, TfidfVectorizer:
    assert kind(stop_words=["old"]).fit(["old red fox"]).vocabulary_ == {"fox": 0, "red": 1}
for kind, name, value in (BM25Vectorizer, "b", 2), (CooccurrenceVectorizer, "direction", "up"):
    with pytest.raises(ValueError, match=f"^{name} "):
        kind(**{name: value}).fit(["red fox"])
"""


def test_models_fit_and_are_checked_without_scikit_learns_validation():
    subprocess.run([sys.executable, "-c", WITHOUT_VALIDATION], check=True)


def test_weights_are_carried_over_without_the_inner_transformer(monkeypatch):
    theirs = sklearn_text.TfidfVectorizer(norm="l1").fit(documents := ["red fox", "old fox"])
    expected = theirs.transform(documents)
    monkeypatch.setattr(sklearn_text.TfidfVectorizer, "idf_", theirs.idf_)
    del theirs._tfidf
    assert abs(fastvec.from_sklearn(theirs).transform(documents) - expected).max() < 1e-12


def test_lists_of_tokens_are_analyzed_without_the_n_gram_method():
    class Renamed(fastvec.CountVectorizer):
        _word_ngrams = property()  # Reading it is an AttributeError.

    settings = {"analyzer": "tokens", "stop_words": ["a"], "ngram_range": (1, 2)}
    assert Renamed(**settings).build_analyzer()(["A", "red", "fox"]) == ["red", "fox", "red fox"]


def test_a_matrix_that_holds_more_than_is_known_goes_through_its_constructor():
    class Counting(sp.csr_array):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            self.stored = len(self.data)

    arrays = np.array([1.0, 2.0]), np.array([0, 2], np.int32), np.array([0, 2], np.int32)
    matrix = wrap_csr(Counting, arrays, (1, 3))
    assert (matrix.stored, matrix.toarray().tolist()) == (2, [[1, 0, 2]])


def test_a_known_matrix_does_not(monkeypatch):
    model = fastvec.CountVectorizer().fit(["red fox"])
    monkeypatch.setattr(type(model.transform(["red"])), "__init__", None)
    assert model.transform(["fox"]).indices.tolist() == [0]
