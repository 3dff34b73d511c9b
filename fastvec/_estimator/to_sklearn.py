"""Turns one of our vectorizers into scikit-learn's."""

from copy import copy
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.feature_extraction import text as sklearn_text

from fastvec._estimator.planning import OVERRIDABLE
from fastvec._estimator.state import FittedColumns
from fastvec._estimator.storable import Storable
from fastvec._matrix.idf import Weights
from fastvec._tokens.patterns import DefaultPattern

CARRIED = {
    name: getattr(sklearn_text, name)
    for name in ("CountVectorizer", "HashingVectorizer", "TfidfVectorizer")
}
_SCHEMES = ("tf", "idf")
READ_ONLY = (
    "_tfidf is only a view of this vectorizer's weights. Assign the vectorizer's own idf_, or use "
    "to_sklearn()."
)


class ReadOnlyTransformer(sklearn_text.TfidfTransformer):
    """What `_tfidf` gives. An assignment to it could not reach the model, so it is refused."""

    def __reduce__(self) -> tuple[object, ...]:
        """A copy is scikit-learn's own class."""
        plain = sklearn_text.TfidfTransformer()
        plain.__dict__.update(vars(self))
        return type(plain), (), plain.__getstate__()

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(READ_ONLY)


def to_sklearn(vectorizer: Storable, columns: FittedColumns | None) -> BaseEstimator:
    """scikit-learn's vectorizer with the same parameters and, if there are any, these columns."""
    kind = type(vectorizer)
    if not kind.__module__.startswith("fastvec."):
        raise TypeError(f"{kind.__name__} is a subclass, whose code scikit-learn's would lack.")
    if kind.__name__ not in CARRIED:
        raise TypeError(f"scikit-learn has nothing like {kind.__name__}.")
    refuse_replaced_methods(vectorizer)
    parameters = own_parameters(vectorizer)
    _refuse_schemes(parameters)
    if parameters["analyzer"] == "tokens":
        raise ValueError("scikit-learn cannot express analyzer='tokens'.")
    if isinstance(pattern := parameters.pop("token_pattern"), DefaultPattern):
        # scikit-learn warns of a pattern that it does not use.
        if parameters["tokenizer"] is not None:
            parameters["token_pattern"] = None
        elif parameters["analyzer"] == "word":
            parameters["token_pattern"] = str(pattern)
    else:
        parameters["token_pattern"] = pattern
    parameters = {name: value for name, value in parameters.items() if name not in _SCHEMES}
    if columns is None:
        return CARRIED[kind.__name__](**parameters)
    terms = columns.terms.strings()
    if columns.weights is None:
        theirs = CARRIED[kind.__name__](**parameters)
        theirs.vocabulary_ = {term: column for column, term in enumerate(terms)}
    else:
        theirs = _fitted_tfidf(terms, columns.weights).set_params(**parameters)
    theirs.fixed_vocabulary_ = theirs.vocabulary is not None
    return theirs


def own_parameters(vectorizer: BaseEstimator) -> dict[str, Any]:
    """The parameters, with copies of those that can be edited in place."""
    return {name: _copied(value) for name, value in vectorizer.get_params(deep=False).items()}


def _copied(value: object) -> object:
    if isinstance(value, dict):
        return dict(value)
    return copy(value) if isinstance(value, list | set) else value


def refuse_replaced_methods(vectorizer: BaseEstimator) -> None:
    if replaced := sorted(OVERRIDABLE & vars(vectorizer).keys()):
        raise TypeError(f"Cannot carry over a vectorizer whose {replaced[0]} was replaced.")


def _refuse_schemes(settings: dict[str, Any]) -> None:
    for name in _SCHEMES:
        if settings.get(name) is not None:
            raise ValueError(f"scikit-learn cannot express {name}={settings[name]!r}.")


def _fitted_tfidf(terms: list[str], weights: Weights) -> sklearn_text.TfidfVectorizer:
    """A TfidfVectorizer with these terms and weights. Only its `fit` can fix the norm."""
    _refuse_schemes(weights.settings)  # As they were at the fit.
    weights.check_width(len(terms))
    theirs = CARRIED["TfidfVectorizer"](vocabulary=terms, lowercase=False, **_switches(weights))
    theirs.fit([""])
    if weights.idf is not None:
        theirs.idf_ = weights.idf.copy()
    return theirs


def read_only_transformer(weights: Weights, smooth_idf: bool, width: int) -> ReadOnlyTransformer:
    """What scikit-learn's TfidfVectorizer would hold. It shares the idf."""
    if weights.settings["tf"] is not None:
        raise AttributeError("There is no _tfidf when tf is set: scikit-learn cannot express it.")
    view: Any = object.__new__(ReadOnlyTransformer)
    vars(view).update(_switches(weights), smooth_idf=smooth_idf, n_features_in_=width)
    if weights.idf is not None:
        vars(view)["idf_"] = weights.idf
    return view


def _switches(weights: Weights) -> dict[str, object]:
    return {
        "norm": weights.settings["norm"],
        "use_idf": weights.idf is not None,
        "sublinear_tf": weights.settings["sublinear_tf"],
    }
