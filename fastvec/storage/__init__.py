"""Saves a model to one file that holds no code, and loads it."""

import os
from typing import Any

import fastvec
from fastvec._estimator.learning import LearningVectorizer
from fastvec._estimator.planning import OVERRIDABLE
from fastvec._runtime.atomic import StrPath
from fastvec.storage.archive import (
    Arrays,
    UnreadableError,
    field,
    read_archive,
    require,
    write_archive,
)
from fastvec.storage.parameters import UnsavableError, decode, encode
from fastvec.storage.vectorizers import pack_vectorizer, unpack_vectorizer
from fastvec.storage.word_vectors import pack_vectors, unpack_vectors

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
        description["learned"] = pack_vectorizer(model, arrays)
    elif description["class"] == "WordVectors":
        description["learned"] = pack_vectors(model, arrays)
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
            unpack_vectorizer(model, field(description, "learned", dict), arrays)
        elif description["class"] == "WordVectors":
            unpack_vectors(model, field(description, "learned", dict), arrays)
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
