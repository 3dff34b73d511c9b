"""scikit-learn's own tests of its vectorizers, loaded from the installed package, run on ours."""

from importlib import import_module
from unittest.mock import patch

import pytest
from sklearn.feature_extraction import text as sklearn_text

import fastvec

OURS = {
    name: getattr(fastvec, name)
    for name in ["CountVectorizer", "HashingVectorizer", "TfidfVectorizer"]
}
EXPECTED_FAILURES = {
    "test_tfidf_vectorizer_setters": "The private _tfidf shows smooth_idf as it is now.",
    "test_hashingvectorizer_nan_in_docs": "A missing value is an empty document, not an error.",
}

# The suite's own calls give warnings that are not ours to mend.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

with patch.multiple(sklearn_text, **OURS):
    SUITE = vars(import_module("sklearn.feature_extraction.tests.test_text"))

for name, test in SUITE.items():
    if name in EXPECTED_FAILURES:
        test = pytest.mark.xfail(reason=EXPECTED_FAILURES[name], strict=True)(test)
    if name.startswith("test_"):
        globals()[name] = test


def test_the_suite_runs_on_our_classes():
    assert {name: SUITE[name] for name in OURS} == OURS
    assert SUITE.keys() >= EXPECTED_FAILURES.keys()
