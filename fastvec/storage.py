"""Saves a model to one file that holds no code, and loads it."""

import os
from typing import Any

import numpy as np

import fastvec
from fastvec._engine.archive import (
    Arrays,
    UnreadableError,
    field,
    read_archive,
    require,
    take,
    write_archive,
)
from fastvec._engine.atomic import StrPath
from fastvec._engine.packing import pack_terms, unpack_terms
from fastvec._engine.parameters import UnsavableError, decode, encode
from fastvec._engine.planning import OVERRIDABLE
from fastvec._kernels.table import TermTable
from fastvec._learned import pack_learned, unpack_learned
from fastvec._learning import LearningVectorizer

_CLASSES = (
    "BM25Vectorizer",
    "CooccurrenceVectorizer",
    "CountVectorizer",
    "HashingVectorizer",
    "TfidfVectorizer",
    "Tokenizer",
    "WordVectors",
)
_USE_PICKLE = "A saved model holds no code; use pickle for this one."


def save(model: Any, path: StrPath) -> None:
    """Write a model to one file, whole or not at all. The same model gives the same bytes.

    Parameters
    ----------
    model : estimator
        Any of fastvec's vectorizers, `WordVectors` or a `Tokenizer`, fitted or not.
    path : str or path-like

    Raises
    ------
    TypeError
        For what only pickle can hold: a subclass, a Pipeline, or a function among the parameters.
    """
    arrays: Arrays = {}
    description = _describe(model)
    if isinstance(model, LearningVectorizer):
        description["learned"] = pack_learned(model, arrays)
    elif description["class"] == "WordVectors":
        description["learned"] = _pack_vectors(model, arrays)
    write_archive(path, description, arrays)


def load(path: StrPath) -> Any:
    """Return the model that `save` wrote. Nothing in the file is run.

    Raises
    ------
    ValueError
        If the file is not a saved model, or is truncated, altered or of a newer format.
    """
    name = os.fspath(path)
    try:
        description, arrays = read_archive(path)
        model = _construct(description)
        if isinstance(model, LearningVectorizer):
            unpack_learned(model, field(description, "learned", dict), arrays)
        elif description["class"] == "WordVectors":
            _unpack_vectors(model, field(description, "learned", dict), arrays)
        require(not arrays, "it has arrays that belong to nothing")
    except UnreadableError as error:
        raise ValueError(f"Cannot load {name!r}: {error}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"Cannot load {name!r}: it is damaged ({error!s:.300}).") from error
    return model


def _is_ours(model: Any, names: tuple[str, ...] = _CLASSES) -> bool:
    name = type(model).__name__
    return name in names and type(model) is getattr(fastvec, name)


def _describe(model: Any) -> dict[str, Any]:
    name = type(model).__name__
    if not _is_ours(model):
        if type(model).__module__ == "sklearn.feature_extraction.text" and name in _CLASSES:
            raise TypeError(f"Cannot save scikit-learn's {name}. Pass from_sklearn(model).")
        if isinstance(model, str | os.PathLike):
            raise TypeError("The model comes first, and then the path: save(model, path).")
        raise TypeError(f"Cannot save {_named(model)}, which is not fastvec's own. {_USE_PICKLE}")
    if replaced := sorted(OVERRIDABLE & vars(model).keys()):
        raise TypeError(f"Cannot save a {name} whose {replaced[0]} was replaced. {_USE_PICKLE}")
    parameters = {}
    for key, value in model.get_params(deep=False).items():
        try:
            nested = _is_ours(value, ("Tokenizer",))
            parameters[key] = {"estimator": _describe(value)} if nested else encode(value)
        except UnsavableError as error:
            raise TypeError(
                f"Cannot save a {name} whose {key} holds {_named(error.args[0])}. {_USE_PICKLE}"
            ) from None
    _check_parameters(model)
    return {"class": name, "parameters": parameters}


def _construct(description: Any) -> Any:
    name = field(description, "class", str)
    require(name in _CLASSES, f"{name!r:.40} is not a kind of model")
    parameters = {
        key: _construct_tokenizer(value["estimator"])
        if type(value) is dict and "estimator" in value
        else decode(value)
        for key, value in field(description, "parameters", dict).items()
    }
    model = getattr(fastvec, name)(**parameters)
    require(model.get_params(deep=False).keys() == parameters.keys(), "a parameter is missing")
    _check_parameters(model)
    return model


def _construct_tokenizer(description: Any) -> Any:
    require(field(description, "class", str) == "Tokenizer", "a parameter is not a Tokenizer")
    return _construct(description)


def _check_parameters(model: Any) -> None:
    """As `fit` does, except for stop words in a set or tuple, which work where no fit is needed."""
    parameters = model.get_params(deep=False)
    if isinstance(parameters["stop_words"], set | frozenset | tuple):
        parameters["stop_words"] = None
    type(model)(**parameters)._validate_params()


def _named(value: Any) -> str:
    if hasattr(value, "__qualname__"):
        return f"the callable {value.__qualname__}"
    return f"an instance of {type(value).__module__}.{type(value).__qualname__}"


def _pack_vectors(model: Any, arrays: Arrays) -> dict[str, Any]:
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


def _unpack_vectors(model: Any, learned: Any, arrays: Arrays) -> None:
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
