"""How work runs. No setting here is part of a model or changes a result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, Literal

_UNCHANGED: Any = type("Unchanged", (), {"__repr__": lambda _: "unchanged"})()

_Name = Literal["num_threads", "num_processes", "progress"]
_Settings = dict[_Name, int | None]

_settings: _Settings = {"num_threads": None, "num_processes": 1, "progress": False}
_overrides: ContextVar[_Settings | None] = ContextVar("fastvec_config", default=None)


def set_config(
    *,
    num_threads: int | None = _UNCHANGED,
    num_processes: int | None = _UNCHANGED,
    progress: bool = _UNCHANGED,
) -> None:
    """Set how work runs in this process or, inside `config_context`, until that block ends.

    A setting that is not given stays as it is. None of them is saved with a model.

    Parameters
    ----------
    num_threads : int or None
        Threads that one call may use. None, which is how a process starts, is every core that CPU
        affinity, the container's quota and ``OMP_NUM_THREADS`` allow.
    num_processes : int or None
        Worker processes for your own `preprocessor`, `tokenizer` or `analyzer`, or None for every
        core. With 1, which is how a process starts, they run on the calling thread. A worker gets
        a pickled copy of each callable and imports modules afresh, so it does not see changes
        that you have made to a module's state. The calling thread repeats a sample of the
        documents, and raises `RuntimeError` if a result differs.
    progress : bool
        Whether long calls show a bar on standard error. It is off when a process starts.

    See Also
    --------
    config_context : The same settings, for one block of code.

    Examples
    --------
    >>> import fastvec
    >>> fastvec.set_config(num_threads=2)
    >>> fastvec.CountVectorizer().fit_transform(["red fox", "old fox"]).shape
    (2, 3)
    >>> fastvec.set_config(num_threads=None)
    """
    changes = _checked(num_threads, num_processes, progress)
    if (overrides := _overrides.get()) is None:
        _settings.update(changes)
    else:  # A new dict, because threads and tasks that began inside the block share the old one.
        _overrides.set(overrides | changes)


@contextmanager
def config_context(
    *,
    num_threads: int | None = _UNCHANGED,
    num_processes: int | None = _UNCHANGED,
    progress: bool = _UNCHANGED,
) -> Iterator[None]:
    """Set how work runs inside a ``with`` block, for this thread or task alone.

    A setting that is not given stays as it is. The settings are a context variable, so a task that
    starts inside the block gets a copy of them, and on free-threaded Python so does a thread.

    Parameters
    ----------
    num_threads : int or None
        Threads that one call may use, or None for every core.
    num_processes : int or None
        Worker processes for your own `preprocessor`, `tokenizer` or `analyzer`, or None for every
        core. With 1 they run on the calling thread.
    progress : bool
        Whether long calls show a bar on standard error.

    Yields
    ------
    None
        The earlier settings come back when the block ends, by an error too.

    See Also
    --------
    set_config : The same settings for the whole process, with more on each.

    Examples
    --------
    >>> import fastvec
    >>> with fastvec.config_context(num_threads=1):
    ...     fastvec.CountVectorizer().fit_transform(["red fox", "old fox"]).shape
    (2, 3)
    """
    token = _overrides.set(
        (_overrides.get() or {}) | _checked(num_threads, num_processes, progress)
    )
    try:
        yield
    finally:
        _overrides.reset(token)


def setting(name: _Name) -> int | None:
    return (_overrides.get() or {}).get(name, _settings[name])


def thread_count() -> int:
    return setting("num_threads") or _core_count()


def process_count() -> int:
    return setting("num_processes") or _core_count()


def _core_count() -> int:
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    cores = _usable_cores(affinity)
    # OpenMP allows a list, with one count for each level of nesting.
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(limit)) if limit.isdecimal() and int(limit) else cores


@cache
def _usable_cores(affinity: int | None) -> int:
    """joblib reads the container's quota from files, so ask again only if the affinity changes."""
    import joblib

    return joblib.cpu_count()


def _checked(num_threads: object, num_processes: object, progress: object) -> _Settings:
    changes: _Settings = {}
    if num_threads is not _UNCHANGED:
        changes["num_threads"] = _checked_count("num_threads", num_threads)
    if num_processes is not _UNCHANGED:
        changes["num_processes"] = _checked_count("num_processes", num_processes)
    if progress is not _UNCHANGED:
        if progress not in (True, False):
            raise ValueError(f"progress must be True or False; got {progress!r}.")
        changes["progress"] = bool(progress)
    return changes


def _checked_count(name: str, count: object) -> int | None:
    if count is None:
        return None
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 1:
        raise ValueError(
            f"{name} must be a whole number from 1 up, or None for every core; got {count!r}."
        )
    return int(count)
