"""How a call is timed."""

import statistics
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, TypeVar

Result = TypeVar("Result")

# Past the fewest rounds, timing stops once it has taken this long, which keeps slow jobs short.
_FEWEST_ROUNDS, _BUDGET_SECONDS = 3, 3.0
# Each turn starts with a warm-up, but a call this slow gains nothing from one.
_SLOW_SECONDS = 1.0
# In each round, a quick call is repeated for this long, to outlast the machine's jitter.
_ROUND_SECONDS = 0.25


def once(call: Callable[[], Result]) -> tuple[float, Result]:
    """The seconds that one call takes, and its result, which is freed off the clock."""
    start = perf_counter()
    result = call()
    return perf_counter() - start, result


def alternate(calls: Sequence[Callable[[], Any]], runs: int) -> list[tuple[float, Any]]:
    """Each call's median seconds over up to `runs` rounds, and its last result.

    The calls take turns, so that a slow spell of the machine falls on all of them.
    """
    samples: list[list[float]] = [[] for _ in calls]
    results: list[Any] = [None] * len(calls)
    start = perf_counter()
    for done in range(runs):
        if done >= _FEWEST_ROUNDS and perf_counter() - start > _BUDGET_SECONDS:
            break
        for index, call in enumerate(calls):
            results[index] = None  # Or the next run could not reuse its memory.
            first, results[index] = once(call)
            times: list[float] = []
            total = 0.0
            while first < _SLOW_SECONDS and total < _ROUND_SECONDS:
                results[index] = None
                seconds, results[index] = once(call)
                times.append(seconds)
                total += seconds
            samples[index].append(statistics.median(times or [first]))
    return list(zip(map(statistics.median, samples), results, strict=True))


def median(call: Callable[[], Result], runs: int) -> tuple[float, Result]:
    """The median seconds of one call after a warm-up, and its last result."""
    return alternate([call], runs)[0]
