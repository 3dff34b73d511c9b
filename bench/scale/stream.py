"""A 4 GB stream that can be read only once, and whose vocabulary keeps growing."""

import math
import random
import string
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fastvec
from bench import corpora, timing
from bench.processes import cost_of_call, in_fresh_process
from bench.runner import Experiment, Row, Trial

_MEGABYTES = 4000


def _passes(documents: list[str], count: int) -> list[list[str]]:
    """The corpus `count` times, with a share of each later pass respelled in a new alphabet.

    Respelled text has new words with the frequencies and neighbours of real ones. Its share falls
    as one over the root of the pass, so the vocabulary grows ever more slowly, as by Heaps' law.
    The rest is shared between passes, which lets all of it be made before the clock starts.
    """
    rng = random.Random(0)
    passes = [documents]
    for number in range(2, count + 1):
        letters = "".join(rng.sample(string.ascii_lowercase, 26))
        alphabet = str.maketrans(string.ascii_letters, letters + letters.upper())
        respelled = documents.copy()
        for i in rng.sample(range(len(documents)), int(0.3 * len(documents) / number**0.5)):
            respelled[i] = documents[i].translate(alphabet)
        passes.append(respelled)
    return passes


def _fit(vectorizer: Any, stream: Iterator[str]) -> Row:
    return {"terms": len(vectorizer.fit(stream).idf_)}


def _hash(vectorizer: Any, stream: Iterator[str]) -> Row:
    return {"cells": sum(block.nnz for block in vectorizer.transform_batches(stream))}


def _cooccur(vectorizer: Any, stream: Iterator[str]) -> Row:
    matrix = vectorizer.fit_transform(stream)
    return {"terms": matrix.shape[0], "cells": matrix.nnz}


def _run(job: Callable[[Any, Iterator[str]], Row], vectorizer: Any, trial: Trial) -> Row:
    size = corpora.megabytes(trial.documents)
    passes = _passes(trial.documents, math.ceil(_MEGABYTES / trial.shrink / size))

    def stream() -> Iterator[str]:
        for documents in passes:
            yield from documents

    cost, row = cost_of_call(lambda: job(vectorizer, stream()))
    return {
        "MB": size * len(passes),
        "s": cost.seconds,
        "MB/s": size * len(passes) / cost.seconds,
        "peak MB": cost.megabytes,
        "generator alone, s": timing.once(lambda: deque(stream(), maxlen=0))[0],
    } | row


def _workload(
    name: str, job: Callable[[Any, Iterator[str]], Row], make: Callable[[], Any]
) -> Experiment:
    return Experiment(
        name, "dictionary", lambda trial: [in_fresh_process(_run, job, make(), trial)]
    )


WORKLOADS = [
    _workload("stream-fit", _fit, fastvec.TfidfVectorizer),
    _workload("stream-hashing", _hash, fastvec.HashingVectorizer),
    _workload(
        "stream-cooccurrence", _cooccur, partial(fastvec.CooccurrenceVectorizer, min_count=5)
    ),
]
