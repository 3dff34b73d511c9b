"""The share of each job that more cores cannot shorten, measured two ways on an idle machine.

"From scaling" is the Karp-Flatt metric: Amdahl's law, solved for the serial share, from the
median times on one thread and on all n. It counts everything that fails to scale, such as the
GIL, memory bandwidth and uneven tasks. But it misses serial work that n threads can still hide,
such as reading the next documents, and on two threads it doubles any error in the ratio.

"Outside tasks" is the share of the process's CPU time that is not spent in tasks which the thread
pool can run side by side. It counts the hidden serial work and does not depend on the ratio, but
it takes a task to scale perfectly, and counts BLAS, held to one thread for this, as serial.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any
from unittest import mock

from threadpoolctl import threadpool_limits

import fastvec
from bench import timing, workloads
from bench.comparison import Comparison
from bench.runner import Experiment, Row, Trial
from fastvec._runtime.config import thread_count
from fastvec._runtime.threads import ThreadPool


def _share_outside_tasks(call: Callable[[], Any]) -> float:
    real_map = ThreadPool.map
    groups: list[list[float]] = []

    def clocked_map(
        pool: ThreadPool, work: Callable[[Any], Any], tasks: Iterable[Any]
    ) -> Iterator[Any]:
        groups.append(group := [])

        def clocked(task: Any) -> Any:
            start = time.thread_time()
            result = work(task)
            group.append(time.thread_time() - start)
            return result

        return real_map(pool, clocked, tasks)

    with mock.patch.object(ThreadPool, "map", clocked_map), threadpool_limits(1):
        start = time.process_time()
        _result = call()  # Freed off the clock.
        total = time.process_time() - start
    return 1 - sum(sum(group) for group in groups if len(group) > 1) / total


def _measure(comparison: Comparison, trial: Trial) -> Iterator[Row]:
    if (threads := thread_count()) == 1:
        raise SystemExit("The serial share needs at least two cores.")
    call = comparison.ours(trial.documents)
    together, _ = timing.median(call, trial.runs)
    with fastvec.config_context(num_threads=1), threadpool_limits(1):
        alone, _ = timing.median(call, trial.runs)
    outside = statistics.median(_share_outside_tasks(call) for _ in range(min(trial.runs, 3)))
    yield {
        "one thread, ms": alone * 1e3,
        "all threads, ms": together * 1e3,
        "from scaling, %": 100 * (threads * together / alone - 1) / (threads - 1),
        "outside tasks, %": 100 * outside,
    }


SERIAL = [
    Experiment(job.name, job.corpora, partial(_measure, job))
    for job in (
        workloads.PLAIN_COUNT,
        workloads.PLAIN_TFIDF,
        workloads.TRANSFORM,
        workloads.PLAIN_HASHING,
        workloads.COOCCURRENCE,
        workloads.BIGRAMS,
        workloads.CHAR_WB,
        workloads.BM25,
        workloads.WORD_VECTORS,
    )
]
