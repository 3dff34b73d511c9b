"""Runs a Python function over many items in joblib's worker processes."""

import hashlib
import itertools
import multiprocessing
import os
import pickle
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from fastvec._runtime.config import config_context, process_count, thread_count

Item = TypeVar("Item")
Result = TypeVar("Result")

_TASK_SECONDS = 0.05  # Long beside the cost of sending a task, short beside a job worth sending.
_LARGEST_TASK = 1 << 18  # Characters.
_READ_AHEAD = 1 << 20  # Characters for each process.
_ITEM_SIZE = 32  # What an item weighs beside its characters.
_TASKS_PER_PROCESS = 2  # As many as loky's queue takes.
_SMALL_PICKLE = 1 << 16  # A larger function is sent only to a worker that turns out to lack it.
_FIRST_CHECKS_SECONDS = 0.02
_CHECKED_SHARE = 0.01  # Of a call's time after that.
_IDLE_SECONDS = 300
_WAIT_SECONDS = 0.1  # Windows delivers Ctrl-C only between waits.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_in_use = threading.Lock()  # The workers serve one call at a time.
_warm: dict[tuple[object, ...], "_Workers"] = {}  # At most one set, by what it began with.
_known: dict[bytes, Callable[[Any, int], Any]] = {}  # In a worker: the last function, by digest.


class _Workers:
    """Processes apart from those that `joblib.Parallel` reuses, which killing must not disturb."""

    def __init__(self, count: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        threads = str(max(thread_count() // count, 1))
        limits = {name: os.environ.get(name, threads) for name in _THREAD_LIMITS}
        self.count = count
        self._executor = ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, env=limits)
        self._last: Future[Any] | None = None

    def submit(self, function: Callable[..., Result], *arguments: object) -> Future[Result]:
        self._last = future = self._executor.submit(function, *arguments)
        return future

    def answer(self) -> bool:
        """Whether they still work. One may have been killed while it was idle."""
        try:
            return self.submit(bool, True).result()
        except BrokenExecutor:
            return False

    def kill(self) -> None:
        # loky's own thread fails if it is told this before it has queued every task.
        deadline = time.monotonic() + _WAIT_SECONDS * 5
        while self._last and not (self._last.running() or self._last.done()):
            if time.monotonic() > deadline:
                break
            time.sleep(0.001)
        self._executor.shutdown(kill_workers=True)


class _Outcome(NamedTuple):
    results: list[Any]
    seconds: float


@dataclass
class _Task:
    first: int
    items: list[Any]
    size: int
    future: Future[_Outcome | None]

    def outcome(self) -> _Outcome:
        try:
            outcome = self.future.result()
        except pickle.PicklingError as error:
            raise TypeError(
                f"Documents {self.first} to {self.first + len(self.items) - 1} cannot be pickled "
                "for a worker process. Set num_processes=1."
            ) from error
        assert outcome is not None
        return outcome


class _Checker:
    """Repeats a sample of the workers' items here, as workers lack this process's module state."""

    def __init__(self, function: Callable[[Any, int], Any], processes: int) -> None:
        self._function, self._share = function, _CHECKED_SHARE / processes
        self._seconds = _FIRST_CHECKS_SECONDS  # That it may still spend.

    def results(self, task: _Task) -> list[Any]:
        results, seconds = task.outcome()
        self._seconds += seconds * self._share
        for position, item, result in zip(itertools.count(task.first), task.items, results):
            if self._seconds <= 0:
                break
            start = time.perf_counter()
            if _comparable(self._function(item, position)) != _comparable(result):
                raise RuntimeError(
                    f"Your callables give another result for document {position} in a worker "
                    "process than in this one. A worker imports modules afresh, so pass an object "
                    "that carries its state, such as jieba.lcut in place of a lambda that calls "
                    "it. For one that is random or depends on earlier calls, set num_processes=1."
                )
            self._seconds -= time.perf_counter() - start
        return results


def _comparable(result: object) -> object:
    """Tokens may come from a set, whose order differs between processes."""
    if isinstance(result, list):
        return sorted(token for token in result if isinstance(token, str))
    return result


def may_use_processes() -> bool:
    """Whether the user asked for them, and this is not itself someone's worker."""
    if process_count() == 1:
        return False
    from joblib.parallel import get_active_backend

    return not (get_active_backend()[0].nesting_level or multiprocessing.current_process().daemon)


def map_in_processes(
    function: Callable[[Item, int], Result], items: Iterator[Item]
) -> Generator[Result, None, None]:
    """Yield ``function(item, position)`` in order. Only the calling thread advances `items`.

    If another call has the workers, this one does its own work, so that processes never multiply.
    """
    if not _in_use.acquire(blocking=False):
        for position, item in enumerate(items):
            yield function(item, position)
        return
    try:
        pickled = _pickled(function)
        with _workers(process_count()) as workers:
            yield from _map(workers, pickled, items, _Checker(function, workers.count))
    finally:
        _in_use.release()


def _map(
    workers: _Workers, pickled: bytes, items: Iterator[Any], checker: _Checker
) -> Iterator[Any]:
    send = partial(workers.submit, _run_task, hashlib.sha256(pickled).digest())
    at_first = pickled if len(pickled) <= _SMALL_PICKLE else None
    tasks: deque[_Task] = deque()  # In order. Those that have ended wait here for a slower one.
    running: dict[Future[_Outcome | None], _Task] = {}
    position, held, budget = 0, 0, 1.0
    while True:
        while len(running) < _TASKS_PER_PROCESS * workers.count and (
            held < _READ_AHEAD * workers.count or len(tasks) < workers.count
        ):
            taken, size = _take(items, budget)
            if not taken:
                break
            tasks.append(task := _Task(position, taken, size, send(at_first, position, taken)))
            running[task.future] = task
            position, held = position + len(taken), held + size
        if not tasks:
            return
        for future in wait(running, _WAIT_SECONDS, FIRST_COMPLETED).done:
            task = running.pop(future)
            if future.exception() is not None:
                continue  # It is raised in its turn.
            if (outcome := future.result()) is None:
                task.future = send(pickled, task.first, task.items)
                running[task.future] = task
            else:  # Tasks grow only so fast, because a few quick items say little about the rest.
                growth = min(_TASK_SECONDS / (outcome.seconds + 1e-6), 8)
                budget = min(task.size * growth, _LARGEST_TASK)
        while tasks and tasks[0].future not in running:
            held -= tasks[0].size
            yield from checker.results(tasks.popleft())


def _take(items: Iterator[Item], budget: float) -> tuple[list[Item], int]:
    taken, size = [], 0
    for item in items:
        taken.append(item)
        size += _ITEM_SIZE + (len(item) if isinstance(item, str | list) else 0)
        if size >= budget:
            break
    return taken, size


@contextmanager
def _workers(count: int) -> Iterator[_Workers]:
    """Workers that stay warm after a call that ends well, and are killed after any other."""
    state = (count, os.getpid(), os.getcwd(), *sys.path)
    workers = _warm.pop(state, None)
    _warm.clear()  # An executor that is dropped ends its processes.
    if workers is None or not workers.answer():
        workers = _Workers(count)
    try:
        yield workers
    except BaseException as error:
        workers.kill()
        if isinstance(error, BrokenExecutor):
            raise RuntimeError(
                "A worker process ended without finishing its documents. It may have crashed, or "
                "been killed for using too much memory. Try fewer num_processes, or 1."
            ) from error
        raise
    _warm[state] = workers


def _pickled(function: Callable[..., object]) -> bytes:
    """By value, so that lambdas work. A copy gets new locks: jieba's tokenizer holds one."""
    from joblib.externals.loky.backend.reduction import dumps

    locks = {
        type(threading.Lock()): lambda _: (threading.Lock, ()),
        type(threading.RLock()): lambda _: (threading.RLock, ()),
    }
    try:
        return bytes(dumps(function, locks, pickle.HIGHEST_PROTOCOL))
    except (pickle.PicklingError, TypeError) as error:
        raise TypeError(
            f"Your callables cannot be sent to worker processes: {error}. Keep such objects in a "
            "module that the workers can import, or set num_processes=1."
        ) from error


def _run_task(
    digest: bytes, pickled: bytes | None, first: int, items: list[Any]
) -> _Outcome | None:
    """In a worker: run the function, or return None to ask for it."""
    if digest not in _known:
        if pickled is None:
            return None
        _known.clear()
        _known[digest] = pickle.loads(pickled)
    start = time.perf_counter()
    try:
        with config_context(num_processes=1, progress=False):
            results = list(map(_known[digest], items, range(first, first + len(items))))
    except Exception as error:
        raise _sendable(error)  # noqa: B904
    return _Outcome(results, time.perf_counter() - start)


def _sendable(error: Exception) -> Exception:
    """The error itself, or if it does not survive pickling, one that says the same."""
    from joblib.externals.loky.backend.reduction import dumps

    try:
        copy = pickle.loads(dumps(error))
    except Exception:
        copy = None
    notes = getattr(error, "__notes__", [])
    if getattr(copy, "__notes__", None) == notes:
        return error
    stand_in = RuntimeError(f"{type(error).__name__}: {error}")
    stand_in.__notes__ = notes
    return stand_in
