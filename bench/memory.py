"""Growth of peak resident memory during one call, each in a fresh process. Needs Linux."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import fastvec
from bench import checks, runner, workloads
from bench.checks import Output
from bench.comparison import Comparison, Side, versus_sklearn
from bench.processes import Cost, cost_of_call, in_fresh_process, matrix_megabytes
from bench.runner import Experiment, Row, Trial


def _fit_on_generator(name: str, passes: int) -> Comparison:
    def job(make: Callable[[], Any]) -> Side:
        return lambda documents: lambda: make().fit(d for _ in range(passes) for d in documents)

    return replace(versus_sklearn(name, "", workloads.TFIDF, job), check=checks.same_model)


_COMPARISONS = {
    comparison.name: comparison
    for comparison in (
        workloads.PLAIN_TFIDF,
        workloads.PRUNED_BIGRAMS,
        workloads.top_terms("trigrams-max-features", "", 50_000, ngram_range=(1, 3)),
        _fit_on_generator("fit-generator-one-pass", 1),
        _fit_on_generator("fit-generator-ten-passes", 10),
        workloads.PLAIN_HASHING,
        workloads.COOCCURRENCE,
    )
}


def _cost(name: str, side: str, trial: Trial) -> tuple[Cost, Any]:
    return cost_of_call(getattr(_COMPARISONS[name], side)(trial.documents))


def _measure(name: str, trial: Trial) -> Iterator[Row]:
    cost, result = in_fresh_process(_cost, name, "ours", trial)
    row: Row = {"peak MB": cost.megabytes}
    if trial.baseline:
        baseline, expected = in_fresh_process(_cost, name, "baseline", trial)
        _COMPARISONS[name].verify(trial.documents, result, expected)
        row["baseline peak MB"] = baseline.megabytes
        row["share of baseline's"] = cost.megabytes / baseline.megabytes
        row["baseline"] = _COMPARISONS[name].against
    if isinstance(result, Output):
        row["result MB"] = matrix_megabytes(result.matrix)
    yield row


def _hash_in_batches(documents: list[str]) -> Callable[[], object]:
    vectorizer = fastvec.HashingVectorizer()
    return lambda: deque(vectorizer.transform_batches(iter(documents)), maxlen=0)


def _fit_with_vocabulary(documents: list[str]) -> Callable[[], object]:
    with fastvec.config_context(num_threads=1):
        terms = fastvec.CountVectorizer().fit(documents).get_feature_names_out().tolist()
    return partial(fastvec.TfidfVectorizer(vocabulary=terms).fit, documents)


def _learn(method: str, **parameters: Any) -> Side:
    return lambda documents: partial(
        getattr(fastvec.TfidfVectorizer(**parameters), method), documents
    )


_THREADED: dict[str, Side] = {
    **{name: comparison.ours for name, comparison in _COMPARISONS.items() if "passes" not in name},
    "bigrams-fit": _learn("fit", ngram_range=(1, 2)),
    "bigrams-partial-fit": _learn("partial_fit", ngram_range=(1, 2)),
    "char-wb-fit": _learn("fit", analyzer="char_wb", ngram_range=(3, 5)),
    "fixed-vocabulary-fit": _fit_with_vocabulary,
    "hashing-in-batches": _hash_in_batches,
}
_MANY_THREADS = 64


def _peak(name: str, threads: int, trial: Trial) -> float:
    call = _THREADED[name](trial.documents)
    with fastvec.config_context(num_threads=threads):
        return cost_of_call(call)[0].megabytes


def _measure_threads(name: str, trial: Trial) -> Iterator[Row]:
    one, many = (in_fresh_process(_peak, name, threads, trial) for threads in (1, _MANY_THREADS))
    yield {
        "one thread, MB": one,
        f"{_MANY_THREADS} threads, MB": many,
        "MB more for each thread": (many - one) / _MANY_THREADS,
    }


TABLES = {
    "memory": [Experiment(name, "dictionary", partial(_measure, name)) for name in _COMPARISONS],
    "memory-by-threads": [
        Experiment(f"{name}-threads", "dictionary", partial(_measure_threads, name))
        for name in _THREADED
    ],
}

if __name__ == "__main__":
    sys.exit(runner.main(__doc__, TABLES))
