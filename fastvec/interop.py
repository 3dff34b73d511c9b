"""Carries a model over from scikit-learn."""

from copy import copy
from typing import Any

from sklearn.base import BaseEstimator

from fastvec._estimator.learning import set_state
from fastvec._estimator.sklearn_private import fitted_weighting
from fastvec._estimator.state import FittedState, Status
from fastvec._estimator.to_sklearn import CARRIED, own_parameters, refuse_replaced_methods
from fastvec._matrix.idf import Weights, as_idf
from fastvec._terms.vocabulary import Vocabulary, in_column_order
from fastvec._tokens.patterns import as_default
from fastvec.count import CountVectorizer
from fastvec.hashing import HashingVectorizer
from fastvec.tfidf import TfidfVectorizer

_OURS = {CARRIED[c.__name__]: c for c in (CountVectorizer, HashingVectorizer, TfidfVectorizer)}


def from_sklearn(vectorizer: BaseEstimator) -> Any:
    """Return a fastvec vectorizer that gives the same matrix as one of scikit-learn's.

    It keeps scikit-learn's `token_pattern`. It has no term counts, so it cannot be continued by
    `partial_fit` or `merge`.

    Parameters
    ----------
    vectorizer : CountVectorizer, TfidfVectorizer or HashingVectorizer
        Fitted or not. It is left unchanged.

    Returns
    -------
    vectorizer
        fastvec's class of the same name.

    Examples
    --------
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from fastvec import from_sklearn
    >>> ours = from_sklearn(CountVectorizer().fit(["red fox"]))
    >>> ours.transform(["fox"]).toarray().tolist()
    [[1, 0]]
    """
    kind = type(vectorizer)
    if kind not in _OURS:
        raise TypeError(
            "from_sklearn takes scikit-learn's own CountVectorizer, TfidfVectorizer or "
            f"HashingVectorizer, with no subclass; got a {kind.__module__}.{kind.__qualname__}."
        )
    refuse_replaced_methods(vectorizer)
    parameters = own_parameters(vectorizer)
    if isinstance(pattern := parameters["token_pattern"], str):
        parameters["token_pattern"] = as_default(pattern)
    ours = _OURS[kind](**parameters)
    vocabulary = None
    if hasattr(vectorizer, "vocabulary_"):
        vocabulary = Vocabulary(in_column_order(vectorizer.vocabulary_))
    weights = _weights(fitted_weighting(vectorizer))
    if vocabulary or weights:
        set_state(ours, FittedState(Status.CARRIED, vocabulary, weights))
    return ours


def _weights(transformer: Any) -> Weights | None:
    if transformer is None:
        return None
    idf = as_idf(copy(transformer.idf_)) if hasattr(transformer, "idf_") else None
    settings = {"norm": transformer.norm, "sublinear_tf": bool(transformer.sublinear_tf)}
    return Weights(idf, {**settings, "tf": None, "idf": None})
