"""Compares parameters: those of two models, or of one model now and when it counted."""

import inspect
import re
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np

from fastvec._estimator.storable import Storable

Settings = dict[str, object]


def recorded(settings: Settings) -> Settings:
    """A copy that later edits do not reach. The vocabulary, which may be huge, is not copied."""
    return settings | {
        name: _comparable(name, value, _itself)
        for name, value in settings.items()
        if value is not None and type(value) not in (str, bool) and name != "vocabulary"
    }


def changed_setting(then: Settings, now: Settings) -> str | None:
    """The name of a setting that differs between two results of `recorded`."""
    for name, value in then.items():
        before, after = value, now[name]
        if name == "vocabulary" and before is not after:
            before, after = _comparable(name, before, _itself), _comparable(name, after, _itself)
        if before is not after and before != after:
            return name
    return None


def differing_parameters(first: Storable, second: Storable) -> str:
    """A description of the differences between two models' parameters; empty if there are none."""
    ours, theirs = _parameters(first), _parameters(second)
    return ", ".join(
        f"{name} ({value!r:.60} and {theirs[name]!r:.60})"
        for name, value in ours.items()
        if value is not theirs[name]
        and _comparable(name, value, _origin) != _comparable(name, theirs[name], _origin)
    )


def _parameters(model: Storable) -> Settings:
    """`get_params`, and those that a subclass passes on to its base without naming them."""
    inherited = {name: getattr(model, name, None) for name in model._parameter_constraints}
    return inherited | model.get_params(deep=False)


def _comparable(name: str, value: Any, identify: Callable[[object], object]) -> object:
    """A value that is equal for two spellings of one setting. `identify` takes other objects."""
    if value is None or (isinstance(value, str) and name != "dtype"):
        return value
    if name == "dtype":
        return np.dtype(value).str
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1:
        return frozenset(value) if name == "stop_words" else list(value)
    if isinstance(value, Real):
        return isinstance(value, Integral), value  # max_df=1 is a count, and max_df=1.0 a share.
    if isinstance(value, set | frozenset):
        return frozenset(value)
    if isinstance(value, Storable):
        inner = value.get_params(deep=False).items()
        return type(value), {key: _comparable(key, item, identify) for key, item in inner}
    return dict(value) if isinstance(value, Mapping) and not callable(value) else identify(value)


def _itself(value: object) -> object:
    return value


def _origin(value: Any) -> object:
    """What an object has in common with the copies that `clone` and joblib make of it.

    That is its code or its class. What it holds is left out, as a cache differs in each copy.
    """
    if value is None or isinstance(value, str | bytes | Real | re.Pattern | type):
        return value
    if isinstance(value, partial):
        keywords = {name: _origin(item) for name, item in value.keywords.items()}
        return [_origin(item) for item in (value.func, *value.args)], keywords
    if not inspect.isroutine(value := inspect.unwrap(value)):
        return type(value)
    owner = getattr(value, "__self__", None)
    bound_to = None if isinstance(owner, ModuleType) else _origin(owner)
    return getattr(value, "__code__", None) or getattr(value, "__qualname__", None), bound_to
