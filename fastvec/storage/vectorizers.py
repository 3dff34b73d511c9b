"""What a vectorizer has learned, as a saved file's description and arrays."""

from contextlib import suppress
from math import isfinite
from typing import Any

from fastvec._estimator.learning import UNCOUNTED, LearningVectorizer, Model
from fastvec._estimator.running_counts import RunningCounts
from fastvec._estimator.same_settings import editable_settings
from fastvec._estimator.weighted import WeightedVectorizer
from fastvec._matrix.idf import SCHEMES, Weights
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.merging import copy_counts
from fastvec._terms.pruning import sort_terms
from fastvec._terms.vocabulary import Vocabulary
from fastvec.bm25 import BM25Vectorizer
from fastvec.storage.archive import Arrays, damaged, field, require, take
from fastvec.storage.packing import pack_counts, pack_terms, unpack_counts, unpack_terms

_TFIDF_SETTINGS = {
    "norm": (None, "l1", "l2"),
    "sublinear_tf": (False, True),
    "tf": (None, "frequency"),
    "idf": (None, *SCHEMES),
}


def pack_vectorizer(vectorizer: LearningVectorizer, arrays: Arrays) -> dict[str, Any]:
    model = _settled(vectorizer)
    uncounted = model.incomplete == UNCOUNTED
    return {
        "vocabulary": model.vocabulary and _pack_vocabulary(model.vocabulary, arrays),
        "weights": model.weights and _pack_weights(model.weights, arrays),
        "running": model.running and _pack_running(model.running, model.vocabulary, arrays),
        "uncounted": uncounted,
        "incomplete": None if uncounted else vectorizer._why_incomplete(model),
        "fixed_vocabulary": model.vocabulary and getattr(vectorizer, "fixed_vocabulary_", None),
    }


def unpack_vectorizer(vectorizer: LearningVectorizer, learned: Any, arrays: Arrays) -> None:
    vocabulary = weights = running = None
    if (record := field(learned, "vocabulary", dict, None)) is not None:
        vocabulary = _unpack_vocabulary(record, arrays)
    if (record := field(learned, "weights", dict, None)) is not None:
        weights = _unpack_weights(vectorizer, record, vocabulary, arrays)
    if (record := field(learned, "running", dict, None)) is not None:
        running = _unpack_running(record, vocabulary, arrays)
    reason = field(learned, "incomplete", str, None)
    incomplete = UNCOUNTED if field(learned, "uncounted", bool) else reason
    vectorizer._model = Model(vocabulary, weights, running, incomplete)
    vectorizer._counted_with = editable_settings(vectorizer)
    if (fixed := field(learned, "fixed_vocabulary", bool, None)) is not None:
        vectorizer.__dict__["fixed_vocabulary_"] = fixed


def _settled(vectorizer: LearningVectorizer) -> Model:
    """The model after the work that waits for its first use, so that using it changes no byte."""
    with suppress(ValueError):  # Pruning may leave no term until more documents come.
        vectorizer._derived()
    if vectorizer._model.vocabulary is not None:
        vocabulary, weights = vectorizer._state()
        if isinstance(vectorizer, WeightedVectorizer) and weights is not None:
            vectorizer._fitted_weights(weights, len(vocabulary.terms))
    return vectorizer._model


def _pack_vocabulary(vocabulary: Vocabulary, arrays: Arrays) -> dict[str, Any]:
    pack_terms(vocabulary.terms, arrays, "vocabulary")
    return {"counts": vocabulary.counts and pack_counts(vocabulary.counts, arrays, "vocabulary")}


def _unpack_vocabulary(record: Any, arrays: Arrays) -> Vocabulary:
    terms, totals = unpack_terms(arrays, "vocabulary"), field(record, "counts", dict, None)
    require(len(terms), "the vocabulary is empty")
    counts = None if totals is None else unpack_counts(terms, totals, arrays, "vocabulary")
    vocabulary = Vocabulary(terms, counts)
    vocabulary.lookup()
    return vocabulary


def _pack_weights(weights: Weights, arrays: Arrays) -> dict[str, Any]:
    if weights.idf is not None:
        arrays["idf"] = weights.idf
    return weights.settings


def _unpack_weights(
    vectorizer: LearningVectorizer, record: Any, vocabulary: Vocabulary | None, arrays: Arrays
) -> Weights:
    require(isinstance(vectorizer, WeightedVectorizer), "this kind of model has no weights")
    if is_bm25 := isinstance(vectorizer, BM25Vectorizer):
        mean = field(record, "mean_length", float)
        require(isfinite(mean) and mean >= 0, "'mean_length' is impossible")
        settings = {"mean_length": mean}
    else:
        settings = {name: field(record, name, str, bool, None) for name in _TFIDF_SETTINGS}
        for name, choices in _TFIDF_SETTINGS.items():
            require(settings[name] in choices, f"{name!r} is impossible")
    if "idf" not in arrays and not is_bm25:
        return Weights(None, settings)
    width = len(vocabulary.terms) if vocabulary else None
    return Weights(take(arrays, "idf", "f", width), settings)


def _pack_running(
    running: RunningCounts, vocabulary: Vocabulary | None, arrays: Arrays
) -> dict[str, Any]:
    counts, fixed = running.snapshot(), running.fixed_terms is not None
    if vocabulary and len(vocabulary.terms) == len(counts.terms):
        return {"fixed": fixed, "counts": None}  # Nothing was pruned, so the vocabulary has them.
    if not fixed and len(counts.terms):
        with ThreadPool() as pool:  # The order of arrival depends on batches and threads.
            counts, _ = sort_terms(pool, counts)
    pack_terms(counts.terms, arrays, "running")
    return {"fixed": fixed, "counts": pack_counts(counts, arrays, "running")}


def _unpack_running(record: Any, vocabulary: Vocabulary | None, arrays: Arrays) -> RunningCounts:
    fixed, totals = field(record, "fixed", bool), field(record, "counts", dict, None)
    if totals is None:
        if vocabulary is None or vocabulary.counts is None:
            raise damaged("the running counts are missing")
        counts = copy_counts(vocabulary.counts)
    else:
        counts = unpack_counts(unpack_terms(arrays, "running"), totals, arrays, "running")
        counts.terms.index()
    require(len(counts.terms) or not fixed, "the vocabulary is empty")
    return RunningCounts(counts, fixed)
