"""Runs the Python steps on one document, and says which document it was if it is no good."""

import codecs
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from types import BuiltinFunctionType, MethodDescriptorType
from typing import Any, NamedTuple

import numpy as np

from fastvec._documents.containers import Takes as Takes
from fastvec._documents.containers import is_missing

Step = Callable[[Any], Any]
Prepared = str | list[str]  # A document as the kernels take it: its text, or its tokens.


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


class PythonSteps:
    """What happens to a document before the kernels take it: decoding, and then `steps`."""

    def __init__(
        self,
        reading: Reading | None,
        steps: list[Step],
        *,
        takes: Takes = "anything",
        gives_text: bool = False,
    ) -> None:
        self.steps, self.takes, self.gives_text = steps, takes, gives_text
        self._decode = _decoder(reading) if reading else None
        self._users_decode = reading is not None and reading.override is not None
        self._gives: Callable[[], Prepared] = str if gives_text else list
        self._ready: type | None = None  # The type of a document that needs no decoding.
        if reading is None or reading.passes_strings:
            self._ready = list if takes == "tokens" else str

    @property
    def hands_over(self) -> Takes:
        """What a document may be when it leaves its container."""
        return "anything" if self._users_decode else self.takes

    @property
    def has_users_code(self) -> bool:
        return any(self.takes != "text" or not _is_ours(step) for step in self.steps)

    def __call__(self, document: object, position: int) -> Prepared:
        if type(document) is not self._ready:
            document = self.decode(document, position)
        return self.run(document, position)

    def decode(self, document: object, position: int) -> object:
        """The document as the first step takes it."""
        if type(document) is self._ready:
            return document
        missing = is_missing(document)
        if missing and (self.hands_over != "anything" or document is np.nan):
            return np.nan
        try:
            if self._decode is not None:
                document = self._decode(document, position)
            _check_type(document, self.takes, position)
        except Exception:
            if missing:
                return np.nan
            raise
        return document

    def run(self, document: object, position: int) -> Prepared:
        """Run the steps on what `decode` gave.

        A missing value is an empty document wherever scikit-learn has no result for it: if it is
        NumPy's NaN, or if the steps fail on it.
        """
        if document is np.nan:
            return self._gives()
        try:
            result: Any = document
            for step in self.steps:
                result = step(result)
            return result if type(result) is self._gives else _convert(result, self.gives_text)
        except Exception as error:
            if is_missing(document):
                return self._gives()
            error.add_note(f"This happened in document {position}.")
            raise


def _is_ours(step: Step) -> bool:
    """Whether a step is this package's or Python's, and so too quick to send to another process."""
    module = getattr(step, "__module__", None) or ""
    built_in = isinstance(step, BuiltinFunctionType | MethodDescriptorType)
    return module.startswith("fastvec.") or (built_in and module in ("", "builtins"))


def _check_type(document: object, takes: Takes, position: int) -> None:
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


def _advice(document: object) -> str:
    if isinstance(document, list):
        return " For lists of tokens, pass analyzer='tokens'."
    if isinstance(document, os.PathLike):
        return " To read files, pass input='filename'."
    return " To read open files, pass input='file'." if hasattr(document, "read") else ""


def _convert(result: Any, to_text: bool) -> Prepared:
    if not to_text:
        return list(result)
    if not isinstance(result, str):
        raise TypeError(f"Preprocessing must give a string, but gave {result!r:.60}.")
    return result


def _decoder(reading: Reading) -> Callable[[object, int], object]:
    # Here, so that a worker process starts without scikit-learn, which takes a second to import.
    from sklearn.feature_extraction.text import CountVectorizer

    input, encoding, decode_error, override = reading
    if override is not None:
        return lambda document, _: override(document)
    # A vectorizer of its own, so that the plan does not keep the user's alive.
    plain = CountVectorizer(input=input, encoding=encoding, decode_error=decode_error)

    def decode(document: object, position: int) -> object:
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
