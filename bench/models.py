"""Small calls and the handling of models, against scikit-learn: where fixed costs show."""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from timeit import timeit
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import checks, timing
from bench.checks import Output
from bench.comparison import Comparison, Side
from bench.runner import Experiment, Row, Trial, Workload

# From fastvec or scikit-learn's module, and the documents, to the call to time.
Job = Callable[[Any, list[str]], Callable[[], Output]]
# From a matrix and its vectorizer to the call to time.
OnResult = Callable[[Any, Any], Callable[[], object]]

_MILLION = 1_000_000
_TINY = ["the red fox", "an old dog"]
_WORDS = r"(?u)\b\w\w+\b"  # scikit-learn's pattern, so that both sides have the same terms.


def _tiny_fits(class_name: str, **parameters: Any) -> Job:
    """A thousand fits, so that the milliseconds are also the microseconds of one."""

    def prepare(library: Any, _: list[str]) -> Callable[[], Output]:
        def call() -> Output:
            for _ in range(1000):
                vectorizer = getattr(library, class_name)(**parameters)
                matrix = vectorizer.fit_transform(_TINY)
            return Output(matrix, vectorizer)

        return call

    return prepare


def _add(terms: dict[str, int]) -> None:
    terms["edited term"] = len(terms)


def _rename(terms: dict[str, int]) -> None:
    terms["edited term"] = terms.pop("the")


def _delete(terms: dict[str, int]) -> None:
    """The last column takes the place of the one that goes."""
    terms["last term"] = terms.pop("the")


def _one_edit(edit: Callable[[dict[str, int]], None], size: int, rows: int) -> Job:
    """Edit a `vocabulary_` of this size and transform some rows; then undo that and do so again."""

    def prepare(library: Any, documents: list[str]) -> Callable[[], Output]:
        words = ["the", *(word for word in _words(documents, size) if word != "the")][: size - 1]
        vectorizer = library.CountVectorizer(token_pattern=_WORDS, vocabulary=[*words, "last term"])
        terms, sample = vectorizer.fit(_TINY).vocabulary_, documents[:rows] if rows else _TINY[:1]

        def call() -> Output:
            edit(terms)
            matrix = vectorizer.transform(sample)
            terms.pop("edited term", None)
            terms.update({"the": 0, "last term": size - 1})
            vectorizer.transform(sample)
            return Output(matrix, [])

        return call

    return prepare


def _words(documents: list[str], count: int) -> list[str]:
    """Those of the first documents, and made-up ones to reach `count`."""
    words = list(sklearn_text.CountVectorizer().fit(documents[:100]).vocabulary_)
    return words + [f"unseen-{number}" for number in range(count - len(words))]


def _million_given(kind: Callable[[list[str]], object]) -> Job:
    """A new vectorizer with a `vocabulary` of a million terms, on 100 documents."""

    def prepare(library: Any, documents: list[str]) -> Callable[[], Output]:
        given = kind(_words(documents, _MILLION))

        def call() -> Output:
            vectorizer = library.CountVectorizer(token_pattern=_WORDS, vocabulary=given)
            return Output(vectorizer.transform(documents[:100]), vectorizer)

        return call

    return prepare


def _pickling(library: Any, documents: list[str]) -> Callable[[], Output]:
    """Pickle a fitted model, unpickle it, and transform one document."""
    vectorizer = library.TfidfVectorizer(token_pattern=_WORDS).fit(documents)

    def call() -> Output:
        again = pickle.loads(pickle.dumps(vectorizer))
        return Output(again.transform(documents[:1]), again)

    return call


def _numbered(words: list[str]) -> dict[str, int]:
    return {word: column for column, word in enumerate(words)}


def _shuffled(words: list[str]) -> dict[str, int]:
    """As scikit-learn's `vocabulary_` is, whose order is not that of the columns."""
    return dict(zip(words, np.random.default_rng(0).permutation(len(words)).tolist(), strict=True))


def _small_calls(trial: Trial) -> Iterator[Row]:
    """The microseconds of calls on a model of five terms."""

    def calls(library: Any) -> dict[str, Callable[[], object]]:
        model = library.CountVectorizer().fit(_TINY)
        matrix, pickled = model.transform(_TINY), pickle.dumps(model)
        return {
            "constructor": library.CountVectorizer,
            "clone": partial(clone, model),
            "get_params": model.get_params,
            "set_params": partial(model.set_params, lowercase=True),
            "fit": partial(clone(model).fit, _TINY),
            "transform": partial(model.transform, _TINY),
            "build_analyzer": model.build_analyzer,
            "get_feature_names_out": model.get_feature_names_out,
            "inverse_transform": partial(model.inverse_transform, matrix),
            "pickle.dumps": partial(pickle.dumps, model),
            "pickle.loads": partial(pickle.loads, pickled),
        }

    ours, theirs = calls(fastvec), calls(sklearn_text)
    for name, call in ours.items():
        hundreds = [partial(timeit, side, number=100) for side in (call, theirs[name])]
        (seconds, _), (baseline, _) = timing.alternate(hundreds, trial.runs)
        yield {"call": name, "us": 1e4 * seconds, "speed-up": baseline / seconds}


def _top_terms(name: str, choose: Callable[[Any], Any]) -> Comparison:
    """`top_terms` of some rows, against NumPy with the terms' array at hand."""

    def ours(rows: Any, vectorizer: Any) -> Callable[[], object]:
        return partial(fastvec.top_terms, rows, vectorizer)

    def by_numpy(rows: Any, vectorizer: Any) -> Callable[[], object]:
        terms = vectorizer.get_feature_names_out()

        def best(weights: Any, columns: Any = None) -> list[tuple[str, float]]:
            order = np.argsort(-weights, kind="stable")[:10]
            chosen = terms[order if columns is None else columns[order]]
            return list(zip(chosen.tolist(), weights[order].tolist(), strict=True))

        if isinstance(rows, np.ndarray):
            return lambda: list(map(best, rows))
        return lambda: [best(row.data, row.indices) for row in rows]

    return _on_result(name, choose, ours, by_numpy, "NumPy", _same_lists)


def _same_lists(ours: object, expected: object) -> None:
    checks.require(ours == expected, "terms or weights differ")


def _to_frame(name: str, rows: int) -> Comparison:
    """`to_frame` of the first rows, against pandas' constructor for sparse matrices."""

    def ours(matrix: Any, vectorizer: Any) -> Callable[[], object]:
        return partial(fastvec.to_frame, matrix, vectorizer)

    def by_pandas(matrix: Any, vectorizer: Any) -> Callable[[], object]:
        from pandas import DataFrame

        terms = vectorizer.get_feature_names_out
        return lambda: DataFrame.sparse.from_spmatrix(matrix, columns=terms())

    return _on_result(name, lambda matrix: matrix[:rows], ours, by_pandas, "pandas", _same_frames)


def _same_frames(ours: Any, expected: Any) -> None:
    checks.require(ours.columns.equals(expected.columns), "terms differ")
    some, wanted = (frame.iloc[:, ::100].to_numpy(na_value=0) for frame in (ours, expected))
    checks.require(np.array_equal(some, wanted), "values differ")


def _on_result(
    name: str,
    choose: Callable[[Any], Any],
    ours: OnResult,
    baseline: OnResult,
    against: str,
    check: Callable[[Any, Any], None],
) -> Comparison:
    """Two ways to look at what `choose` takes from the documents' TF-IDF matrix."""

    def side(make: OnResult, documents: list[str]) -> Callable[[], object]:
        vectorizer = fastvec.TfidfVectorizer()
        return make(choose(vectorizer.fit_transform(documents)), vectorizer)

    sides = partial(side, ours), partial(side, baseline)
    return Comparison(
        name, "dictionary", *sides, check=check, against=against, megabytes=lambda _: 0
    )


def _comparison(name: str, job: Job) -> Comparison:
    def side(library: Any) -> Side:
        return lambda documents: job(library, documents)

    return Comparison(name, "dictionary", side(fastvec), side(sklearn_text), megabytes=lambda _: 0)


MODELS: list[Workload] = [
    _comparison("tiny-count", _tiny_fits("CountVectorizer")),
    _comparison("tiny-tfidf", _tiny_fits("TfidfVectorizer")),
    _comparison("tiny-given", _tiny_fits("CountVectorizer", vocabulary=["red", "fox"])),
    _comparison("tiny-stop-words", _tiny_fits("CountVectorizer", stop_words="english")),
    Experiment("small-calls", "", _small_calls),
    _comparison("one-edit", _one_edit(_add, 200_000, rows=20)),
    _comparison("one-edit-rename-million", _one_edit(_rename, _MILLION, rows=20)),
    _comparison("one-edit-delete-small", _one_edit(_delete, 100, rows=20)),
    _comparison("one-edit-three-words", _one_edit(_add, _MILLION, rows=0)),
    _comparison("million-list", _million_given(list)),
    _comparison("million-dict", _million_given(_numbered)),
    _comparison("million-shuffled", _million_given(_shuffled)),
    _comparison("pickle", _pickling),
    _top_terms("top-terms-one-row", lambda matrix: matrix[matrix.shape[0] // 2]),
    _top_terms("top-terms-ten-rows", lambda matrix: matrix[-10:]),
    _top_terms("top-terms-dense-row", lambda matrix: np.asarray(matrix.sum(axis=0))),
    _to_frame("to-frame-one-row", 1),
    _to_frame("to-frame-100-rows", 100),
    _to_frame("to-frame-1000-rows", 1000),
]
