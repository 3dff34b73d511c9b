"""An estimate of how each job scales to more cores than this machine has. See `bench.replay`.

"Serial" is the share of the time on one core that goes on steps which one thread does alone, as the
job is divided for this machine's cores. The speed-ups also bear the costs that grow with the cores,
such as starting threads and waiting for the last task. "Model error" compares the estimate for this
machine's cores with a real run on them. ``python -m bench.serial NAME CORPUS CORES`` shows where
one job's estimated time goes.
"""

import sys
from collections.abc import Iterator
from functools import partial

from bench import corpora, timing, workloads
from bench.comparison import Comparison, versus_sklearn
from bench.replay import estimate
from bench.runner import Experiment, Row, Trial
from fastvec._runtime.config import thread_count

_CORES = (8, 16, 64)
_JOBS = (
    workloads.PLAIN_COUNT,
    workloads.PLAIN_TFIDF,
    workloads.TRANSFORM,
    workloads.PLAIN_HASHING,
    workloads.BIGRAMS,
    workloads.PRUNED_BIGRAMS,
    workloads.CHAR_WB,
    versus_sklearn("char-3", "names", workloads.TFIDF, analyzer="char", ngram_range=(3, 3)),
    versus_sklearn(
        "stop-words-accents-pattern",
        "manual",
        workloads.TFIDF,
        stop_words="english",
        strip_accents="unicode",
        token_pattern=r"\b[a-zA-Z]{3,}\b",
    ),
    next(job for job in workloads.SPEED if isinstance(job, Comparison) and job.name == "stemming"),
    workloads.COOCCURRENCE,
)


def _measure(comparison: Comparison, trial: Trial) -> Iterator[Row]:
    call, here = comparison.ours(trial.documents), thread_count()
    measured, _ = timing.median(call, trial.runs)
    runs = min(trial.runs, 3)
    steps = {cores: estimate(call, cores, runs) for cores in {1, here, *_CORES}}
    seconds = {cores: steps[cores].total() for cores in steps}
    yield {
        "one core, ms": seconds[1] * 1e3,
        **{f"speed-up on {cores}": seconds[1] / seconds[cores] for cores in _CORES},
        "serial, %": 100 * steps[here].total("serial") / seconds[1],
        "model error, %": 100 * (seconds[here] / measured - 1),
    }


def _explain(name: str, corpus: str, cores: str) -> None:
    call = next(job for job in _JOBS if job.name == name).ours(corpora.load(corpus))
    call()
    steps = estimate(call, int(cores), 3)
    for step, seconds in [*steps.items(), ("in all", steps.total())]:
        if seconds > steps.total() / 200:
            print(f"{seconds * 1e3:8.2f} ms  {step}")


SERIAL = [Experiment(job.name, job.corpora, partial(_measure, job)) for job in _JOBS]

if __name__ == "__main__":
    _explain(*sys.argv[1:])
