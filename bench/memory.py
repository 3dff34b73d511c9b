"""Growth of peak resident memory during one call, each in a fresh process. Needs Linux."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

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


if __name__ == "__main__":
    memory = [Experiment(name, "dictionary", partial(_measure, name)) for name in _COMPARISONS]
    sys.exit(runner.main(__doc__, {"memory": memory}))
