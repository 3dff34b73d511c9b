import _thread
import threading
import time
import weakref
from itertools import count, islice
from types import SimpleNamespace

import pytest
from support import no_thread_left_over

from fastvec import config_context
from fastvec._runtime.threads import READ_AHEAD_BYTES, PerThread, ThreadPool, _Job

PATIENCE = 20  # Seconds. Only a failing test waits this long.


@pytest.fixture(autouse=True)
def four_threads_and_none_left_over():
    with no_thread_left_over(), config_context(num_threads=4):
        yield


def test_results_come_in_order_whichever_finishes_first():
    def work(task):
        if task == 0:
            assert later.wait(PATIENCE)
        elif task == 2:
            later.set()
        return task

    later = threading.Event()
    with ThreadPool() as pool:
        assert list(pool.map(work, range(100))) == list(range(100))


def test_all_the_threads_work_at_once_and_no_more():
    def work(_):
        together.wait()
        return threading.get_ident()

    together = threading.Barrier(4, timeout=PATIENCE)
    with ThreadPool() as pool:
        assert len(set(pool.map(work, range(40)))) == 4


@pytest.mark.parametrize(("threads", "tasks"), [(1, 50), (4, 1)])
def test_one_thread_or_one_task_stays_on_the_caller(threads, tasks):
    with config_context(num_threads=threads), ThreadPool() as pool:
        used = set(pool.map(lambda _: threading.get_ident(), range(tasks)))
    assert used == {threading.get_ident()}


def test_only_the_caller_reads_tasks_and_never_far_ahead():
    def endless():
        for task in count():
            readers.append(threading.get_ident())
            yield task

    readers = []
    with ThreadPool() as pool:
        assert list(islice(pool.map(abs, endless()), 100)) == list(range(100))
    assert set(readers) == {threading.get_ident()}
    assert len(readers) < 120


def test_reading_ahead_has_a_budget_in_bytes():
    def tasks():
        for number in range(100):
            ahead.append(number - len(done))
            yield SimpleNamespace(nbytes=READ_AHEAD_BYTES // 4)

    ahead, done = [], []
    with config_context(num_threads=64), ThreadPool() as pool:
        for result in pool.map(id, tasks()):
            done.append(result)
    assert max(ahead) == 4


def test_an_idle_thread_keeps_nothing_of_its_last_task():
    class Work:
        def __call__(self, _):
            together.wait()

    together, work = threading.Barrier(4, timeout=PATIENCE), Work()
    kept = weakref.ref(work)
    with ThreadPool() as pool:
        pool.run(work, range(4))
        del work
        assert kept() is None


def test_little_work_gets_few_threads():
    def work(_):
        time.sleep(0.001)
        return threading.get_ident()

    with config_context(num_threads=64), ThreadPool() as pool:
        used = set(pool.map(work, [SimpleNamespace(cost=2000)] * 100))
    assert len(used) <= 3


def test_a_generator_of_tasks_is_closed_with_the_pool():
    tasks = (task for task in count())
    with pytest.raises(ZeroDivisionError), ThreadPool() as pool:
        pool.run(lambda task: 1 / task, tasks)
    assert next(tasks, None) is None


def test_a_pool_can_be_closed_on_one_of_its_own_threads():
    """The cycle collector does that to an iterator that was abandoned."""

    def work(task):
        if task and threading.get_ident() != caller:
            assert suspended.wait(PATIENCE)
            results.close()
            closed.set()

    def iterate():
        with ThreadPool() as pool:
            for _ in pool.map(work, range(2)):
                yield

    caller, suspended, closed = threading.get_ident(), threading.Event(), threading.Event()
    results = iterate()
    with config_context(num_threads=2):
        next(results)
    suspended.set()
    assert closed.wait(PATIENCE)


def test_the_earliest_tasks_error_is_raised():
    def work(task):
        if task == 1:
            assert later.wait(PATIENCE)
        elif task == 2:
            later.set()
        if task:
            raise ValueError(f"task {task}")

    later = threading.Event()
    with pytest.raises(ValueError, match=r"task 1$"), ThreadPool() as pool:
        pool.run(work, range(100))


def test_work_goes_on_when_the_system_has_no_thread_to_spare(monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(_thread, "start_new_thread", refuse)
    with ThreadPool() as pool:
        assert list(pool.map(abs, range(20))) == list(range(20))


def test_work_goes_on_when_a_thread_has_no_memory_to_begin(monkeypatch):
    monkeypatch.setattr(_thread, "start_new_thread", lambda *_: 1)
    with config_context(num_threads=2), ThreadPool() as pool:
        assert list(pool.map(abs, range(20))) == list(range(20))


def test_a_thread_with_no_memory_to_begin_its_task_is_an_error_and_not_a_hang(monkeypatch):
    def run(job, unfinished):
        if threading.get_ident() != caller:
            lost.set()
            raise MemoryError
        assert lost.wait(PATIENCE)
        real(job, unfinished)

    caller, lost, real = threading.get_ident(), threading.Event(), _Job.run
    monkeypatch.setattr(_Job, "run", run)
    with pytest.raises(MemoryError), ThreadPool() as pool:
        pool.run(abs, range(20))


def test_a_thread_whose_task_failed_is_given_no_other():
    def work(task):
        if task == 0:
            assert failed.wait(PATIENCE)
        else:
            threads.append(threading.get_ident())
            failed.set()
            raise ValueError("left mid-document")

    failed, threads = threading.Event(), []
    with pytest.raises(ValueError, match="mid-document"), ThreadPool() as pool:
        pool.run(work, range(100))
    assert len(threads) == len(set(threads))


def test_each_thread_gets_its_own():
    made = PerThread(object)
    mine = made.get()
    (other := threading.Thread(target=made.get)).start()
    other.join()
    assert made.get() is mine
    assert (len(set(made.take_all())), made.take_all()) == (2, [])


def test_an_exit_on_a_helper_reaches_the_caller():
    caller, helped = threading.get_ident(), threading.Event()

    def work(_):
        if threading.get_ident() == caller:
            return helped.wait()
        helped.set()
        raise SystemExit

    with config_context(num_threads=2), ThreadPool() as pool, pytest.raises(SystemExit):
        pool.run(work, range(8))
