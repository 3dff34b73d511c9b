"""Replays a call on cores that this machine does not have.

The call runs on one real thread, with the thread pool's own rules for reading ahead and starting
threads. Each task is timed alone, with the kernels of the simulated thread that would take it, and
is put on that thread's clock. A task cannot start before the calling thread has made it, and the
calling thread cannot pass a result that is not ready: those are the dependencies. All that happens
outside tasks is serial, and so are starting a thread and the Python inside each task.

Tasks are taken not to slow each other. Memory bandwidth and shared cache lines are left out, and
each simulated thread finds this core's cache filled by the others.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from heapq import heappop, heappush, heapreplace
from time import perf_counter
from typing import Any
from unittest import mock

import fastvec
from fastvec._documents.text import Chunk, TextChunk
from fastvec._estimator.text import analysis_of
from fastvec._matrix.counting import Counter, collect_rows
from fastvec._runtime import threads
from fastvec._runtime.interrupt import this_thread

# Seconds, rounded up from measurements on the benchmark's machine.
_START = 100e-6  # To start a thread and to end it.
_FIRST_TASK = 100e-6  # From then until it can take a task.

_TIMED_TASKS = 2000


class Steps(defaultdict[str, float]):
    """The calling thread's seconds, by what it was doing."""

    def total(self, kind: str = "") -> float:
        return sum(seconds for step, seconds in self.items() if step.startswith(kind))


def estimate(call: Callable[[], object], cores: int, runs: int) -> Steps:
    """The median of `runs` replays."""
    _task_seconds()  # Measured before the thread pool is replaced.
    return sorted((_replay(call, cores) for _ in range(runs)), key=Steps.total)[runs // 2]


@cache
def _task_seconds() -> float:
    """How long a task holds the GIL, with handing it over: the time of an empty one on two threads.

    That includes the pool's own loop, which a replay times as well, so it errs on the slow side.
    """
    analysis, times = analysis_of(fastvec.CountVectorizer()), []
    for _ in range(5):
        chunks = [TextChunk(0) for _ in range(_TIMED_TASKS)]
        for chunk in chunks:
            chunk.cost = 1 << 20  # Enough to start the second thread.
        with fastvec.config_context(num_threads=2), threads.ThreadPool() as pool:
            start = perf_counter()
            deque(collect_rows(pool, analysis, chunks, Counter(pool).tally), 0)
            times.append(perf_counter() - start)
    return sorted(times)[2] / _TIMED_TASKS


class _Clock:
    """The calling thread's simulated time."""

    def __init__(self) -> None:
        self.steps, self.now, self.step = Steps(float), 0.0, "serial: at the start"
        self.thread = 0  # The simulated thread that is running. The calling one is 0.
        self.read_at = perf_counter()

    def spend(self, seconds: float, step: str) -> None:
        self.now += seconds
        self.steps[step] += seconds

    def catch_up(self) -> None:
        """Count the real time since the simulation last gave the calling thread back."""
        self.spend(perf_counter() - self.read_at, self.step)


class _Cores:
    """Stands in for one pool's queue and threads."""

    def __init__(self, pool: threads.ThreadPool, clock: _Clock) -> None:
        self.pool, self.clock = pool, clock
        self.waiting: deque[tuple[float, Any]] = deque()  # Each job, after when it was made.
        self.free: list[tuple[float, int]] = []  # A heap of the threads, by when they are idle.
        self.running: list[tuple[float, int, Any]] = []  # A heap of the jobs, by when they end.
        self.steps: dict[Any, str] = {}  # What to call the wait for each job.

    def put(self, job: Any) -> None:
        if job is not None:
            self.clock.catch_up()
            if self.free:
                self.clock.spend(_task_seconds(), "serial: Python in tasks")
            self.waiting.append((self.clock.now, job))
            self.steps[job] = f"tasks: {_name(job.series.work)}"
            self.advance()
            self.clock.read_at = perf_counter()

    def start_worker(self) -> bool:
        self.clock.catch_up()
        self.clock.spend(_START, "serial: starting threads")
        self.pool._workers.append(mock.NonCallableMock(["stopped", "join"], join=int))
        heappush(self.free, (self.clock.now + _FIRST_TASK, len(self.pool._workers)))
        self.clock.read_at = perf_counter()
        return True

    def finish(self, job: Any) -> Any:
        self.clock.catch_up()
        step = self.steps.pop(job)
        self.advance()
        while job in self.pool._unfinished:
            if self.waiting:
                self.clock.spend(self.run(other := self.waiting.popleft()[1], 0), step)
                self.pool._unfinished.discard(other)
            else:
                self.clock.spend(self.running[0][0] - self.clock.now + 1e-9, step)
            self.advance()
        self.clock.read_at = perf_counter()
        return job.outcome()

    def advance(self) -> None:
        """Do what the other threads have begun by now."""
        while self.waiting and self.free and self.free[0][0] <= self.clock.now:
            (made, job), (idle, thread) = self.waiting.popleft(), self.free[0]
            end = max(made, idle) + self.run(job, thread)
            heapreplace(self.free, (end, thread))
            heappush(self.running, (end, id(job), job))
        while self.running and self.running[0][0] <= self.clock.now:
            self.pool._unfinished.discard(heappop(self.running)[2])

    def run(self, job: Any, thread: int) -> float:
        self.clock.thread, this_thread.arena = thread, self.pool._arena
        task, start = job.task, perf_counter()
        job.run(set())
        end = perf_counter()
        if isinstance(task, Chunk):  # Dropping its references to documents takes the GIL.
            del task
            self.clock.spend(perf_counter() - end, "serial: dropping references")
        else:
            del task
            end = perf_counter()
        self.clock.thread, this_thread.arena = 0, None
        return end - start


def _name(work: Any) -> str:
    return getattr(work, "__qualname__", type(work).__name__).replace(".<locals>", "")


def _replay(call: Callable[[], object], cores: int) -> Steps:
    real_init, real_map = threads.ThreadPool.__init__, threads.ThreadPool.map

    def init(pool: Any) -> None:
        real_init(pool)
        pool._waiting = _Cores(pool, clock)

    def labelled_map(pool: Any, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        clock.catch_up()
        clock.read_at, clock.step = perf_counter(), f"serial: feeding {_name(work)}"
        yield from real_map(pool, work, tasks)
        clock.catch_up()
        clock.read_at, clock.step = perf_counter(), f"serial: after {_name(work)}"

    with (
        fastvec.config_context(num_threads=cores),
        mock.patch.multiple(threads, get_ident=lambda: clock.thread),
        mock.patch.multiple(
            threads.ThreadPool,
            __init__=init,
            map=labelled_map,
            _start_worker=lambda pool: pool._waiting.start_worker(),
            _finish=lambda pool, job: pool._waiting.finish(job),
        ),
    ):
        clock = _Clock()
        _result = call()  # Freed off the clock.
        clock.catch_up()
    return clock.steps
