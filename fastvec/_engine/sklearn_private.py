"""The private names of scikit-learn that we lean on, in one place for when they move."""

from sklearn.base import _fit_context
from sklearn.feature_extraction.text import _VectorizerMixin as VectorizerMixin
from sklearn.utils._param_validation import Interval, StrOptions

__all__ = ["Interval", "StrOptions", "VectorizerMixin", "fit_context"]

fit_context = _fit_context(prefer_skip_nested_validation=True)
