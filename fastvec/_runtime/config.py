"""How work runs. No setting here is part of a model or changes a result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any

_UNCHANGED: Any = type("Unchanged", (), {"__repr__": lambda _: "unchanged"})()

_settings: dict[str, Any] = {"num_threads": None, "progress": False}
_overrides: ContextVar[dict[str, Any] | None] = ContextVar("fastvec_config", default=None)


def set_config(*, num_threads: int | None = _UNCHANGED, progress: bool = _UNCHANGED) -> None:
    """Set how work runs in this process or, inside `config_context`, until that block ends.

    Parameters
    ----------
    num_threads : int or None
        Threads that one call may use. None, the default, is every core that CPU affinity,
        the container's quota and ``OMP_NUM_THREADS`` allow.
    progress : bool
        Whether long calls show a bar on standard error. Off by default.
    """
    overrides = _overrides.get()
    (_settings if overrides is None else overrides).update(_checked(num_threads, progress))


@contextmanager
def config_context(
    *, num_threads: int | None = _UNCHANGED, progress: bool = _UNCHANGED
) -> Iterator[None]:
    """Apply `set_config`'s settings inside a ``with`` block, for this thread or task alone."""
    token = _overrides.set({**(_overrides.get() or {}), **_checked(num_threads, progress)})
    try:
        yield
    finally:
        _overrides.reset(token)


def setting(name: str) -> Any:
    return (_overrides.get() or {}).get(name, _settings[name])


def thread_count() -> int:
    if (chosen := setting("num_threads")) is not None:
        return chosen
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


def _checked(num_threads: Any, progress: Any) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if num_threads is None:
        changes["num_threads"] = None
    elif num_threads is not _UNCHANGED:
        if (
            isinstance(num_threads, bool)
            or not isinstance(num_threads, Integral)
            or num_threads < 1
        ):
            raise ValueError(
                f"num_threads must be a whole number from 1 up, or None for every core; "
                f"got {num_threads!r}."
            )
        changes["num_threads"] = int(num_threads)
    if progress is not _UNCHANGED:
        if progress not in (True, False):
            raise ValueError(f"progress must be True or False; got {progress!r}.")
        changes["progress"] = bool(progress)
    return changes
