"""The private names of scikit-learn that we lean on, in one place for when they move."""

from typing import Any

from sklearn.base import _fit_context
from sklearn.feature_extraction.text import CountVectorizer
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


def refuse_counting_hooks(vectorizer: Any, *, fitting: bool) -> None:
    """The kernels do the work of these methods, so an override would be passed over in silence."""
    kind = type(vectorizer)
    for name in ("_count_vocab", *(("_limit_features", "_sort_features") if fitting else ())):
        if getattr(kind, name, None) is not getattr(CountVectorizer, name, None):
            raise TypeError(
                f"{kind.__name__} overrides scikit-learn's private {name}, which fastvec never "
                "calls. Override fit_transform and transform instead, or edit vocabulary_."
            )
