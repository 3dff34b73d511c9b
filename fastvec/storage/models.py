"""What a saved model holds: its class, its parameters, what it learned, and models inside it."""

import fastvec
from fastvec._estimator.packing import Arrays, Record, damaged, field, require
from fastvec._estimator.planning import OVERRIDABLE
from fastvec._estimator.storable import Storable, pack, unpack
from fastvec._estimator.to_sklearn import CARRIED
from fastvec.storage.parameters import UnsavableError, decode, encode

_USE_PICKLE = "A saved model holds no code; use pickle for this one."


def describe(model: Storable, arrays: Arrays) -> Record:
    """A model as JSON values. Its arrays, and those of the models inside it, go into `arrays`."""
    name = type(model).__name__
    if type(model) in CARRIED.values():
        raise TypeError(f"Cannot save scikit-learn's {name}. Pass from_sklearn(model).")
    if not _is_ours(model):
        raise TypeError(f"Cannot save {_named(model)}, which is not fastvec's own. {_USE_PICKLE}")
    if replaced := sorted(OVERRIDABLE & vars(model).keys()):
        raise TypeError(f"Cannot save a {name} whose {replaced[0]} was replaced. {_USE_PICKLE}")
    inner_arrays: Arrays = {}

    def describe_inner(key: str, inner: Storable) -> Record:
        own: Arrays = {}
        description = describe(inner, own)
        inner_arrays.update({f"{key}/{array}": own[array] for array in own})
        return description

    parameters = {}
    for key, value in model.get_params(deep=False).items():
        try:
            ours = _is_ours(value)
            parameters[key] = {"estimator": describe_inner(key, value)} if ours else encode(value)
        except UnsavableError as error:
            raise TypeError(
                f"Cannot save a {name} whose {key} holds {_named(error.args[0])}. {_USE_PICKLE}"
            ) from None
    _check_parameters(model)
    model._settle()
    held = [key for key in model._nested if hasattr(model, key)]
    nested = {key: describe_inner(key, getattr(model, key)) for key in held}
    record = {"class": name, "parameters": parameters, "nested": nested, **pack(model, arrays)}
    arrays.update(inner_arrays)
    return record


def construct(description: Record, arrays: Arrays, version: int) -> Storable:
    """The model that `describe` described. It takes all of `arrays`."""

    def construct_inner(key: str, inner: Record) -> Storable:
        return construct(inner, split_off(arrays, f"{key}/"), version)

    name = field(description, "class", str)
    if (kind := _public_class(name)) is None:
        raise damaged(f"{name!r:.40} is not a kind of model")
    parameters = dict(kind._version_1_parameters) if version == 1 else {}
    for key, value in field(description, "parameters", dict).items():
        ours = type(value) is dict and "estimator" in value
        parameters[key] = construct_inner(key, value["estimator"]) if ours else decode(value)
    model = kind(**parameters)
    require(model.get_params(deep=False).keys() == parameters.keys(), "a parameter is missing")
    _check_parameters(model)
    for key, inner in field(description, "nested", dict).items() if version > 1 else ():
        require(key in kind._nested, f"a {name} holds no {key!r:.40}")
        setattr(model, key, construct_inner(key, inner))
    unpack(model, description, arrays)
    require(not arrays, "it has arrays that belong to nothing")
    return model


def split_off(arrays: Arrays, prefix: str) -> Arrays:
    """Remove the arrays whose names start with `prefix`, and return them without it."""
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


def _public_class(name: str) -> type[Storable] | None:
    kind = getattr(fastvec, name) if name in fastvec.__all__ else None
    return kind if isinstance(kind, type) and issubclass(kind, Storable) else None


def _is_ours(value: object) -> bool:
    return type(value) is _public_class(type(value).__name__)


def _check_parameters(model: Storable) -> None:
    """As `fit` does, except for stop words in a set or tuple, which work where no fit is needed."""
    parameters = model.get_params(deep=False)
    if isinstance(parameters.get("stop_words"), set | frozenset | tuple):
        parameters["stop_words"] = None
    type(model)(**parameters)._validate_params()


def _named(value: object) -> str:
    if hasattr(value, "__qualname__"):
        return f"the callable {value.__qualname__}"
    return f"an instance of {type(value).__module__}.{type(value).__qualname__}"
