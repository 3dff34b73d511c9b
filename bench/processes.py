"""Measurements that need a process of their own. Those of memory need Linux."""

import multiprocessing
import re
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from bench import timing

Result = TypeVar("Result")

# A child starts with its parent's peak on record, so the parent must be a small process.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def in_fresh_process(function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def cost_of_call(call: Callable[[], Result]) -> tuple[Cost, Result]:
    """The call's time and the growth of peak resident memory during it, with its result."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
    before = _peak_megabytes()
    seconds, result = timing.once(call)
    return Cost(seconds, _peak_megabytes() - before), result


def cost_of_python(*arguments: str | Path) -> Cost:
    """The time and peak resident memory of ``python ARGUMENTS``, from start to exit."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *arguments]
    seconds, peak = subprocess.check_output(command).split()
    return Cost(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6)


def matrix_megabytes(matrix: Any) -> float:
    return (matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes) / 1e6


def _peak_megabytes() -> float:
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
