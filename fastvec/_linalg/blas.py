"""Holds BLAS to one thread while fastvec's own threads call it.

BLAS's threads would ignore `num_threads`, change sums with their number, and spin after each call
on the cores that our kernels need next. What a limit reaches depends on the library:

- OpenBLAS on its own threads, as in NumPy's and SciPy's wheels, has one limit for the process.
- MKL and OpenBLAS on OpenMP have one for each thread, or with an older threadpoolctl one for all.
- Apple's Accelerate has none that threadpoolctl can set, and is left as it is.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (It has a BLAS of its own, which must be loaded to be found.)
from threadpoolctl import LibController, ThreadpoolController

# Of the calls that overlap, the first sets the limits of the process and the last lifts them.
_lock = threading.Lock()
_holders: set[object] = set()
_shared_limits = ExitStack()


@contextmanager
def blas_on_one_thread() -> Iterator[None]:
    """Enter this around a thread pool's work, and again in each task that calls BLAS."""
    shared, others = _libraries()
    holder = object()
    try:
        with _lock:
            is_first = not _holders
            _holders.add(holder)
            if is_first:
                _limit(shared, _shared_limits)
        with ExitStack() as own_limits:
            _limit(others, own_limits)
            yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _shared_limits.close()


def _limit(libraries: list[LibController], limits: ExitStack) -> None:
    """Only a call that lowered a limit raises it again, so none can leave another's 1 behind."""
    for library in libraries:
        if (threads := library.get_num_threads()) not in (1, None):
            limits.callback(_set_threads, library, threads)
            _set_threads(library, 1)


def _set_threads(library: LibController, threads: int) -> None:
    library.set_num_threads(threads)
    # Or threadpoolctl would ignore every other thread from now on, such as the one that ends last.
    if _is_shared(library) and hasattr(library, "clear_controlling_thread"):
        library.clear_controlling_thread()


def _is_shared(library: LibController) -> bool:
    return library.internal_api == "openblas" and library.threading_layer != "openmp"


@cache  # Finding them takes milliseconds.
def _libraries() -> tuple[list[LibController], list[LibController]]:
    """The loaded libraries whose limit is surely that of the whole process, and the others."""
    found = ThreadpoolController().select(user_api="blas").lib_controllers
    return [lib for lib in found if _is_shared(lib)], [lib for lib in found if not _is_shared(lib)]
