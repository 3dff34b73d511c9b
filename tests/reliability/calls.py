"""The long public calls, each on a model that was fitted before."""

import pickle
import tempfile
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone
from support import prose

import fastvec

OLD = prose(60, terms=200, seed=1)
NEW = prose(1200, terms=5000, seed=2)  # Enough for several threads.


def _singular(word):
    return word.removesuffix("s")


MODELS = {
    "count": fastvec.CountVectorizer(ngram_range=(1, 2), stop_words="english"),
    "tfidf": fastvec.TfidfVectorizer(),
    "behind": fastvec.TfidfVectorizer(),  # See `fitted`.
    "pruned": fastvec.TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3), max_features=500),
    "bm25": fastvec.BM25Vectorizer(
        tokenizer=fastvec.Tokenizer(stemmer=_singular, strip_accents=True, split_unspaced=True)
    ),
    "callable": fastvec.CountVectorizer(analyzer=str.split),
    "hashing": fastvec.HashingVectorizer(analyzer="char", ngram_range=(2, 3)),
    "cooccurrence": fastvec.CooccurrenceVectorizer(weighting="harmonic"),
    "vectors": fastvec.WordVectors(4, max_features=60),
}


def _through_file(write, read):
    path = Path(tempfile.mkdtemp(), "file.txt")
    try:
        write(path)
        return read(path)
    finally:  # Not `rmtree`, which raises OSError if it has no memory to list the folder.
        # An interrupt between `open` and its `with` leaves a file that Windows cannot yet delete.
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
            path.parent.rmdir()


_ON_DOCUMENTS = {
    "fit": lambda model, documents: model.fit(documents),
    "fit_transform": lambda model, documents: model.fit_transform(documents),
    "partial_fit": lambda model, documents: model.partial_fit(iter(documents)),
    "merge": lambda model, documents: model.merge(clone(model).partial_fit(documents)),
    "transform": lambda model, documents: model.transform(documents),
    "transform_batches": lambda model, documents: list(model.transform_batches(documents)),
}
CALLS = _ON_DOCUMENTS | {
    "pickle": lambda model, _: pickle.loads(pickle.dumps(model)),
    "save": lambda model, _: _through_file(lambda path: fastvec.save(model, path), fastvec.load),
    "to_sklearn": lambda model, _: fastvec.from_sklearn(model.to_sklearn()),
    "save_word2vec": lambda model, _: _through_file(model.save_word2vec, Path.read_bytes),
    "ppmi": lambda model, documents: fastvec.ppmi(model.transform(documents)),
    "top_terms": lambda model, documents: repr(
        fastvec.top_terms(model.transform(documents), model)
    ),
    "read_documents": lambda model, documents: _through_file(
        lambda path: path.write_text("\n".join(documents), "utf-8"),
        lambda path: model.transform(fastvec.read_documents(path)),
    ),
}

CASES = [
    *(("count", call) for call in _ON_DOCUMENTS),
    *(("tfidf", call) for call in ("fit_transform", "partial_fit")),
    ("behind", "transform"),
    ("pruned", "fit_transform"),
    *(("bm25", call) for call in ("fit_transform", "transform")),
    ("callable", "fit_transform"),
    ("hashing", "transform"),
    *(("cooccurrence", call) for call in ("fit_transform", "partial_fit", "transform_batches")),
    *(("vectors", call) for call in ("fit_transform", "transform")),
]
# With the calls that do not hand their documents straight to a vectorizer.
ALL_CASES = [
    *CASES,
    *(("tfidf", call) for call in ("pickle", "save", "to_sklearn", "top_terms", "read_documents")),
    ("cooccurrence", "ppmi"),
    ("vectors", "save_word2vec"),
]


@cache
def _fitted(name):
    return clone(MODELS[name]).fit(OLD)


def fitted(name):
    model = deepcopy(_fitted(name))
    # Its columns are chosen by the next call.
    return model.partial_fit(NEW) if name == "behind" else model


def contents(result):
    """Something that is equal for two results, or two models, only if they are the same."""
    if sp.issparse(result):
        return result.shape, contents([result.data, result.indices, result.indptr])
    if isinstance(result, np.ndarray):
        return result.tobytes()
    if isinstance(result, list):
        return [contents(item) for item in result]
    if not hasattr(result, "transform"):
        return result
    learned = [getattr(result, name, None) for name in ("term_counts_", "idf_", "vectors_")]
    return contents([result.transform(OLD[:9] + NEW[:9]), *learned])


@cache
def expected(name, call):
    """The model before the call, the call's result, and the model after it."""
    model = fitted(name)
    return contents(model), contents(CALLS[call](model, NEW)), contents(model)
