"""Keeps BLAS's own threads out of the way of ours."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# The limit is process-wide, so of calls that overlap the first sets it and the last lifts it.
_lock = threading.Lock()
_holders: list[None] = []
_limit = ExitStack()

# Finding the loaded libraries takes milliseconds.
_controller = cache(ThreadpoolController)


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    """For code that spreads blocks over a `Crew`.

    BLAS's threads would ignore `num_threads`, change sums with their number, and spin after each
    call on the cores that our kernels need next.
    """
    with _lock:
        if not _holders:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _holders.append(None)
    try:
        yield
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                _limit.close()
