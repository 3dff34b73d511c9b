"""Tells whether two models were set up alike."""

from collections.abc import Collection, Iterator, Mapping
from numbers import Integral, Real
from types import FunctionType
from typing import Any

import numpy as np

from fastvec._tokens.token_rules import NativeTokenizer


def differing_parameters(first: Any, second: Any) -> str:
    """A description of the differences; empty if there are none."""
    ours, theirs = _parameters(first), _parameters(second)
    return ", ".join(
        f"{name} ({value!r:.60} and {theirs[name]!r:.60})"
        for name, value in ours.items()
        if not same_setting(name, value, theirs[name])
    )


def same_setting(name: str, first: Any, second: Any) -> bool:
    """Equal, or copies of one another, as `clone` and `pickle` make of the user's callables."""
    return _alike(_normal_form(name, first), _normal_form(name, second), {})


def editable_settings(vectorizer: Any) -> dict[str, Any]:
    """A record of the text parameters that can change with no assignment to the vectorizer."""
    settings = {"stop_words": _recorded(vectorizer.stop_words)}
    for role in ("tokenizer", "analyzer"):
        tokenizer = getattr(vectorizer, role)
        names = tokenizer._parameter_constraints if isinstance(tokenizer, NativeTokenizer) else ()
        settings[role] = {name: _recorded(getattr(tokenizer, name)) for name in names}
    return settings


def _recorded(value: Any) -> Any:
    return set(value) if isinstance(value, Collection) and not isinstance(value, str) else value


def _parameters(model: Any) -> dict[str, Any]:
    """With those that a subclass passes on without naming them, which `get_params` leaves out."""
    inherited = {name: getattr(model, name, None) for name in model._parameter_constraints}
    return inherited | model.get_params(deep=False)


def _normal_form(name: str, value: Any) -> Any:
    if name == "dtype" and value is not None:
        return np.dtype(value)
    if name == "stop_words" and isinstance(value, list | tuple):
        return set(value)
    return value


def _alike(first: Any, second: Any, met: dict[tuple[int, int], Any]) -> bool:
    """`met` ends cycles. It holds the pairs too, so that no other object gets their ids."""
    if first is second or (id(first), id(second)) in met:
        return True
    if isinstance(first, Real) and isinstance(second, Real):
        # max_df=1 is a count, and max_df=1.0 a share.
        return isinstance(first, Integral) == isinstance(second, Integral) and first == second
    if isinstance(first, str | bytes | set | frozenset):
        return _equal(first, second)
    met[id(first), id(second)] = first, second
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return first.keys() == second.keys() and all(
            _alike(first[k], second[k], met) for k in first
        )
    if _is_sequence(first) and _is_sequence(second):
        return len(first) == len(second) and all(
            _alike(ours, theirs, met) for ours, theirs in zip(first, second, strict=True)
        )
    if type(first) is not type(second):
        return False
    if _equal(first, second):
        return True
    parts = _parts(first)
    return parts is not None and _alike(parts, _parts(second), met)


def _equal(first: Any, second: Any) -> bool:
    equal = first == second
    return isinstance(equal, bool | np.bool_) and bool(equal)


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1


def _parts(value: Any) -> Any:
    """What a copy of `value` is made from; None if it cannot be copied."""
    if isinstance(value, FunctionType):  # joblib and Dask copy lambdas and a script's functions.
        code, names = value.__code__, value.__globals__
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        used = {name: names[name] for name in _names_in(code) if name in names}
        return code, value.__defaults__, value.__kwdefaults__, cells, used
    if hasattr(value, "get_params") and not isinstance(value, type):
        return {name: _normal_form(name, v) for name, v in value.get_params(deep=False).items()}
    try:
        recipe = value.__reduce_ex__(4)
    except Exception:
        return None
    if isinstance(recipe, str):  # Only a global name, which may have been given to both in turn.
        return None
    return [list(part) if isinstance(part, Iterator) else part for part in recipe]


def _names_in(code: Any) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if hasattr(constant, "co_names"))
    return set(code.co_names).union(*inner)
