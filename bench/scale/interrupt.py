"""How long Ctrl-C takes to stop a long call, at worst, over several moments of the call."""

import signal
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fastvec
from bench import timing
from bench.checks import require
from bench.runner import Experiment, Row, Trial
from bench.scale.awkward import distinct, one_document

_MOMENTS = (0.1, 0.3, 0.5, 0.7, 0.9)


def _delay(call: Callable[[], Any], after: float) -> float | None:
    """None if the call ended first. The kernel sends the signal, as a thread would need the GIL."""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    due = time.perf_counter() + after
    try:
        signal.setitimer(signal.ITIMER_REAL, after)
        _result = call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        if signal.getitimer(signal.ITIMER_REAL)[0]:  # The user's own Ctrl-C.
            raise
        return time.perf_counter() - due
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    return None


def _measure(
    text: Callable[[Trial], list[str]], make: Callable[[], Any], trial: Trial
) -> Iterator[Row]:
    documents = text(trial)

    def call() -> Any:
        return make().fit_transform(documents)

    seconds, _ = timing.median(call, 1)
    delays = [d for moment in _MOMENTS if (d := _delay(call, moment * seconds)) is not None]
    require(delays, "the call always ended before the signal")
    yield {"call, s": seconds, "interruptions": len(delays), "worst delay, ms": max(delays) * 1e3}


def _repeated(trial: Trial) -> list[str]:
    return trial.documents * 20


def _one_document(trial: Trial) -> list[str]:
    return one_document(10**9 // trial.shrink)


def _distinct(trial: Trial) -> list[str]:
    return distinct(10**7 // trial.shrink)


WORKLOADS = [
    Experiment(f"ctrl-c-{name}", corpus, partial(_measure, text, make))
    for name, corpus, text, make in [
        ("tfidf", "dictionary", _repeated, lambda: fastvec.TfidfVectorizer()),
        (
            "trigrams",
            "dictionary",
            lambda trial: trial.documents * 2,
            lambda: fastvec.TfidfVectorizer(ngram_range=(1, 3)),
        ),
        ("cooccurrence", "dictionary", _repeated, lambda: fastvec.CooccurrenceVectorizer()),
        (
            "word-vectors",
            "dictionary",
            lambda trial: trial.documents,
            lambda: fastvec.WordVectors(),
        ),
        ("one-document", "", _one_document, lambda: fastvec.TfidfVectorizer()),
        ("many-terms", "", _distinct, lambda: fastvec.TfidfVectorizer()),
    ]
]
