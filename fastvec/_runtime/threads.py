"""Runs kernels on several threads while the user's own code stays on the calling one."""

import _thread
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Generic, Self, TypeVar

from fastvec._runtime.config import thread_count
from fastvec._runtime.interrupt import this_thread

Task = TypeVar("Task")
Result = TypeVar("Result")

# Enough that one slow task idles nobody, few enough that a stream is never read far ahead.
_TASKS_AHEAD_PER_THREAD = 4
_WAIT_SECONDS = 0.1  # Windows delivers Ctrl-C only between waits.


class ThreadPool:
    """The calling thread and its helpers, for the length of one ``with`` block.

    Helpers start only when tasks pile up, and none outlives the block, so small calls pay
    nothing and a later ``fork`` inherits nothing.
    """

    def __init__(self) -> None:
        self._waiting: SimpleQueue[_Job | None] = SimpleQueue()
        self._helpers: list[_Helper] = []
        self._size = 0

    @property
    def size(self) -> int:
        # Python 3.11's `cached_property` has one lock for all pools, which a fork could find held.
        self._size = self._size or thread_count()
        return self._size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for helper in self._helpers:
            helper.stopped = True
            self._waiting.put(None)
        for helper in self._helpers:
            helper.join()

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield ``work(task)`` in order. Only the calling thread advances `tasks`.

        Each thread takes its tasks in order too, and the earliest task's error is the one raised.
        """
        jobs: deque[_Job] = deque()
        series = _Series(work)
        for number, task in enumerate(tasks):
            jobs.append(_Job(series, number, task))
            self._waiting.put(jobs[-1])
            if self._waiting.qsize() > 1 and len(self._helpers) + 1 < self.size:
                self._start_helper()
            ahead = _TASKS_AHEAD_PER_THREAD * len(self._helpers) + 1
            while len(jobs) > ahead:
                yield self._finish(jobs.popleft())
        while jobs:
            yield self._finish(jobs.popleft())

    def run(self, work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """`map`, for work that writes its result in place."""
        deque(self.map(work, tasks), maxlen=0)

    def _start_helper(self) -> None:
        self._helpers.append(_Helper(self._waiting))  # First, in case Ctrl-C comes as it starts.
        try:
            self._helpers[-1].start()
        except RuntimeError:  # The system has no thread to spare: go on with those we have.
            self._helpers.pop()
            self._size = len(self._helpers) + 1

    def _finish(self, job: "_Job") -> Any:
        with suppress(Empty):
            while job.unfinished.locked() and (other := self._waiting.get_nowait()):
                other.run()
        while not job.unfinished.acquire(timeout=_WAIT_SECONDS):
            if any(helper.is_lost for helper in self._helpers):
                raise RuntimeError("A call that began before fork cannot go on in the child.")
        return job.outcome()


class PerThread(Generic[Result]):
    """One ``make()`` for each thread that asks."""

    def __init__(self, make: Callable[[], Result]) -> None:
        self._make = make
        self._made: dict[int, Result] = {}

    def get(self) -> Result:
        thread = threading.get_ident()
        if thread not in self._made:
            self._made[thread] = self._make()
        return self._made[thread]

    def discard(self) -> None:
        """Give this thread a new one next time."""
        del self._made[threading.get_ident()]

    def take_all(self) -> list[Result]:
        made, self._made = self._made, {}
        return list(made.values())


class _Series:
    """What the jobs of one `map` share."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self.work = work
        self.failed = sys.maxsize  # The number of a job that raised.


class _Job:
    __slots__ = ("error", "number", "result", "series", "task", "unfinished")

    def __init__(self, series: _Series, number: int, task: Any) -> None:
        self.series, self.number, self.task = series, number, task
        self.result: Any = None
        self.error: BaseException | None = None
        self.unfinished = threading.Lock()
        self.unfinished.acquire()

    def run(self) -> None:
        try:
            # A kernel that has raised is left mid-document, and is not safe to feed again.
            if self.number < self.series.failed:
                self.result = self.series.work(self.task)
        except BaseException as error:
            self.error, self.series.failed = error, self.number
            if not isinstance(error, Exception) and not hasattr(this_thread, "helper"):
                raise  # Ctrl-C does not wait its turn.
        finally:
            self.task = None
            self.unfinished.release()

    def outcome(self) -> Any:
        if self.error is not None:
            try:
                raise self.error
            finally:  # Its traceback leads back here, and a cycle would keep the call's memory.
                self.error = None
        result, self.result = self.result, None
        return result


class _Helper:
    """A bare thread, because `threading` waits for ever for one that has no memory to begin."""

    def __init__(self, waiting: "SimpleQueue[_Job | None]") -> None:
        self._waiting, self._process = waiting, os.getpid()
        self._begun, self._working = threading.Lock(), threading.Lock()
        self.stopped = False  # Long kernels poll this, and stop early.

    @property
    def is_lost(self) -> bool:
        """`fork` and the interpreter's exit both drop a thread wherever it is."""
        return os.getpid() != self._process or sys.is_finalizing()

    def start(self) -> None:
        self._begun.acquire()
        _thread.start_new_thread(self._run, ())
        self._begun.acquire(timeout=_WAIT_SECONDS)

    def join(self) -> None:
        if not self.is_lost:
            with self._working:
                pass

    def _run(self) -> None:
        with self._working:
            this_thread.helper = self
            self._begun.release()
            while not self.stopped and (job := self._waiting.get()) and not self.stopped:
                job.run()
