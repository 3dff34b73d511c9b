"""Small calls and the handling of models, against scikit-learn: where fixed costs show."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import checks
from bench.checks import Output
from bench.comparison import Comparison, Side

# From fastvec or scikit-learn's module, and the documents, to the call to time.
Job = Callable[[Any, list[str]], Callable[[], Output]]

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


def _one_edit(library: Any, documents: list[str]) -> Callable[[], Output]:
    """Add a term to `vocabulary_`, then transform 20 documents."""
    vectorizer = library.CountVectorizer(token_pattern=_WORDS).fit(documents)
    terms = vectorizer.vocabulary_

    def call() -> Output:
        terms[added := f"added{len(terms)}"] = len(terms)
        return Output(vectorizer.transform([*documents[:19], added]), vectorizer)

    return call


def _same_but_for_width(ours: Output, expected: Output) -> None:
    """The two sides are called different numbers of times, and each call adds a column."""
    width = min(ours.matrix.shape[1], expected.matrix.shape[1]) - 1
    checks.same_matrix(ours.matrix[:-1, :width], expected.matrix[:-1, :width])
    checks.require(ours.matrix[-1, -1] == 1, "the added term was not counted")


def _million_given(as_dict: bool) -> Job:
    """A new vectorizer with a `vocabulary` of a million terms, on 100 documents."""

    def prepare(library: Any, documents: list[str]) -> Callable[[], Output]:
        words = list(sklearn_text.CountVectorizer().fit(documents[:100]).vocabulary_)
        words += [f"unseen-{number}" for number in range(1_000_000 - len(words))]
        given = {word: column for column, word in enumerate(words)} if as_dict else words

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


def _comparison(name: str, job: Job) -> Comparison:
    def side(library: Any) -> Side:
        return lambda documents: job(library, documents)

    return Comparison(name, "dictionary", side(fastvec), side(sklearn_text), megabytes=lambda _: 0)


MODELS = [
    _comparison("tiny-count", _tiny_fits("CountVectorizer")),
    _comparison("tiny-tfidf", _tiny_fits("TfidfVectorizer")),
    _comparison("tiny-given", _tiny_fits("CountVectorizer", vocabulary=["red", "fox"])),
    replace(_comparison("one-edit", _one_edit), check=_same_but_for_width),
    _comparison("million-list", _million_given(as_dict=False)),
    _comparison("million-dict", _million_given(as_dict=True)),
    _comparison("pickle", _pickling),
]
