"""What TF-IDF and BM25 share: a weight for each column."""

from dataclasses import replace
from typing import Any, Self

from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from fastvec._estimator.learning import Model
from fastvec._matrix.idf import Weights, as_idf
from fastvec.count import CountVectorizer


class WeightedVectorizer(CountVectorizer):
    def fit(self, raw_documents: Any, y: Any = None) -> Self:
        """Learn terms and weights, reading the documents once. Memory follows the vocabulary."""
        return self._fit(raw_documents)

    @property
    def idf_(self) -> NDArray[Any]:
        """The inverse document frequency of each column's term."""
        if (idf := self._fitted_weights(self._derived().weights).idf) is None:
            raise AttributeError("There is no idf_ when use_idf=False.")
        return idf

    @idf_.setter
    def idf_(self, values: Any) -> None:
        idf, model = as_idf(values), self._derived()
        weights = replace(self._weights_to_assign_to(model.weights), idf=idf)
        if self.vocabulary is not None:
            _check_length(idf, len(self._state()[0].terms))
        self._model = Model(self._model.vocabulary, weights, None, "its idf_ was assigned")

    def __sklearn_is_fitted__(self) -> bool:
        return self._model.weights is not None or self._model.running is not None

    def _weights_to_assign_to(self, fitted: Weights | None) -> Weights:
        """The settings that go with an assigned `idf_`."""
        return self._fitted_weights(fitted)

    def _fitted_weights(self, weights: Weights | None, width: int | None = None) -> Weights:
        if weights is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        if weights.idf is not None and width is not None:
            _check_length(weights.idf, width)
        return weights


def _check_length(idf: NDArray[Any], width: int) -> None:
    if len(idf) != width:
        raise ValueError(f"idf length = {len(idf)} must be equal to vocabulary size = {width}")
