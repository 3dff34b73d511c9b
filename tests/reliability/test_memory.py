import ctypes
import gc
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from calls import ALL_CASES, CALLS, CASES, NEW, OLD, contents, expected, fitted

import fastvec

needs_plain_linux = pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="needs Linux's limits and counters, and the ordinary allocator",
)


def mapped_and_resident():
    return [
        int(n) * os.sysconf("SC_PAGE_SIZE")
        for n in Path("/proc/self/statm").read_text().split()[:2]
    ]


def try_with(room, name, call):
    """Make the call with only `room` more bytes to be had, and say how it ended."""
    import resource

    model, (before, result, after) = fitted(name), expected(name, call)
    limits = resource.getrlimit(resource.RLIMIT_AS)
    malloc, size = ctypes.CDLL(None).malloc, mapped_and_resident()[0]
    malloc.restype = ctypes.c_void_p
    resource.setrlimit(resource.RLIMIT_AS, (size, limits[1]))
    while malloc(1 << 14):  # Use up what the heap has free, which the cap cannot see.
        pass
    resource.setrlimit(resource.RLIMIT_AS, (size + room, limits[1]))
    try:
        try:
            got = CALLS[call](model, NEW)
        finally:
            resource.setrlimit(resource.RLIMIT_AS, limits)
    except MemoryError:
        assert contents(model) == before
        assert contents(CALLS[call](model, NEW)) == result
        return "MemoryError"
    assert (contents(got), contents(model)) == (result, after)
    return "result"


def in_child(room, name, call):
    endings = ["result", "MemoryError"]
    if not (child := os.fork()):
        signal.alarm(60)
        try:
            os._exit(endings.index(try_with(room, name, call)))
        except BaseException:
            traceback.print_exc()
            os._exit(99)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return endings[status] if status in (0, 1) else f"status {status} with {room} bytes"


def sweep(steps):
    """Runs in a new process, which has no threads to fork. Each cap gets a child of its own."""
    threading.stack_size(1 << 18)
    endings = []
    for number, case in enumerate(ALL_CASES):
        with fastvec.config_context(num_threads=1):  # A thread would leave its stack and heap.
            expected(*case)
        gc.freeze()  # Garbage would make room.
        # From 64 kB to 64 MB, on a different grid for each case.
        rooms = [int(2 ** (16 + 10 * (i + number / len(ALL_CASES)) / steps)) for i in range(steps)]
        with fastvec.config_context(num_threads=3):
            endings.append(Counter(in_child(room, *case) for room in rooms))
    print(json.dumps(endings))


@needs_plain_linux
def test_under_any_cap_a_call_succeeds_or_raises_memory_error_and_changes_nothing():
    code = f"import sys; sys.path[:] = {sys.path!r}; import test_memory; test_memory.sweep(3)"
    done = subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )
    assert done.returncode == 0, done.stderr
    endings = json.loads(done.stdout)
    for case, seen in zip(ALL_CASES, endings, strict=True):
        assert set(seen) <= {"result", "MemoryError"}, f"{case}: {done.stderr}"
    assert sum("MemoryError" in seen for seen in endings) > len(endings) / 2


def growth(call, times):
    """In Python's blocks, and in resident bytes, once caches are warm."""

    def size_after(times):
        for _ in range(times):
            call()
        gc.collect()
        return sys.getallocatedblocks(), mapped_and_resident()[1]

    before = size_after(times // 4)
    return [late - early for early, late in zip(before, size_after(times), strict=True)]


@needs_plain_linux
def test_memory_does_not_grow_over_100_000_calls():
    def serve():
        for model in models:
            model.transform(["The café of the running cats"])

    models = [fitted(name) for name in ("count", "tfidf", "callable", "hashing")]
    blocks, resident = growth(serve, 25_000)
    assert blocks < 1000
    assert resident < 12 << 20  # Each pipeline moves on to huge pages, once.


@needs_plain_linux
def test_memory_does_not_grow_over_fits_and_failures():
    def everything():
        for name, call in CASES:
            model = pickle.loads(models[name])
            CALLS[call](model, OLD[:20])
            with suppress(UnicodeDecodeError):
                CALLS[call](model, [*OLD[:5], b"\xff"])

    models = {name: pickle.dumps(fitted(name)) for name, _ in CASES}
    blocks, resident = growth(everything, 20)
    assert blocks < 20 * len(CASES)
    assert resident < 4 << 20


@pytest.mark.parametrize(("name", "call"), CASES)
def test_a_failed_call_frees_what_it_held_without_the_cycle_collector(name, call):
    class Document(str):
        pass

    def documents():
        yield from NEW
        held.append(weakref.ref(document := Document("the last good one")))
        yield from (document, b"\xff")

    model, held = fitted(name), []
    gc.disable()
    try:
        with suppress(UnicodeDecodeError), fastvec.config_context(num_threads=1):
            CALLS[call](model, documents())
        assert held[0]() is None
    finally:
        gc.enable()
