"""Opens the pickles of format version 1, which name private classes that no longer exist.

Each such name leads to a stand-in here that only keeps its arguments, and `upgrade` turns those
into the record and arrays of a saved file. `import fastvec` runs this, so it imports nothing heavy.
"""

import sys
from typing import Any, NamedTuple

_OLD_MODULES = (
    *("_base", "_base.learning", "_base.text", "_kernels", "_kernels.counts", "_kernels.table"),
    *("_engine", "_engine.idf", "_engine.patterns", "_engine.running_counts"),
    *("_engine.to_sklearn", "_engine.vocabulary"),
)
sys.modules.update({f"fastvec.{name}": sys.modules[__name__] for name in _OLD_MODULES})

DefaultPattern = str


def __getattr__(name: str) -> type:
    """The class of a vectorizer's `_tfidf`, which some programs pickle on its own."""
    if name != "ReadOnlyTransformer":
        raise AttributeError(name)
    from fastvec._estimator.to_sklearn import ReadOnlyTransformer

    return ReadOnlyTransformer


def unpack(text: bytes, lengths: Any) -> tuple[bytes, Any]:
    return text, lengths


def _analyze_tokens(decode: Any, preprocess: Any, ngrams: Any, stop_words: Any, doc: Any) -> Any:
    """What `build_analyzer` gave for ``analyzer="tokens"``, which another model may hold."""
    from fastvec._estimator import analyzers

    return analyzers._analyze_tokens(decode, preprocess, lambda cut: ngrams(cut, stop_words), doc)


class TermCounts(NamedTuple):
    terms: tuple[bytes, Any]
    frequencies: Any
    documents: int
    length: int


class Vocabulary(NamedTuple):
    terms: tuple[bytes, Any]
    counts: TermCounts | None

    assigned = dict  # type: ignore[misc]


class Weights:
    idf: Any
    settings: dict[str, Any]


class RunningCounts(NamedTuple):
    counts: TermCounts
    fixed: bool


class Model(NamedTuple):
    vocabulary: Vocabulary | dict[str, int] | None
    weights: Weights | None
    running: RunningCounts | None
    incomplete: str | None


def upgrade(state: dict[str, Any]) -> None:
    """Among an old pickle's attributes, replace `_model` by the plain form of format version 1."""
    import numpy as np

    def store(name: str, terms: tuple[bytes, Any], counts: TermCounts | None) -> dict[str, Any]:
        arrays[f"{name}.text"] = np.frombuffer(terms[0], np.uint8)
        arrays[f"{name}.lengths"] = terms[1]
        if counts is None:
            return {"counts": None}
        arrays[f"{name}.counts"] = counts.frequencies
        return {"counts": {"documents": counts.documents, "length": counts.length}}

    if not isinstance(state.get("_model"), Model):
        return
    vocabulary, weights, running, incomplete = state.pop("_model")
    edited = _edited_setting(state.pop("_counted_with", None) or {}, state)
    arrays: dict[str, Any] = {}
    learned: dict[str, Any] = {
        "vocabulary": None,
        "weights": weights and weights.settings,
        "running": None,
        "uncounted": incomplete == "it has counted no documents",
        "incomplete": incomplete or (edited and f"its {edited} was changed after it counted"),
        "fixed_vocabulary": None,
    }
    if isinstance(vocabulary, dict):
        learned["vocabulary"] = {"edited": vocabulary}
    elif vocabulary is not None:
        learned["vocabulary"] = store("vocabulary", *vocabulary)
    if weights is not None and weights.idf is not None:
        arrays["idf"] = weights.idf
    if running is not None:
        counts, fixed = running
        learned["running"] = store("running", counts.terms, counts) | {"fixed": fixed}
    state["_fastvec"] = {"version": 1, "learned": learned, "arrays": arrays}


def _edited_setting(counted_with: dict[str, Any], state: dict[str, Any]) -> str | None:
    """The parameter, if any, that was edited in place between the counting and the pickling."""

    def differs(then: Any, now: Any) -> bool:
        if isinstance(then, dict):  # A Tokenizer's parameters.
            return any(differs(value, getattr(now, name, value)) for name, value in then.items())
        return then != (set(now or ()) if isinstance(then, set) else now)

    return next((name for name, then in counted_with.items() if differs(then, state[name])), None)
