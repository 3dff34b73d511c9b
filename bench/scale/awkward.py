"""Text that breaks naive tables and buffers, at two sizes, to show that time stays linear."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import fastvec
from bench.checks import require
from bench.processes import Cost, cost_of_call, in_fresh_process
from bench.runner import Experiment, Row, Trial

_WORDS_PER_DOCUMENT = 100


def distinct(words: int, prefix: str = "") -> list[str]:
    """Documents in which no word comes twice, and the words are not in sorted order."""
    # An odd multiplier permutes the 32-bit numbers.
    spelled = [f"{prefix}{number * 2654435761 % 2**32:08x}" for number in range(words)]
    step = _WORDS_PER_DOCUMENT
    return [" ".join(spelled[start : start + step]) for start in range(0, words, step)]


def one_document(size: int) -> list[str]:
    page = " ".join(distinct(10_000))
    return [" ".join([page] * max(1, size // len(page)))]


def _run_of(unit: str, length: int, before: str = "aa", after: str = "") -> list[str]:
    return [before + unit * (length // len(unit)) + after]


def _one_word(words: int) -> list[str]:
    return [" ".join(["aa"] * 100_000)] * max(1, words // 100_000)


def _short_documents(words: int) -> list[str]:
    return distinct(10_000) * max(1, words // 10_000)


def _mostly_empty(documents: int) -> list[str]:
    return [""] * documents + ["aa bb"]


def _words(document: str) -> int:
    return document.count(" ") + bool(document)


def _characters(document: str) -> int:
    return len(document) - document.count("\t")


def _pairs(window: int, document: str) -> int:
    """The pairs of words that are at most `window` apart."""
    length = _words(document)
    reach = min(window, length - 1)
    return reach * (2 * length - reach - 1) // 2


class Job(NamedTuple):
    make: Callable[[], Any]
    total: Callable[[str], int]  # What one document adds to the sum of the matrix.


def _hashing(**parameters: Any) -> Any:
    return fastvec.HashingVectorizer(norm=None, alternate_sign=False, **parameters)


def _tokenizing(**parameters: Any) -> Any:
    return fastvec.CountVectorizer(tokenizer=fastvec.Tokenizer(**parameters))


_JOBS = {
    "count": Job(lambda: fastvec.CountVectorizer(), _words),
    "hashing": Job(_hashing, _words),
    "cooccurrence": Job(lambda: fastvec.CooccurrenceVectorizer(), lambda d: 2 * _pairs(5, d)),
    "bigrams": Job(
        lambda: fastvec.CountVectorizer(ngram_range=(1, 2)), lambda d: _words(d) + _pairs(1, d)
    ),
    "char": Job(
        lambda: fastvec.CountVectorizer(analyzer="char", ngram_range=(3, 3)),
        lambda d: max(_characters(d) - 2, 0),
    ),
    "char_wb": Job(
        lambda: fastvec.CountVectorizer(analyzer="char_wb", ngram_range=(3, 3)),
        lambda d: _characters(d) - d.count(" "),
    ),
    "tokenizer": Job(partial(_tokenizing, stop_words="english", strip_accents=True), _words),
    "stemmer": Job(partial(_tokenizing, stemmer="english"), _words),
    "callable": Job(lambda: fastvec.CountVectorizer(analyzer=str.split), _words),
    # These are for one case each.
    "letter-pairs": Job(partial(_tokenizing, split_unspaced=True), lambda d: len(d) - 1),
    "needs-boundary": Job(partial(_hashing, token_pattern=r"[a-z]+\b"), lambda _: 0),
    "bounded": Job(partial(_hashing, token_pattern=r"[a-z]{2,20}\b"), lambda _: 0),
    "window-1": Job(lambda: fastvec.CooccurrenceVectorizer(window=1), lambda d: 2 * _pairs(1, d)),
    "window-10000": Job(
        lambda: fastvec.CooccurrenceVectorizer(window=10_000), lambda d: 2 * _pairs(10_000, d)
    ),
    "every-ngram": Job(
        partial(_hashing, ngram_range=(1, 10**9)), lambda d: _words(d) + _pairs(10**9, d)
    ),
    "most-features": Job(partial(_hashing, n_features=2**31 - 2), _words),
}
_MAIN = ("count", "hashing", "cooccurrence")
_EVERY = (*_MAIN, "bigrams", "char", "char_wb", "tokenizer", "stemmer", "callable")


class Case(NamedTuple):
    """Its documents are words of two letters or more, with one space and any tabs between them."""

    make: Callable[[int], list[str]]
    size: int
    jobs: tuple[str, ...] = _EVERY


_CASES = {
    # A Python list of its words would take 7 GB.
    "gigabyte-document": Case(one_document, 10**9, _EVERY[:-1]),
    "huge-token": Case(partial(_run_of, "x"), 10**8),
    "common-prefix": Case(partial(distinct, prefix="p" * 100), 2_000_000),
    "all-distinct": Case(distinct, 10_000_000, (*_EVERY, "most-features")),
    "all-the-same": Case(_one_word, 100_000_000),
    "white-space": Case(partial(_run_of, "\t", before="aa ", after="bb"), 10**8),
    "combining-marks": Case(partial(_run_of, "\u0301\u0316"), 10**7),
    "sigmas": Case(partial(_run_of, "ΣΣ\u0301"), 50_000_000),
    "unspaced": Case(
        partial(_run_of, "天下雨猫", before=""), 33_000_000, (*_EVERY, "letter-pairs")
    ),
    "late-failure": Case(partial(_run_of, "x", after="0"), 10**8, ("needs-boundary", "bounded")),
    "empty-documents": Case(_mostly_empty, 20_000_000),
    "wide-window": Case(_short_documents, 4_000_000, ("window-10000",)),
    "wide-ngrams": Case(_short_documents, 400_000, ("every-ngram",)),
    # Co-occurrence keeps these ids in a temporary file of 9 GB.
    "past-2-31-tokens": Case(_one_word, 2_200_000_000, ("count", "hashing", "window-1")),
}


@contextmanager
def _signal_times() -> Iterator[list[float]]:
    """When Python got round to a signal that comes every 20 ms. A gap is a wait for Ctrl-C."""
    times = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: times.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    try:
        yield times
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        times.append(time.perf_counter())


def _costs(case: Case, size: int) -> list[tuple[Cost, float]]:
    documents = case.make(size)
    return [_cost(name, documents) for name in case.jobs]


def _cost(name: str, documents: list[str]) -> tuple[Cost, float]:
    """Also checks the matrix's total, which follows from the documents' lengths."""
    job = _JOBS[name]
    expected, vectorizer = sum(map(job.total, documents)), job.make()
    job.make().fit_transform(["aa bb"])  # Imports and tables are not to be timed.
    with _signal_times() as times:
        cost, matrix = cost_of_call(lambda: vectorizer.fit_transform(documents))
    require((total := matrix.data.sum()) == expected, f"{name} sums to {total}, not {expected}")
    return cost, max(later - earlier for earlier, later in pairwise(times))


def _measure(case: Case, trial: Trial) -> Iterator[Row]:
    size = case.size // trial.shrink
    costs = (in_fresh_process(_costs, case, n) for n in (size // 4, size))
    for job, (quarter, _), (whole, deaf) in zip(case.jobs, *costs, strict=True):
        yield {
            "job": job,
            "a quarter, s": quarter.seconds,
            "whole, s": whole.seconds,
            "growth (4 is linear)": whole.seconds / quarter.seconds,
            "peak MB": whole.megabytes,
            "longest wait for Ctrl-C, ms": deaf * 1e3,
        }


WORKLOADS = [Experiment(name, "", partial(_measure, case)) for name, case in _CASES.items()]
