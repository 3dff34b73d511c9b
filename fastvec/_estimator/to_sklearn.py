"""Turns one of our vectorizers into scikit-learn's."""

from copy import copy
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

from fastvec._estimator.planning import OVERRIDABLE
from fastvec._estimator.sklearn_private import set_transformer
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
    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(READ_ONLY)


def to_sklearn(vectorizer: Any) -> Any:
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
    theirs = CARRIED[kind.__name__](**{k: v for k, v in parameters.items() if k not in _SCHEMES})
    if kind.__name__ != "HashingVectorizer" and vectorizer._derived().vocabulary is not None:
        vocabulary, weights = vectorizer._state()
        terms = vocabulary.terms.strings()
        theirs.vocabulary_ = {term: column for column, term in enumerate(terms)}
        theirs.fixed_vocabulary_ = theirs.vocabulary is not None
        if weights is not None:
            _give_weights(theirs, vectorizer._fitted_weights(weights, len(terms)))
    return theirs


def own_parameters(vectorizer: Any) -> dict[str, Any]:
    """The parameters, with copies of those that can be edited in place."""
    return {name: _copied(value) for name, value in vectorizer.get_params(deep=False).items()}


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return dict(value)
    return copy(value) if isinstance(value, list | set) else value


def refuse_replaced_methods(vectorizer: Any) -> None:
    if replaced := sorted(OVERRIDABLE & vars(vectorizer).keys()):
        raise TypeError(f"Cannot carry over a vectorizer whose {replaced[0]} was replaced.")


def _refuse_schemes(settings: dict[str, Any]) -> None:
    for name in _SCHEMES:
        if settings.get(name) is not None:
            raise ValueError(f"scikit-learn cannot express {name}={settings[name]!r}.")


def _give_weights(theirs: Any, weights: Weights) -> None:
    _refuse_schemes(weights.settings)  # As they were at the fit.
    transformer = _transformer(weights, theirs.smooth_idf)
    transformer.n_features_in_ = len(theirs.vocabulary_)
    if weights.idf is not None:
        transformer.idf_ = weights.idf.copy()
    set_transformer(theirs, transformer)


def read_only_transformer(weights: Weights, smooth_idf: bool, width: int) -> ReadOnlyTransformer:
    """What scikit-learn's TfidfVectorizer would hold. It shares the idf."""
    if weights.settings["tf"] is not None:
        raise AttributeError("There is no _tfidf when tf is set: scikit-learn cannot express it.")
    view: Any = object.__new__(ReadOnlyTransformer)
    view.__dict__.update(vars(_transformer(weights, smooth_idf)), n_features_in_=width)
    if weights.idf is not None:
        view.__dict__["idf_"] = weights.idf
    return view


def _transformer(weights: Weights, smooth_idf: bool) -> sklearn_text.TfidfTransformer:
    return sklearn_text.TfidfTransformer(
        norm=weights.settings["norm"],
        use_idf=weights.idf is not None,
        smooth_idf=smooth_idf,
        sublinear_tf=weights.settings["sublinear_tf"],
    )
