"""Tells whether two models were set up alike."""

from collections.abc import Mapping
from functools import partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np


def differing_parameters(first: Any, second: Any) -> str:
    """A description of the differences; empty if there are none."""
    ours, theirs = first.get_params(deep=False), second.get_params(deep=False)
    for parameters in (ours, theirs):
        parameters["dtype"] = parameters["dtype"] and np.dtype(parameters["dtype"])
        if isinstance(parameters["stop_words"], list):
            parameters["stop_words"] = set(parameters["stop_words"])
    return ", ".join(
        f"{name} ({value!r:.60} and {theirs[name]!r:.60})"
        for name, value in ours.items()
        if not same_setting(value, theirs[name])
    )


def same_setting(first: Any, second: Any) -> bool:
    """Equal, or copies of one another, as `clone` and `pickle` make of the user's callables."""
    if first is second:
        return True
    if isinstance(first, str | Mapping | set | frozenset) or first is None:
        return isinstance(second, str | Mapping | set | frozenset) and bool(first == second)
    if isinstance(first, float | np.floating) != isinstance(second, float | np.floating):
        return False  # max_df=1 is a count, and max_df=1.0 a share.
    if hasattr(first, "__len__") and hasattr(second, "__len__") and not callable(first):
        return list(first) == list(second)
    if type(first) is not type(second) or not callable(first) or isinstance(first, type):
        return bool(np.array_equal(first, second))
    return first == second or _same_parts(_parts(first), _parts(second))


def _parts(function: Any) -> dict[str, Any] | None:
    if hasattr(function, "get_params"):
        return function.get_params(deep=False)
    if isinstance(function, partial):
        return {"function": function.func, "arguments": function.args, **function.keywords}
    if isinstance(function, MethodType):
        owner = function.__self__
        return {"function": function.__func__, "owner": getattr(owner, "__dict__", owner)}
    if isinstance(function, FunctionType):
        return None
    return getattr(function, "__dict__", None)


def _same_parts(first: dict[str, Any] | None, second: dict[str, Any] | None) -> bool:
    if first is None or second is None or first.keys() != second.keys():
        return False
    return all(same_setting(value, second[name]) for name, value in first.items())
