"""Parameters as JSON and back, with their types. What JSON lacks becomes {tag: content}."""

from collections.abc import Collection, Mapping
from math import isfinite
from typing import Any

import numpy as np

from fastvec._estimator.packing import damaged, field, require
from fastvec._tokens.patterns import DefaultPattern, as_default
from fastvec.storage.archive import canonical_json

_PLAIN = frozenset({type(None), bool, int, str})
_SEQUENCES: dict[str, type] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_PYTHON_TYPES: dict[str, type] = {kind.__name__: kind for kind in (bool, int, float, complex)}
_DTYPES = {
    name: np.dtype(name)
    for name in (
        *("bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
        *("float16", "float32", "float64", "complex64", "complex128"),
        *("longdouble", "clongdouble", "str", "object"),  # NumPy's own names vary by platform.
    )
}
_TWISTER_WORDS = 624


class UnsavableError(TypeError):
    """Its argument is the value that no file can hold."""


def encode(value: Any) -> Any:
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is float:
        return value if isfinite(value) else {"float": repr(value)}
    if kind is DefaultPattern:
        return {"pattern": str(value)}
    if isinstance(value, np.dtype):
        return {"dtype": _dtype_name(value)}
    if isinstance(value, type) and issubclass(value, np.generic):
        return {"numpy_type": _dtype_name(np.dtype(value))}
    if isinstance(value, type) and value in _PYTHON_TYPES.values():
        return {"type": value.__name__}
    if isinstance(value, np.str_ | np.bool_ | np.integer | np.floating):
        item = float(value) if isinstance(value, np.floating) else value.item()
        return {"scalar": [_dtype_name(value.dtype), encode(item)]}
    if isinstance(value, np.ndarray) and value.ndim == 1:
        # Fixed-width strings would let a small file ask for a huge array.
        name = "object" if value.dtype.kind in "UT" else _dtype_name(value.dtype)
        items = value.astype(float) if value.dtype.kind == "f" else value
        return {"array": [name, _encode_each(items.tolist())]}
    if (
        kind is np.random.RandomState
        and value.get_state(legacy=False)["bit_generator"] == "MT19937"
    ):
        _, words, *rest = value.get_state()
        return {"random_state": [words.tolist(), *rest]}
    if callable(value) or isinstance(value, str | bytes) or not isinstance(value, Collection):
        raise UnsavableError(value)
    return _encode_collection(value)


def decode(value: Any) -> Any:
    if type(value) is list:
        return value if _PLAIN.issuperset(map(type, value)) else [decode(item) for item in value]
    if type(value) is not dict:
        return value
    require(len(value) == 1, "a parameter has no single type")
    (tag,) = value
    if tag in _SEQUENCES:
        return _SEQUENCES[tag](decode(field(value, tag, list)))
    match tag, decode(value[tag]):
        case "float", "inf" | "-inf" | "nan" as text:
            return float(text)
        case "pattern", str(text):
            # A model keeps the pattern that it was saved with, whatever the default has become.
            return as_default(text)
        case "type", str(name) if name in _PYTHON_TYPES:
            return _PYTHON_TYPES[name]
        case "dtype", str(name) if name in _DTYPES:
            return _DTYPES[name]
        case "numpy_type", str(name) if name in _DTYPES:
            return _DTYPES[name].type
        case "scalar", [str(name), item] if name in _DTYPES and _is_scalar(name, item):
            return _DTYPES[name].type(item)
        case "array", [str(name), list(items)] if name in _DTYPES and name != "str":
            return np.fromiter(items, _DTYPES[name], len(items))
        case "dict", [list(keys), list(values)]:
            return dict(zip(keys, values, strict=True))
        case "random_state", [list(words), int(position), int(has_gauss), float(gauss)]:
            # NumPy reads at `position` without checking it.
            require(len(words) == _TWISTER_WORDS >= position >= 0, "random_state is impossible")
            state = np.random.RandomState(0)
            state.set_state(("MT19937", np.array(words, np.uint32), position, has_gauss, gauss))
            return state
    raise damaged(f"a parameter is not a valid {tag!r:.40}")


def _encode_collection(value: Collection[Any]) -> Any:
    if isinstance(value, Mapping):
        keys = _in_order(value)
        return {"dict": [_encode_each(keys), _encode_each([value[key] for key in keys])]}
    for tag, kind in _SEQUENCES.items():
        if isinstance(value, kind):
            return {tag: _encode_each(list(value) if kind is tuple else _in_order(value))}
    return _encode_each(list(value))


def _encode_each(items: list[Any]) -> list[Any]:
    return items if _PLAIN.issuperset(map(type, items)) else [encode(item) for item in items]


def _in_order(items: Collection[Any]) -> list[Any]:
    if all(isinstance(item, str) for item in items):
        return sorted(items)
    return sorted(items, key=lambda item: canonical_json(encode(item)))


def _dtype_name(dtype: np.dtype[Any]) -> str:
    for name, known in _DTYPES.items():
        if known.kind == dtype.kind and (known.itemsize == dtype.itemsize or name == "str"):
            return name
    raise UnsavableError(dtype)


def _is_scalar(name: str, item: Any) -> bool:
    return type(item) is {"b": bool, "i": int, "u": int, "f": float, "U": str}.get(
        _DTYPES[name].kind
    )
