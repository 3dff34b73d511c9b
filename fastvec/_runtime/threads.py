"""The thread pool, which runs kernels while the user's own code stays on the calling thread."""

import _thread
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from queue import Empty, SimpleQueue
from threading import Lock, get_ident
from time import perf_counter
from types import GeneratorType
from typing import Any, Generic, Self, TypeVar

from fastvec._runtime.config import thread_count
from fastvec._runtime.interrupt import this_thread
from fastvec._runtime.memory import Arena

Task = TypeVar("Task")
Result = TypeVar("Result")

READ_AHEAD_BYTES = 32 << 20
_TASKS_AHEAD_PER_THREAD = 3  # Beyond one for each thread, so that a slow task idles nobody.
_MOST_TASKS_AHEAD = 16
_THREAD_COST = 1 << 16  # Starting a thread and its kernels takes as long as reading this much text.
_BYTES_PER_SECOND = 400e6  # Of plain text, to give a cost to a task that states none.
_WAIT_SECONDS = 0.1  # Windows delivers Ctrl-C only between waits.


class ThreadPool:
    """The calling thread and its workers, for the length of one ``with`` block.

    Workers start only when tasks pile up, and none outlives the block, so small calls pay
    nothing and a later ``fork`` inherits nothing.
    """

    def __init__(self) -> None:
        self._waiting: SimpleQueue[_Job | None] = SimpleQueue()
        self._unfinished: set[_Job] = set()
        self._workers: list[_Worker] = []
        self._sources: list[GeneratorType[Any, Any, Any]] = []
        self._arena = Arena()
        self._size = 0
        self._cost: int | None = None  # Of the tasks so far, once one has stated its own.

    @property
    def size(self) -> int:
        """The most threads that it may use, with the calling one."""
        # Python 3.11's `cached_property` has one lock for all pools, which a fork could find held.
        self._size = self._size or thread_count()
        return self._size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.stopped = True
            self._waiting.put(None)
        for worker in self._workers:
            worker.join()
        # A traceback would keep them, and their files, open.
        while self._sources:
            self._sources.pop().close()

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield ``work(task)`` in order. Only the calling thread advances `tasks`.

        Each thread takes its tasks in order too, and the earliest task's error is the one raised.
        A generator of tasks is closed with the pool. A task may have two attributes: `nbytes`, the
        memory that it holds, which limits reading ahead; and `cost`, its work as bytes of plain
        text, which limits the threads.
        """
        if isinstance(tasks, GeneratorType):
            self._sources = [*(s for s in self._sources if s.gi_frame is not None), tasks]
        jobs: deque[_Job] = deque()
        series, held, unfinished = _Series(work), 0, self._unfinished
        for number, task in enumerate(tasks):
            jobs.append(job := _Job(series, number, task))
            del task
            unfinished.add(job)
            self._waiting.put(job)
            held += job.nbytes
            if job.cost is not None:
                self._cost = (self._cost or 0) + job.cost
            workers = len(self._workers)
            if workers + 1 < len(unfinished) and workers + 1 != self._size:
                workers += self._pays_to_grow(job) and self._start_worker()
            ahead = 1 + workers + min(_TASKS_AHEAD_PER_THREAD * workers, _MOST_TASKS_AHEAD)
            while len(jobs) > ahead or (held > READ_AHEAD_BYTES and len(jobs) > min(workers, 1)):
                held -= (job := jobs.popleft()).nbytes
                yield self._finish(job)
                if job.cost is None and self._cost is not None:
                    self._cost += int(job.seconds * _BYTES_PER_SECOND)
        while jobs:
            yield self._finish(jobs.popleft())

    def run(self, work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """`map`, for work that writes its result in place."""
        deque(self.map(work, tasks), maxlen=0)

    def _pays_to_grow(self, job: "_Job") -> bool:
        """Whether the work so far is worth another thread. Work of unknown cost always is."""
        threads = len(self._workers) + 1
        if threads >= self.size:
            return False
        if self._cost is None or (job.cost is None and threads == 1):
            return True
        # T threads take cost / T + T * _THREAD_COST, which is least when T is the ratio's root.
        return threads * threads * _THREAD_COST <= self._cost

    def _start_worker(self) -> bool:
        # It is listed first, in case Ctrl-C comes as it starts.
        self._workers.append(worker := _Worker(self._waiting, self._unfinished, self._arena))
        try:
            worker.start()
        except RuntimeError:  # The system has no thread to spare: go on with those we have.
            self._workers.pop()
            self._size = len(self._workers) + 1
            return False
        return True

    def _finish(self, job: "_Job") -> Any:
        """Run waiting jobs until this one is done, and give its result."""
        self._check_workers()  # A kernel could wait for ever on one that is lost.
        if job not in self._unfinished:
            return job.outcome()
        outer, this_thread.arena = this_thread.arena, self._arena
        try:
            while job in self._unfinished and (other := self._waiting.get_nowait()):
                other.run(self._unfinished)
        except Empty:
            pass
        finally:
            this_thread.arena = outer
        while job in self._unfinished and not job.done.acquire(timeout=_WAIT_SECONDS):
            self._check_workers()
            if any(worker.starved for worker in self._workers):
                raise MemoryError("A thread had no memory to begin its task.")
        return job.outcome()

    def _check_workers(self) -> None:
        if self._workers and self._workers[0].is_lost:
            raise RuntimeError("A call that began before fork cannot go on in the child.")


class PerThread(Generic[Result]):
    """One ``make()`` for each thread that asks."""

    def __init__(self, make: Callable[[], Result]) -> None:
        self._make = make
        self._made: dict[int, Result] = {}

    def get(self) -> Result:
        thread = get_ident()
        if thread not in self._made:
            self._made[thread] = self._make()
        return self._made[thread]

    def take_all(self) -> list[Result]:
        made, self._made = self._made, {}
        return list(made.values())


class _Series:
    """What the jobs of one `map` share."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work
        self.failed: list[int] = []  # The numbers of the jobs that raised.


class _Job:
    """A task on its way through the pool."""

    __slots__ = ("cost", "done", "error", "nbytes", "number", "result", "seconds", "series", "task")

    def __init__(self, series: _Series, number: int, task: Any) -> None:
        self.series, self.number, self.task = series, number, task
        self.nbytes: int = getattr(task, "nbytes", 0)
        self.cost: int | None = getattr(task, "cost", None)
        self.seconds = 0.0
        self.result: Any = None
        self.error: BaseException | None = None
        self.done = Lock()  # Released when it is.
        self.done.acquire()

    def run(self, unfinished: "set[_Job]") -> None:
        try:
            # A kernel that has raised is left mid-document, and is not safe to feed again.
            if not self.series.failed or self.number < min(self.series.failed):
                start = perf_counter()
                self.result = self.series.work(self.task)
                self.seconds = perf_counter() - start
        except BaseException as error:
            self.error = error
            self.series.failed.append(self.number)
            if not isinstance(error, Exception) and this_thread.worker is None:
                raise  # Ctrl-C does not wait its turn.
        finally:
            del self.task, self.series  # An idle thread keeps its last job, but not these.
            unfinished.discard(self)
            self.done.release()

    def outcome(self) -> Any:
        if self.error is not None:
            try:
                raise self.error
            finally:  # Its traceback leads back here, and a cycle would keep the call's memory.
                self.error = None
        result, self.result = self.result, None
        return result


class _Worker:
    """A bare thread, because `threading` waits for ever for one that has no memory to begin."""

    def __init__(
        self, waiting: "SimpleQueue[_Job | None]", unfinished: set[_Job], arena: Arena
    ) -> None:
        self._waiting, self._unfinished, self._arena = waiting, unfinished, arena
        self._process = os.getpid()
        self._begun, self._working = Lock(), Lock()
        self.stopped = False  # Long kernels poll this, and stop early.
        self.starved = False

    @property
    def is_lost(self) -> bool:
        """Whether `fork` or the interpreter's exit has dropped the thread, wherever it was."""
        return os.getpid() != self._process or sys.is_finalizing()

    def start(self) -> None:
        self._begun.acquire()
        _thread.start_new_thread(self._run, ())

    def join(self) -> None:
        # The cycle collector can close an abandoned iterator, and its pool, on this very thread.
        if not self.is_lost and this_thread.worker is not self:
            self._begun.acquire(timeout=_WAIT_SECONDS)
            with self._working:
                pass

    def _run(self) -> None:
        with self._working:
            self._begun.release()
            this_thread.worker, this_thread.arena = self, self._arena
            try:
                while not self.stopped and (job := self._waiting.get()) and not self.stopped:
                    job.run(self._unfinished)
            except MemoryError:  # Outside the task itself, so its job may never be done.
                self.starved = True
            this_thread.worker = this_thread.arena = None
