"""Saves a model to one file that holds no code, and loads it."""

import os
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from fastvec._estimator.packing import Arrays, UnreadableError, take
from fastvec._estimator.storable import Storable
from fastvec._runtime.atomic import StrPath
from fastvec.storage.archive import Archive, read_archive, write_archive
from fastvec.storage.models import construct, describe, split_off

_ATTACHED = "attached/"


class SavedModel(NamedTuple):
    model: Any
    attachments: dict[str, bytes]
    version: int  # Of the file's format.


def save(model: Storable, path: StrPath) -> None:
    """Write a model to one file, whole or not at all. The same model gives the same bytes.

    Parameters
    ----------
    model : estimator
        Any of fastvec's vectorizers, `WordVectors`, a `SearchIndex`, a `Tokenizer` or a `Cleaner`,
        fitted or not. Attributes that you added to it are not saved.
    path : str or path-like
        The file to write. One that exists is replaced.

    Raises
    ------
    TypeError
        For what only pickle can hold: a subclass, a Pipeline, or a function among the parameters.

    Examples
    --------
    >>> import fastvec
    >>> model = fastvec.TfidfVectorizer().fit(["the red fox", "the old dog"])
    >>> fastvec.save(model, "news.fastvec")
    """
    write_model(model, path)


def load(path: StrPath) -> Any:
    """Read the model that `save` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or path-like
        A file from this release of fastvec or an earlier one.

    Returns
    -------
    estimator
        A model of the class that was saved, which gives the results that it gave.

    Raises
    ------
    ValueError
        If the file is not a saved model, or is truncated, altered or of a newer format, or if the
        installed PyStemmer gives other stems than the model was made with.

    Examples
    --------
    >>> import fastvec
    >>> fastvec.save(fastvec.CountVectorizer().fit(["red fox"]), "words.fastvec")
    >>> fastvec.load("words.fastvec").vocabulary_
    {'fox': 0, 'red': 1}
    """
    return read_model(path).model


def write_model(
    model: Storable, path: StrPath, attachments: Mapping[str, bytes] = MappingProxyType({})
) -> None:
    """`save`, with named bytes beside the model, which `load` passes over."""
    if isinstance(model, str | os.PathLike):
        raise TypeError("The model comes first, and then the path: save(model, path).")
    arrays: Arrays = {}
    description = describe(model, arrays)
    for name, content in attachments.items():
        arrays[_ATTACHED + name] = np.frombuffer(content, np.uint8)
    write_archive(path, Archive(description, arrays))


def read_model(path: StrPath) -> SavedModel:
    """`load`, with the attachments and the version of the file."""
    name = os.fspath(path)
    try:
        description, arrays, version = read_archive(path)
        attached = split_off(arrays, _ATTACHED)
        attachments = {key: take(attached, key, "u", None).tobytes() for key in list(attached)}
        return SavedModel(construct(description, arrays, version), attachments, version)
    except UnreadableError as error:
        raise ValueError(f"Cannot load {name!r}: {error}") from None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(f"Cannot load {name!r}: it is damaged ({error!s:.300}).") from error
