"""The private names of scikit-learn that we lean on, in one place for when they move."""

from typing import Any

from sklearn.base import _fit_context
from sklearn.feature_extraction.text import _VectorizerMixin as VectorizerMixin
from sklearn.utils._param_validation import Interval, StrOptions

__all__ = ["Interval", "StrOptions", "VectorizerMixin", "fit_context"]

fit_context = _fit_context(prefer_skip_nested_validation=True)


def fitted_transformer(vectorizer: Any) -> Any:
    """The TfidfTransformer inside scikit-learn's TfidfVectorizer, or None if it has not learned."""
    transformer = getattr(vectorizer, "_tfidf", None)
    learned = hasattr(transformer, "idf_") or hasattr(transformer, "n_features_in_")
    return transformer if learned else None


def set_transformer(vectorizer: Any, transformer: Any) -> None:
    vectorizer._tfidf = transformer
