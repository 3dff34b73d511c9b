"""How a call is timed."""

import math
import statistics
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

Result = TypeVar("Result")

# A call gets no further run once its runs have taken this long, which keeps slow baselines short.
_BUDGET_SECONDS = 3.0
# A run of a very short call is the mean of enough calls to outlast the machine's jitter.
_SHORTEST_RUN_SECONDS = 0.01


def once(call: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that one call takes, and its result, which is freed off the clock."""
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def median(call: Callable[[], Result], runs: int) -> tuple[float, Result]:
    """The median seconds of up to `runs` runs after a warm-up, and the last result."""
    calls = math.ceil(_SHORTEST_RUN_SECONDS / once(call)[0])
    samples: list[float] = []
    while True:
        total = sum(once(call)[0] for _ in range(calls - 1))
        seconds, result = once(call)
        samples.append((total + seconds) / calls)
        if len(samples) == runs or sum(samples) > _BUDGET_SECONDS:
            return statistics.median(samples), result
        del result  # Or the next run could not reuse its memory.
