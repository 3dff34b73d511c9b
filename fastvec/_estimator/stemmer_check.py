"""Records which Snowball stemmer a model was made with, and notices another when it is loaded.

Releases of PyStemmer change their algorithms, after which a model no longer finds its own terms.
"""

import warnings
import zlib
from functools import cache
from importlib import metadata

import numpy as np

from fastvec._estimator.packing import Arrays, Record, UnreadableError, field
from fastvec._tokens.stemming import Stemmer
from fastvec._tokens.token_rules import NativeTokenizer

_SAMPLE_SIZE = 1000


def describe_stemmer(model: object, arrays: Arrays) -> Record | None:
    """PyStemmer's version and a checksum of its work, if the model uses it and it is installed."""
    if (language := _language(model)) is None or (version := _installed_version()) is None:
        return None
    try:
        stem = Stemmer(language)
    except (ValueError, ImportError):  # The first use of the model will say what is wrong.
        return None
    stems = " ".join(stem(_sample_words(arrays)))
    return {"version": version, "checksum": zlib.crc32(stems.encode())}


def check_stemmer(model: object, then: Record, arrays: Arrays) -> None:
    """Refuse a stemmer that gives other stems. A `Tokenizer` warns of any other version."""
    if (now := describe_stemmer(model, arrays)) is None:
        return
    version = field(then, "version", str)
    versions = f"PyStemmer {version!r:.40}, and {now['version']!r} is installed".replace("'", "")
    if field(then, "checksum", int) != now["checksum"]:
        raise UnreadableError(
            f"it was made with {versions}, which gives other stems for {_language(model)!r}. "
            "Install the version that it was made with, or fit the model again."
        )
    # Not the vectorizer too, which would make it two warnings.
    if version != now["version"] and isinstance(model, NativeTokenizer):
        warnings.warn(f"This model was made with {versions}. Some stems may differ.", stacklevel=2)


def _language(model: object) -> str | None:
    for owner in (model, getattr(model, "analyzer", None), getattr(model, "tokenizer", None)):
        stemmer = getattr(owner, "stemmer", None) if isinstance(owner, NativeTokenizer) else None
        if isinstance(stemmer, str):
            return stemmer
    return None


@cache
def _installed_version() -> str | None:
    """The package's version. `Stemmer.version()` has been the same for several releases."""
    try:
        return metadata.version("PyStemmer")
    except metadata.PackageNotFoundError:
        return None


def _sample_words(arrays: Arrays) -> list[str]:
    """The words of evenly spaced terms, from the first set of terms that `pack_terms` stored."""
    name = min((name for name in arrays if name.endswith(".text")), default=None)
    if name is None:
        return []
    text, lengths = arrays[name], arrays[name.removesuffix("text") + "lengths"]
    step = len(lengths) // _SAMPLE_SIZE + 1
    ends, sizes = np.cumsum(lengths, dtype=np.int64)[::step].tolist(), lengths[::step].tolist()
    terms = b" ".join(text[end - size : end].data for end, size in zip(ends, sizes, strict=True))
    return terms.decode(errors="ignore").split()
