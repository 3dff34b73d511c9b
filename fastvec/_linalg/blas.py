"""Keeps BLAS's own threads out of the way of ours."""

import mmap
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

_BUFFER_BYTES = 34 << 20  # OpenBLAS maps 32 MiB for each thread that is inside it.


def check_room_for_blas(threads: int) -> None:
    """Raise MemoryError where OpenBLAS would exit or retry for ever. No page is touched."""
    try:
        mmap.mmap(-1, (threads + 1) * _BUFFER_BYTES).close()  # SciPy has an OpenBLAS of its own.
    except OSError:
        raise MemoryError("There is no room for BLAS's buffers.") from None


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    """For code that spreads blocks over a `ThreadPool`.

    BLAS's threads would ignore `num_threads`, change sums with their number, and spin after each
    call on the cores that our kernels need next.
    """
    check_room_for_blas(1)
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
