"""Text that breaks naive tables and buffers, at two sizes, to show that time stays linear."""

from collections.abc import Callable, Iterator
from functools import partial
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


def _one_token(size: int) -> list[str]:
    return ["x" * size]


def _one_word(words: int) -> list[str]:
    return [" ".join(["aa"] * 100_000)] * max(1, words // 100_000)


def _short_documents(words: int) -> list[str]:
    return distinct(10_000) * max(1, words // 10_000)


class Case(NamedTuple):
    """Its documents are words of two letters or more, with one space between them."""

    make: Callable[[int], list[str]]
    size: int
    window: int = 5
    jobs: tuple[str, ...] = ("count", "hashing", "cooccurrence")


_CASES = {
    "gigabyte-document": Case(one_document, 10**9),
    "huge-token": Case(_one_token, 10**8),
    "common-prefix": Case(partial(distinct, prefix="p" * 100), 4_000_000),
    "all-distinct": Case(distinct, 10_000_000),
    "all-the-same": Case(_one_word, 100_000_000),
    "wide-window": Case(_short_documents, 4_000_000, window=10_000, jobs=("cooccurrence",)),
    "past-2-31-tokens": Case(_one_word, 2_200_000_000),
}


def _cost(case: Case, job: str, size: int) -> Cost:
    """Also checks the matrix's total, which follows from the documents' lengths."""
    documents = case.make(size)
    lengths = [document.count(" ") + 1 for document in documents]
    vectorizer: Any
    if job == "cooccurrence":
        vectorizer = fastvec.CooccurrenceVectorizer(window=case.window)
        expected = sum(_pairs(length, case.window) for length in lengths)
    else:
        counting = fastvec.HashingVectorizer(norm=None, alternate_sign=False)
        vectorizer = counting if job == "hashing" else fastvec.CountVectorizer()
        expected = sum(lengths)
    cost, matrix = cost_of_call(lambda: vectorizer.fit_transform(documents))
    require((total := matrix.data.sum()) == expected, f"{job} sums to {total}, not {expected}")
    return cost


def _pairs(length: int, window: int) -> int:
    """Twice the sum of ``length - distance`` over the distances that fit."""
    reach = min(window, length - 1)
    return reach * (2 * length - reach - 1)


def _measure(case: Case, trial: Trial) -> Iterator[Row]:
    size = case.size // trial.shrink
    for job in case.jobs:
        quarter, whole = (in_fresh_process(_cost, case, job, n) for n in (size // 4, size))
        yield {
            "job": job,
            "a quarter, s": quarter.seconds,
            "whole, s": whole.seconds,
            "growth (4 is linear)": whole.seconds / quarter.seconds,
            "peak MB": whole.megabytes,
        }


WORKLOADS = [Experiment(name, "", partial(_measure, case)) for name, case in _CASES.items()]
