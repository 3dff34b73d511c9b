"""Names for the types that the estimators' signatures share."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A document is a string or bytes, a path or file, a list of tokens, or whatever a callable takes.
Document: TypeAlias = Any
Documents: TypeAlias = Iterable[Document]

Preprocessor: TypeAlias = Callable[[Document], Document]
TokenFunction: TypeAlias = Callable[[Document], Iterable[str]]
GivenVocabulary: TypeAlias = Mapping[str, int] | Iterable[str]
Idf: TypeAlias = NDArray[np.floating[Any]]
Constraints: TypeAlias = dict[str, Any]  # What each parameter may be, in scikit-learn's notation.
