import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from support import prose
from threadpoolctl import ThreadpoolController

from fastvec import WordVectors, config_context
from fastvec._linalg import blas, svd
from fastvec._linalg.blas import blas_on_one_thread


class Mkl:
    """Stands in for a library whose limit is kept in `place`."""

    internal_api = "mkl"

    def __init__(self, place):
        self.place = place

    def get_num_threads(self):
        return getattr(self.place, "threads", 8)

    def set_num_threads(self, threads):
        self.place.threads = threads


def overlap(read):
    """What two threads read before, during and after calls of which the earlier ends first."""
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as two:
        calls = {one: blas_on_one_thread(), two: blas_on_one_thread()}
        before = [thread.submit(read).result() for thread in calls]
        for thread, call in calls.items():
            thread.submit(call.__enter__).result()
        during = []
        for thread, call in calls.items():
            during.append(thread.submit(read).result())
            thread.submit(call.__exit__, None, None, None).result()
        return before, during, [thread.submit(read).result() for thread in calls]


def test_calls_that_overlap_on_two_threads_leave_blas_as_it_was():
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    before, during, after = overlap(lambda: [lib.get_num_threads() for lib in libraries])
    assert during[0] == [1] * len(libraries)
    assert all(n == 1 for n, lib in zip(during[1], libraries, strict=True) if blas._is_shared(lib))
    assert after == before


@pytest.mark.parametrize(
    ("place", "limits"), [(threading.local, [1, 1]), (SimpleNamespace, [1, 8])]
)
def test_a_limit_is_lifted_whether_it_is_a_threads_own_or_not(place, limits, monkeypatch):
    library = Mkl(place())
    monkeypatch.setattr(blas, "_libraries", lambda: ([], [library]))
    assert overlap(library.get_num_threads) == ([8, 8], limits, [8, 8])


def test_each_thread_of_a_fit_sets_its_own_limit(monkeypatch):
    library, limits, met = Mkl(threading.local()), {}, threading.Barrier(2)

    class Watched(svd.np.ndarray):
        def __matmul__(self, other):
            if threading.get_ident() not in limits:
                limits[threading.get_ident()] = library.get_num_threads()
                met.wait(30)
            return self.view(svd.np.ndarray) @ other

    rotate = svd._rotate
    monkeypatch.setattr(svd, "_rotate", lambda tall, *rest: rotate(tall.view(Watched), *rest))
    monkeypatch.setattr(svd, "_ROWS_PER_TASK", 50)
    monkeypatch.setattr(blas, "_libraries", lambda: ([], [library]))
    with config_context(num_threads=2):
        WordVectors(5).fit(prose(300))
    assert list(limits.values()) == [1, 1]
    assert library.get_num_threads() == 8
