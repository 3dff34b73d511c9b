import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from support import assert_identical, prose

from fastvec import CountVectorizer, config_context, set_config
from fastvec._runtime import config, progress
from fastvec._runtime.config import setting, thread_count


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(config, "_settings", config._settings.copy())
    monkeypatch.setattr(config, "_usable_cores", lambda affinity: 8)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


def on_another_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def test_set_config_is_for_the_whole_process():
    set_config(num_threads=3)
    set_config(progress=True)
    assert (thread_count(), on_another_thread(thread_count), setting("progress")) == (3, 3, True)
    set_config(num_threads=None)
    assert thread_count() == 8


def test_a_context_is_for_its_own_block_and_thread():
    with config_context(num_threads=3):
        with config_context(progress=True):
            assert thread_count() == 3
            set_config(num_threads=5)
            inherits = getattr(sys.flags, "thread_inherit_context", False)
            assert (thread_count(), on_another_thread(thread_count)) == (5, 5 if inherits else 8)
        assert (thread_count(), setting("progress")) == (3, False)
    assert thread_count() == 8


def test_set_config_in_a_copied_context_stays_there():
    with config_context(num_threads=3):
        copy_context().run(set_config, num_threads=5)
        assert thread_count() == 3


def test_a_context_ends_on_an_error():
    with pytest.raises(KeyError), config_context(num_threads=3):
        raise KeyError
    assert thread_count() == 8


@pytest.mark.parametrize(
    ("value", "expected"), [("2", 2), (" 4,2", 4), ("64", 8), ("0", 8), ("", 8), ("all", 8)]
)
def test_omp_num_threads_lowers_the_default_only(value, expected, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert thread_count() == expected
    with config_context(num_threads=6):
        assert thread_count() == 6


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_follows_cpu_affinity(monkeypatch):
    monkeypatch.undo()
    allowed = os.sched_getaffinity(0)
    thread_count()
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert thread_count() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.parametrize("bad", [0, -1, 1.5, "2", True])
@pytest.mark.parametrize("name", ["num_threads", "num_processes"])
def test_a_bad_count_is_refused(bad, name):
    with pytest.raises(ValueError, match=f"{name} must be"):
        set_config(**{name: bad})


def test_a_bad_setting_changes_nothing():
    with pytest.raises(ValueError, match="progress must be"):
        set_config(num_threads=3, progress="yes")
    assert thread_count() == 8


@pytest.mark.parametrize("container", [list, iter])
def test_the_progress_bar_goes_to_standard_error_when_asked_for(container, monkeypatch, capsys):
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 0)
    expected = CountVectorizer().fit_transform(container(prose(500)))
    assert capsys.readouterr() == ("", "")
    with config_context(progress=True):
        assert_identical(CountVectorizer().fit_transform(container(prose(500))), expected)
    out, error = capsys.readouterr()
    assert (out, "500" in error) == ("", True)
