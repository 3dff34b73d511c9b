"""Compares parameters: those of two models, or of one model now and when it counted."""

import dis
import inspect
import re
from collections.abc import Callable, Mapping
from enum import Enum
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastvec._estimator.storable import Storable
from fastvec._tokens.patterns import DefaultPattern
from fastvec._tokens.string_tokenizer import StringTokenizer

Settings = dict[str, object]
_PLAIN = str | bytes | Real | re.Pattern | type | Enum | set | frozenset
_UNCHANGING = frozenset({type(None), bool, str, DefaultPattern})


def recorded(settings: Settings) -> Settings:
    """A copy that later edits do not reach. The vocabulary, which may be huge, is not copied."""
    copy = settings.copy()
    for name, value in settings.items():
        if type(value) not in _UNCHANGING and name != "vocabulary":
            copy[name] = _comparable(name, value, _itself)
    return copy


def changed_setting(then: Settings, now: Settings) -> str | None:
    """The name of a setting that differs between two results of `recorded`."""
    for name, before in then.items():
        if before is (after := now[name]):
            continue
        if name == "vocabulary":
            before, after = _comparable(name, before, _itself), _comparable(name, after, _itself)
        if before != after:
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
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    if isinstance(value, (list, tuple)) or getattr(value, "ndim", None) == 1:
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


def _origin(value: Any, *, inside: bool = True) -> object:
    """What an object has in common with the copies that `clone` and joblib make of it.

    That is its code or its class and, one level down, the plain values that it holds. A dict's
    content is left out, as a cache differs in each copy.
    """
    if value is None or isinstance(value, _PLAIN):
        return value
    if isinstance(value, StringTokenizer):  # An analyzer holds one, with its settings inside.
        return value.__reduce__()
    if isinstance(value, tuple | list):
        return [_origin(item, inside=False) for item in value]
    if isinstance(value, partial):
        return _origin(value.func, inside=inside), _origin([*value.args, *value.keywords.items()])
    kind = getattr(value, "__code__", None) or getattr(value, "__qualname__", type(value))
    owner = getattr(value, "__self__", value)
    if not inside:
        return kind, owner if isinstance(owner, _PLAIN) else type(owner)
    try:
        held = _held(owner)
    except Exception:  # It cannot be copied, so only it is the same as itself.
        return value
    called = getattr(value, "__func__", value), inspect.getattr_static(owner, "__call__", None)
    for function in filter(inspect.isfunction, called):
        for step in dis.get_instructions(function):
            if step.opname in ("STORE_ATTR", "STORE_DEREF"):  # Such as a count of its calls.
                held.pop(step.argval, None)
    plain = {name: _origin(item, inside=False) for name, item in held.items()}
    return kind, type(owner), plain, _origin(getattr(value, "__wrapped__", None))


def _held(owner: Any) -> dict[str, object]:
    """A function's defaults and enclosed variables, or what pickle takes of another object."""
    if inspect.isfunction(owner):
        cells = zip(owner.__code__.co_freevars, owner.__closure__ or (), strict=True)
        enclosed = {name: cell.cell_contents for name, cell in cells}
        return {"": owner.__defaults__, **(owner.__kwdefaults__ or {}), **enclosed}
    recipe: Any = "" if isinstance(owner, _PLAIN) else owner.__reduce_ex__(4)
    if isinstance(recipe, str):  # It is pickled whole, or by name.
        return {"": owner}
    arguments, state = recipe[1], recipe[2] if recipe[2:] else None
    if type(state) is tuple and len(state) == 2 and type(state[1]) is dict:  # It has slots.
        state = (state[0] or {}) | state[1]
    return {"": arguments, **(state if isinstance(state, dict) else {"state": state})}
