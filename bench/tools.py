"""Other fast tools beside scikit-learn, on the jobs that they share with fastvec."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse

from bench import timing, workloads
from bench.checks import Output
from bench.comparison import Comparison, Side, plain
from bench.runner import Experiment, Row, Trial


def _polars_counts(documents: list[str]) -> Output:
    import polars as pl

    term = pl.col("term")
    cells = (
        pl.LazyFrame({"term": documents})
        .with_row_index("row")
        .with_columns(term.str.to_lowercase().str.extract_all(r"\w\w+"))
        .explode("term")
        .drop_nulls()
        .group_by("row", "term")
        .len()
        .collect()
    )
    terms = cells["term"].unique().sort()
    columns = cells["term"].cast(pl.Enum(terms)).to_physical()
    matrix = scipy.sparse.csr_matrix(
        (cells["len"].to_numpy(), (cells["row"].to_numpy(), columns.to_numpy())),
        shape=(len(documents), len(terms)),
        dtype=np.int64,
    )
    return Output(matrix, terms.to_list())


def _lenlp(class_name: str, **parameters: Any) -> Side:
    def prepare(documents: list[str]) -> Callable[[], Output]:
        from lenlp import sparse

        make = partial(getattr(sparse, class_name), **parameters)
        return lambda: Output(make().fit_transform(documents), [])

    return prepare


def _measure(comparison: Comparison, others: dict[str, Side], trial: Trial) -> Iterator[Row]:
    """Other tools cut words their own way, so each row shows the size of the tool's result."""
    tools = {"fastvec": comparison.ours} | others
    calls = [side(trial.documents) for side in (comparison.baseline, *tools.values())]
    (baseline_seconds, expected), *timed = timing.alternate(calls, trial.runs)
    for tool, (seconds, result) in zip(tools, timed, strict=True):
        if tool == "fastvec":
            comparison.verify(trial.documents, result, expected)
        yield {
            "tool": tool,
            "ms": seconds * 1e3,
            "speed-up": baseline_seconds / seconds,
            "baseline": comparison.against,
            "columns": result.matrix.shape[1],
            "cells": result.matrix.nnz,
        }


_OTHERS = [
    (workloads.PLAIN_COUNT, {"Polars": plain(_polars_counts), "lenlp": _lenlp("CountVectorizer")}),
    (workloads.PLAIN_TFIDF, {"lenlp": _lenlp("TfidfVectorizer")}),
    (workloads.BIGRAMS, {"lenlp": _lenlp("TfidfVectorizer", ngram_range=(1, 2))}),
    (
        workloads.CHAR_WB,
        {"lenlp": _lenlp("TfidfVectorizer", analyzer="char_wb", ngram_range=(3, 5))},
    ),
    (workloads.BM25, {"lenlp": _lenlp("BM25Vectorizer")}),
]
TOOLS = [Experiment(job.name, job.corpora, partial(_measure, job, rest)) for job, rest in _OTHERS]
