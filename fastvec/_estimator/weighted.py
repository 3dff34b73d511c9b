"""The base of TF-IDF and BM25, which learn a weight for each column."""

from dataclasses import replace

from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError

from fastvec._estimator.learning import LearningVectorizer
from fastvec._estimator.state import FittedState, Status
from fastvec._estimator.types import Idf
from fastvec._matrix.idf import Weights, as_idf


class WeightedVectorizer(LearningVectorizer):
    """Gives a vectorizer an `idf_` that can be read and assigned."""

    fit = LearningVectorizer.fit  # As in scikit-learn, it does not go through `fit_transform`.

    @property
    def idf_(self) -> Idf:
        """The inverse document frequency of each column's term."""
        if (idf := self._fitted_weights(self._vocabulary_and_weights()[1]).idf) is None:
            raise AttributeError("There is no idf_ when use_idf=False.")
        return idf

    @idf_.setter
    def idf_(self, values: ArrayLike) -> None:
        idf, (vocabulary, weights) = as_idf(values), self._vocabulary_and_weights()
        weights = replace(self._weights_to_assign_to(weights), idf=idf)
        if self.vocabulary is not None:
            vocabulary = self._fitted_columns().vocabulary
            weights.check_width(vocabulary.size)
        self._fitted_state = FittedState(Status.REWEIGHTED, vocabulary, weights)

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted_state.is_fitted(weighted=True)

    def _weights_to_assign_to(self, fitted: Weights | None) -> Weights:
        """The settings that go with an assigned `idf_`."""
        return self._fitted_weights(fitted)

    def _fitted_weights(self, weights: Weights | None) -> Weights:
        if weights is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet.")
        return weights
