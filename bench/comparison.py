"""fastvec against a baseline on one job, and the usual ways to state each side."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sklearn.feature_extraction import text as sklearn_text

import fastvec
from bench import checks, timing
from bench.checks import Output
from bench.corpora import megabytes as corpora_megabytes
from bench.runner import Row, Trial

# A side takes the documents, prepares off the clock, and returns the call to time.
Side = Callable[[list[str]], Callable[[], Any]]
# A job makes a side from a function that gives a new estimator.
Job = Callable[[Callable[[], Any]], Side]
Timed = tuple[float, Any]


def composed(documents: list[str]) -> list[str]:
    """The text as `Tokenizer` and the command line see it."""
    return [unicodedata.normalize("NFC", text) for text in documents]


def has_marks(documents: list[str]) -> bool:
    """Whether fastvec's default pattern may find other words here than scikit-learn's."""
    letters = set().union(*(text.lower() for text in documents if not text.isascii()))
    return any(c in "\u200c\u200d" or unicodedata.category(c) in ("Mn", "Mc") for c in letters)


@dataclass(frozen=True)
class Comparison:
    """The baseline is timed as people would write it.

    Where that `differs` from fastvec by design, ours is checked against the `reference`, which
    is the baseline adjusted for that difference and is not timed.
    """

    name: str
    corpora: str
    ours: Side
    baseline: Side
    reference: Side | None = None
    differs: Callable[[list[str]], bool] = has_marks
    check: Callable[[Any, Any], None] = checks.same_output
    against: str = "scikit-learn"
    megabytes: Callable[[list[str]], float] = corpora_megabytes

    def measure(self, trial: Trial) -> Iterator[Row]:
        sides = [self.ours, self.baseline] if trial.baseline else [self.ours]
        timed = timing.alternate([side(trial.documents) for side in sides], trial.runs)
        yield self.row(trial, timed[0], lambda: timed[1])

    def row(self, trial: Trial, ours: Timed, time_baseline: Callable[[], Timed]) -> Row:
        seconds, result = ours
        row = speed(seconds, self.megabytes(trial.documents))
        if trial.baseline:
            baseline_seconds, expected = time_baseline()
            self.verify(trial.documents, result, expected)
            row |= speed_up(seconds, self.against, baseline_seconds)
        return row

    def verify(self, documents: list[str], result: Any, expected: Any) -> None:
        if self.reference and self.differs(documents):
            expected = self.reference(documents)()
        self.check(result, expected)


def speed(seconds: float, megabytes: float) -> Row:
    return {"ms": seconds * 1e3, "MB/s": megabytes / seconds}


def speed_up(seconds: float, against: str, baseline_seconds: float) -> Row:
    return {
        "speed-up": baseline_seconds / seconds,
        "baseline ms": baseline_seconds * 1e3,
        "baseline": against,
    }


def fit_transform(make: Callable[[], Any]) -> Side:
    def call(documents: list[str]) -> Output:
        vectorizer = make()
        return Output(vectorizer.fit_transform(documents), vectorizer)

    return plain(call)


def plain(function: Callable[..., Any], *arguments: Any) -> Side:
    """The side that times ``function(documents, *arguments)``."""
    return lambda documents: partial(function, documents, *arguments)


def with_our_pattern(function: Callable[[list[str], str], Any], class_name: str) -> Side:
    """The side that gives `function` the default pattern of that fastvec class."""
    return lambda documents: partial(function, documents, default_pattern(class_name))


def versus_sklearn(
    name: str, corpora: str, class_name: str, job: Job = fit_transform, **parameters: Any
) -> Comparison:
    """Our class against scikit-learn's of the same name, with the same parameters."""
    theirs = partial(getattr(sklearn_text, class_name), **parameters)
    own_cutting = parameters.keys() & {"analyzer", "token_pattern", "tokenizer"}
    return Comparison(
        name,
        corpora,
        # Looked up while the side prepares, so that no import is timed.
        lambda documents: job(partial(getattr(fastvec, class_name), **parameters))(documents),
        job(theirs),
        None if own_cutting else job(lambda: theirs(token_pattern=default_pattern(class_name))),
    )


def on_one_thread(comparison: Comparison) -> Comparison:
    def side(documents: list[str]) -> Callable[[], Any]:
        return fastvec.config_context(num_threads=1)(comparison.ours(documents))

    return replace(comparison, name=f"{comparison.name}-one-thread", ours=side)


def default_pattern(class_name: str) -> str:
    return getattr(fastvec, class_name)().token_pattern
