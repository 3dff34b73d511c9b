"""Runs the Python steps on one document, and says which document it was if it is no good."""

import codecs
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any, Literal, NamedTuple

from sklearn.feature_extraction.text import CountVectorizer

from fastvec._documents.containers import is_missing

Step = Callable[[Any], Any]
Takes = Literal["text", "tokens", "anything"]


class Reading(NamedTuple):
    """How a document is fetched and decoded."""

    input: str
    encoding: str
    decode_error: str
    override: Step | None  # The user's own `decode`.

    @property
    def passes_strings(self) -> bool:
        return self.input == "content" and self.override is None


class DocumentTypeError(TypeError, AttributeError):
    """Also an AttributeError, because that is what scikit-learn raises for such a document."""


def is_strict_utf8(encoding: str, decode_error: str) -> bool:
    try:
        return decode_error == "strict" and codecs.lookup(encoding).name == "utf-8"
    except LookupError:  # It matters only if a document comes as bytes, and is raised then.
        return False


def preparer(
    reading: Reading | None,
    steps: list[Step],
    *,
    takes: Takes = "anything",
    gives_text: bool = False,
) -> Callable[[Any, int], Any]:
    """A function from a document and its position to its text, or else to a list of its tokens."""
    decode = _decoder(reading) if reading else None
    always_decode = reading is not None and not reading.passes_strings
    usual, wanted = list if takes == "tokens" else str, str if gives_text else list

    def prepare(document: Any, position: int) -> Any:
        if type(document) is not usual or always_decode:
            if is_missing(document):
                return wanted()
            if decode is not None:
                document = decode(document, position)
            _check_type(document, takes, position)
        try:
            for step in steps:
                document = step(document)
            return document if type(document) is wanted else _convert(document, gives_text)
        except Exception as error:
            error.add_note(f"This happened in document {position}.")
            raise

    return prepare


def _check_type(document: Any, takes: Takes, position: int) -> None:
    if takes == "text" and not isinstance(document, str):
        raise DocumentTypeError(
            f"Document {position} is {document!r:.60}, of type {type(document).__name__}; "
            f"expected str or bytes.{_advice(document)}"
        )
    if takes == "tokens" and (
        isinstance(document, str | Mapping) or not isinstance(document, Iterable)
    ):
        raise TypeError(
            f"Document {position} is of type {type(document).__name__}, but with "
            "analyzer='tokens' a document is a list of strings."
        )


def _advice(document: Any) -> str:
    if isinstance(document, list):
        return " For lists of tokens, pass analyzer='tokens'."
    if isinstance(document, os.PathLike):
        return " To read files, pass input='filename'."
    return " To read open files, pass input='file'." if hasattr(document, "read") else ""


def _convert(result: Any, to_text: bool) -> Any:
    if not to_text:
        return list(result)
    if not isinstance(result, str):
        raise TypeError(f"Preprocessing must give a string, but gave {result!r:.60}.")
    return result


def _decoder(reading: Reading) -> Callable[[Any, int], Any]:
    input, encoding, decode_error, override = reading
    if override is not None:
        return lambda document, _: override(document)
    # A vectorizer of its own, so that the plan does not keep the user's alive.
    plain = CountVectorizer(input=input, encoding=encoding, decode_error=decode_error)

    def decode(document: Any, position: int) -> Any:
        if input == "filename" and isinstance(document, Number):  # `open` takes it as a handle.
            raise DocumentTypeError(f"Document {position} is a number; expected a file's name.")
        if input == "file" and not hasattr(document, "read"):
            raise DocumentTypeError(
                f"input='file' expects open files, but in document {position} the "
                f"{type(document).__name__!r} object has no attribute 'read'."
            )
        try:
            return plain.decode(document)
        except UnicodeDecodeError as error:
            name = document if input == "filename" else getattr(document, "name", None)
            error.reason += f", in document {position}" + (f" ({name})" if name else "")
            raise

    return decode
