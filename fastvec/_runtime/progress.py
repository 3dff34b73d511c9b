"""The progress bar."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from fastvec._runtime.config import setting

Item = TypeVar("Item")

_SECONDS_BEFORE_BAR = 0.25


def with_progress(
    items: Iterable[Item], *, total: int | None, count: Callable[[Item], int], unit: str
) -> Iterable[Item]:
    """The same items. If the user asked for a bar, each advances it by ``count(item)`` units."""
    return _counted(iter(items), total, count, unit) if setting("progress") else items


def _counted(
    items: Iterator[Item], total: int | None, count: Callable[[Item], int], unit: str
) -> Iterator[Item]:
    # Even a hidden bar costs more than a short call, so it is not made until it is due.
    due, done = time.monotonic() + _SECONDS_BEFORE_BAR, 0
    for item in items:
        yield item
        done += count(item)
        if time.monotonic() >= due:
            break
    else:
        return

    from tqdm.auto import tqdm

    with tqdm(initial=done, total=total, unit=f" {unit}", unit_scale=True) as bar:
        for item in items:
            yield item
            bar.update(count(item))
