"""The same documents in each container, against a list."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import fastvec
from bench import checks, timing
from bench.checks import Output
from bench.runner import Experiment, Row, Trial
from bench.sweep import SIZES

# NumPy's "U" pads every document to the longest one, so it suits only short text.
_LONGEST_PADDED = 500


def _builders() -> dict[str, Callable[[list[str]], Any]]:
    """Each container is built off the clock."""
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    return {
        "list": list,
        "generator": list,
        "NumPy object": partial(np.array, dtype=object),
        "NumPy StringDType": partial(np.array, dtype="T"),
        "NumPy U": np.array,
        "pandas object": partial(pd.Series, dtype=object),
        "pandas Arrow": partial(pd.Series, dtype="string[pyarrow]"),
        "Polars": pl.Series,
        "Arrow": pa.array,
    }


def _measure(class_name: str, trial: Trial) -> Iterator[Row]:
    def call(name: str, container: Any) -> Output:
        documents = (text for text in container) if name == "generator" else container
        vectorizer = getattr(fastvec, class_name)()
        return Output(vectorizer.fit_transform(documents), vectorizer)

    for size, resize in SIZES.items():
        for name, build in _builders().items():
            if name == "NumPy U" and max(map(len, trial.documents)) > _LONGEST_PADDED:
                continue
            # Copies, because some containers leave a UTF-8 form on the strings that they read.
            container = build([text.encode().decode() for text in resize(trial.documents)])
            seconds, result = timing.median(partial(call, name, container), trial.runs)
            if name == "list":
                list_seconds, expected = seconds, result
            else:
                checks.same_output(result, expected, tolerance=0)
            yield {
                "size": size,
                "container": name,
                "ms": seconds * 1e3,
                "time over list's": seconds / list_seconds,
            }


CONTAINERS = [
    Experiment(name, corpora, partial(_measure, class_name))
    for name, corpora, class_name in [
        ("tfidf", "dictionary names", "TfidfVectorizer"),
        ("hashing", "dictionary", "HashingVectorizer"),
        ("cooccurrence", "dictionary", "CooccurrenceVectorizer"),
    ]
]
