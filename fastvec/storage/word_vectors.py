"""What `WordVectors` has learned, as a saved file's description and arrays."""

from typing import Any

import numpy as np

from fastvec._estimator.packing import Arrays, field, pack_terms, require, take, unpack_terms
from fastvec._terms.table import TermTable


def lend_hooks(kind: Any) -> Any:
    """Lets a class that is not yet a `Storable` be saved."""
    kind._nested, kind._settle = (), lambda self: None
    kind._version_1_parameters = getattr(kind, "_version_1_parameters", {})
    if kind.__name__ == "WordVectors":
        kind._pack, kind._unpack = pack_vectors, unpack_vectors
    else:
        kind._pack, kind._unpack = lambda *_: {}, lambda *_: None
    return kind


def pack_vectors(model: Any, arrays: Arrays) -> dict[str, Any]:
    fitted = model.__sklearn_is_fitted__()
    if fitted:
        pack_terms(TermTable(model.words_), arrays, "words")
        arrays["vectors"] = np.asarray(model.vectors_, np.float32)
        for name in ("frequencies", "singular_values", "explained_variance_ratio"):
            arrays[name] = np.asarray(getattr(model, f"{name}_"), np.float64)
        if not len(model.words_) == len(model.vectors_) == len(model.frequencies_):
            raise ValueError("words_, vectors_ and frequencies_ must have the same length.")
    output = getattr(model, "_sklearn_output_config", {}).get("transform")
    return {"fitted": fitted, "output": output}


def unpack_vectors(model: Any, learned: Any, arrays: Arrays) -> None:
    model.set_output(transform=field(learned, "output", str, None))
    if not field(learned, "fitted", bool):
        return
    terms = unpack_terms(arrays, "words")
    terms.index()
    words = terms.strings()
    model.words_ = np.fromiter(words, object, len(words))
    model.vectors_ = take(arrays, "vectors", "f", len(words), None)
    require(model.vectors_.size and model.vectors_.itemsize == 4, "the vectors are not float32")
    model.frequencies_ = take(arrays, "frequencies", "f", len(words))
    model.singular_values_ = take(arrays, "singular_values", "f", None)
    model.explained_variance_ratio_ = take(arrays, "explained_variance_ratio", "f", None)
