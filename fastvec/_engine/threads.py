"""Runs kernels on several threads while the user's own code stays on the calling one."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any, Generic, Self, TypeVar

from fastvec._engine.config import thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

# Enough that one slow task idles nobody, few enough that a stream is never read far ahead.
_TASKS_AHEAD_PER_THREAD = 4


class Crew:
    """The calling thread and its helpers, for the length of one ``with`` block.

    Helpers start only when tasks pile up, and none outlives the block, so small calls pay
    nothing and a later ``fork`` inherits nothing.
    """

    def __init__(self) -> None:
        self._waiting: SimpleQueue[_Job | None] = SimpleQueue()
        self._helpers: list[_Helper] = []

    @cached_property
    def size(self) -> int:
        return thread_count()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for helper in self._helpers:
            helper.dismissed = True
            self._waiting.put(None)
        for helper in self._helpers:
            helper.join()

    def map(self, work: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Yield ``work(task)`` in order. Only the calling thread advances `tasks`.

        Each thread takes its tasks in order too, and the earliest task's error is the one raised.
        """
        jobs: deque[_Job] = deque()
        for task in tasks:
            jobs.append(_Job(work, task))
            self._waiting.put(jobs[-1])
            if self._waiting.qsize() > 1 and len(self._helpers) + 1 < self.size:
                self._hire()
            ahead = _TASKS_AHEAD_PER_THREAD * len(self._helpers) + 1
            while len(jobs) > ahead:
                yield self._finish(jobs.popleft())
        while jobs:
            yield self._finish(jobs.popleft())

    def run(self, work: Callable[[Task], object], tasks: Iterable[Task]) -> None:
        """`map`, for work that writes its result in place."""
        deque(self.map(work, tasks), maxlen=0)

    def _hire(self) -> None:
        helper = _Helper(self._waiting)
        try:
            helper.start()
        except RuntimeError:  # The system has no thread to spare: go on with those we have.
            self.size = len(self._helpers) + 1
        else:
            self._helpers.append(helper)

    def _finish(self, job: "_Job") -> Any:
        with suppress(Empty):
            while job.unfinished.locked() and (other := self._waiting.get_nowait()):
                other.run()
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


class _Job:
    __slots__ = ("error", "result", "task", "unfinished", "work")

    def __init__(self, work: Callable[[Any], Any], task: Any) -> None:
        self.work, self.task = work, task
        self.result: Any = None
        self.error: Exception | None = None
        self.unfinished = threading.Lock()
        self.unfinished.acquire()

    def run(self) -> None:
        try:
            self.result = self.work(self.task)
        except Exception as error:
            self.error = error
        finally:
            self.task = None
            self.unfinished.release()

    def outcome(self) -> Any:
        # Windows delivers Ctrl-C only between waits.
        while not self.unfinished.acquire(timeout=0.1):
            pass
        if self.error is not None:
            raise self.error
        result, self.result = self.result, None
        return result


class _Helper(threading.Thread):
    def __init__(self, waiting: "SimpleQueue[_Job | None]") -> None:
        super().__init__(name="fastvec", daemon=True)
        self._waiting = waiting
        self.dismissed = False  # Long kernels poll this, and stop early.

    def run(self) -> None:
        while (job := self._waiting.get()) and not self.dismissed:
            job.run()
