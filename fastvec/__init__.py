"""Text to vectors on the CPU: scikit-learn's vectorizers on Cython kernels."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

# Importing this lets pickles of format version 1 find the names that they use.
from fastvec._estimator import old_pickles as _old_pickles  # noqa: F401

__version__ = "0.1.0.dev0"

if find_spec("fastvec._runtime.simd") is None:
    raise ImportError(
        f"{__path__[0]} is fastvec's source, with no compiled kernels. To use an installed copy, "
        "start Python outside the clone. To work on the source, run `pip install -e .` in it."
    )

if TYPE_CHECKING:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS as ENGLISH_STOP_WORDS
    from sklearn.feature_extraction.text import TfidfTransformer as TfidfTransformer
    from sklearn.feature_extraction.text import strip_accents_ascii as strip_accents_ascii
    from sklearn.feature_extraction.text import strip_accents_unicode as strip_accents_unicode
    from sklearn.feature_extraction.text import strip_tags as strip_tags

    from fastvec import plot as plot
    from fastvec._runtime.config import config_context as config_context
    from fastvec._runtime.config import set_config as set_config
    from fastvec.association import collocations as collocations
    from fastvec.association import keywords as keywords
    from fastvec.association import ppmi as ppmi
    from fastvec.bm25 import BM25Vectorizer as BM25Vectorizer
    from fastvec.cleaner import Cleaner as Cleaner
    from fastvec.cooccurrence import CooccurrenceVectorizer as CooccurrenceVectorizer
    from fastvec.count import CountVectorizer as CountVectorizer
    from fastvec.exports import save_glove as save_glove
    from fastvec.files import read_documents as read_documents
    from fastvec.hashing import HashingVectorizer as HashingVectorizer
    from fastvec.hashing import murmur3 as murmur3
    from fastvec.inspection import to_frame as to_frame
    from fastvec.inspection import top_pairs as top_pairs
    from fastvec.inspection import top_terms as top_terms
    from fastvec.interop import from_sklearn as from_sklearn
    from fastvec.search import SearchIndex as SearchIndex
    from fastvec.similarity import Matches as Matches
    from fastvec.similarity import deduplicate as deduplicate
    from fastvec.similarity import nearest as nearest
    from fastvec.storage import load as load
    from fastvec.storage import save as save
    from fastvec.tfidf import TfidfVectorizer as TfidfVectorizer
    from fastvec.tokenizer import Tokenizer as Tokenizer
    from fastvec.word_vectors import WordVectors as WordVectors

# Names load on first use, because scikit-learn takes a second to import and `--help` needs none.
_HOMES = {
    "BM25Vectorizer": "fastvec.bm25",
    "Cleaner": "fastvec.cleaner",
    "CooccurrenceVectorizer": "fastvec.cooccurrence",
    "CountVectorizer": "fastvec.count",
    "ENGLISH_STOP_WORDS": "sklearn.feature_extraction.text",
    "HashingVectorizer": "fastvec.hashing",
    "Matches": "fastvec.similarity",
    "SearchIndex": "fastvec.search",
    "TfidfTransformer": "sklearn.feature_extraction.text",
    "TfidfVectorizer": "fastvec.tfidf",
    "Tokenizer": "fastvec.tokenizer",
    "WordVectors": "fastvec.word_vectors",
    "collocations": "fastvec.association",
    "config_context": "fastvec._runtime.config",
    "deduplicate": "fastvec.similarity",
    "from_sklearn": "fastvec.interop",
    "keywords": "fastvec.association",
    "load": "fastvec.storage",
    "murmur3": "fastvec.hashing",
    "nearest": "fastvec.similarity",
    "ppmi": "fastvec.association",
    "read_documents": "fastvec.files",
    "save": "fastvec.storage",
    "save_glove": "fastvec.exports",
    "set_config": "fastvec._runtime.config",
    "strip_accents_ascii": "sklearn.feature_extraction.text",
    "strip_accents_unicode": "sklearn.feature_extraction.text",
    "strip_tags": "sklearn.feature_extraction.text",
    "to_frame": "fastvec.inspection",
    "top_pairs": "fastvec.inspection",
    "top_terms": "fastvec.inspection",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("fastvec.plot")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
