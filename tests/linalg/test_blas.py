import scipy.linalg  # noqa: F401  (loads BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from fastvec._linalg.blas import blas_on_one_thread


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_the_last_of_overlapping_calls_restores_the_limit():
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        first, second = blas_on_one_thread(), blas_on_one_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        during = blas_threads()
        second.__exit__(None, None, None)
        assert during == [1] * len(before)
        assert blas_threads() == before
