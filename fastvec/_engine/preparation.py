"""Runs the Python steps on one document, and says which document it was if it is no good."""

import codecs
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from sklearn.feature_extraction.text import CountVectorizer

from fastvec._engine.documents import is_missing

Step = Callable[[Any], Any]
Reading = tuple[str, str, str, Step | None]  # input, encoding, decode_error, the user's `decode`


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
    empty: str | tuple[()],
    takes: Literal["text", "tokens", "anything"] = "anything",
) -> Callable[[Any, int], Any]:
    """A function from a document and its position to text, or to tokens if `empty` is a tuple."""
    decode = _decoder(*reading) if reading else None
    always_decode = reading is not None and (reading[0] != "content" or reading[3] is not None)
    gives_text = isinstance(empty, str)
    usual = list if takes == "tokens" else str

    def prepare(document: Any, position: int) -> Any:
        if type(document) is not usual or always_decode:
            if is_missing(document):
                return empty
            if decode is not None:
                document = decode(document, position)
            _check_type(document, position, takes)
        for step in steps:
            document = step(document)
        if gives_text and not isinstance(document, str):
            raise TypeError(
                f"Preprocessing gave a {type(document).__name__} for document {position}; "
                "expected a string."
            )
        return document

    return prepare


def _decoder(
    input: str, encoding: str, decode_error: str, override: Step | None
) -> Callable[[Any, int], Any]:
    if override is not None:
        return lambda document, _: override(document)
    # A vectorizer of its own, so that the plan does not keep the user's alive.
    plain = CountVectorizer(input=input, encoding=encoding, decode_error=decode_error)

    def decode(document: Any, position: int) -> Any:
        if input == "filename" and isinstance(document, int):  # `open` would take it as a handle.
            raise DocumentTypeError(f"Document {position} is a number; expected a file's name.")
        if input == "file" and not hasattr(document, "read"):
            raise DocumentTypeError(
                f"Document {position} is a {type(document).__name__}; input='file' expects an "
                "object that has the attribute 'read'."
            )
        try:
            return plain.decode(document)
        except UnicodeDecodeError as error:
            name = document if input == "filename" else getattr(document, "name", None)
            error.reason += f", in document {position}" + (f" ({name})" if name else "")
            raise

    return decode


def _check_type(document: Any, position: int, takes: str) -> None:
    if takes == "text" and not isinstance(document, str):
        advice = " For lists of tokens, pass analyzer='tokens'." * isinstance(document, list)
        raise DocumentTypeError(
            f"Document {position} is {document!r:.60}, of type {type(document).__name__}; "
            f"expected str or bytes.{advice}"
        )
    if takes == "tokens" and (
        isinstance(document, str | Mapping) or not isinstance(document, Iterable)
    ):
        raise TypeError(
            f"With analyzer='tokens' a document is a list of strings, but document {position} "
            f"is a {type(document).__name__}."
        )
