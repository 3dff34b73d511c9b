"""The base of every class that can be saved, and pickled in a form that lasts."""

from typing import Any, ClassVar

from fastvec._estimator import old_pickles
from fastvec._estimator.packing import (
    VERSION,
    Arrays,
    Record,
    UnreadableError,
    check_version,
    field,
)
from fastvec._estimator.sklearn_private import CheckedEstimator
from fastvec._estimator.stemmer_check import check_stemmer, describe_stemmer
from fastvec._terms.vocabulary import WatchedDict
from fastvec._tokens.patterns import DefaultPattern, as_default

PACKED = "_fastvec"  # The key under which a pickle holds what `save` would write.
_PUBLIC: dict[type, type] = {DefaultPattern: str, WatchedDict: dict}
_PATTERNS = ("token_pattern", "pattern")


class Storable(CheckedEstimator):
    """An estimator whose pickle is its attributes and its plain form, and names nothing private."""

    # Attributes that pickles leave out: caches, and all that `_pack` stores.
    _transient: ClassVar[tuple[str, ...]] = ()
    # Attributes that hold a fitted model of their own. They are restored before `_unpack` runs.
    _nested: ClassVar[tuple[str, ...]] = ()
    # Parameters that format version 1 lacks, with the values that keep its results.
    _version_1_parameters: ClassVar[dict[str, object]] = {}

    def _parameter(self, name: str) -> Any:
        """A parameter's value, even where an old pickle of a subclass has its own of that name."""
        return self._version_1_parameters[name] if name in self._shadowed else getattr(self, name)

    def _pack(self, arrays: Arrays) -> Record:
        """Add what was learned to `arrays`, and return the rest as JSON values."""
        return {}

    def _unpack(self, learned: Record, arrays: Arrays) -> None:
        """Restore what `_pack` stored, and take its arrays out of `arrays`."""

    def _settle(self) -> None:
        """Get ready for `save`, or raise if the user's edits have left the model inconsistent."""

    def __getstate__(self) -> dict[str, Any]:
        arrays: Arrays = {}
        packed = {**pack(self, arrays), "version": VERSION, "arrays": arrays}
        # A copy, because other threads' calls add and drop the caches.
        attributes = super().__getstate__().copy()
        for name in self._transient:
            attributes.pop(name, None)
        for name, value in attributes.items():
            if type(value) in _PUBLIC:
                attributes[name] = _PUBLIC[type(value)](value)
        attributes[PACKED] = packed
        return attributes

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        _restore(self)

    def __init_subclass__(cls, **options: Any) -> None:
        """Follow up a subclass's own `__setstate__`, which often only fills `__dict__`."""
        super().__init_subclass__(**options)
        if (set_state := cls.__setstate__) is not Storable.__setstate__:

            def set_and_restore(self: Storable, state: Any) -> None:
                set_state(self, state)
                _restore(self)

            cls.__setstate__ = set_and_restore  # type: ignore[method-assign]


def _restore(model: Storable) -> None:
    """Finish unpickling a model that has been given its attributes."""
    attributes = model.__dict__
    if PACKED not in attributes and not _is_own_state(model):
        for name, value in model._version_1_parameters.items():
            if hasattr(model, name):
                attributes["_shadowed"] = (*model._shadowed, name)
            else:
                attributes[name] = value
        old_pickles.upgrade(attributes)
    for name in _PATTERNS:
        if type(attributes.get(name)) is str:
            attributes[name] = as_default(attributes[name])
    if (packed := attributes.pop(PACKED, None)) is not None:
        try:
            check_version(packed["version"])
            unpack(model, packed, dict(packed["arrays"]))
        except UnreadableError as error:
            raise ValueError(f"Cannot load the {type(model).__name__}: {error}") from None


def _is_own_state(model: Storable) -> bool:
    """Whether a pickle lacks the plain form since a subclass left that out, and not by its age."""
    return (
        not getattr(type(model).__getstate__, "__module__", "").startswith("fastvec.")
        and "_model" not in model.__dict__
        and model.__dict__.keys() >= model._version_1_parameters.keys()
    )


def pack(model: Storable, arrays: Arrays) -> Record:
    """What a model holds besides its parameters, as a record and as additions to `arrays`."""
    learned = model._pack(arrays)
    return {"learned": learned, "stemmer": describe_stemmer(model, arrays)}


def unpack(model: Storable, record: Record, arrays: Arrays) -> None:
    """Give a model that has its parameters what `pack` took from it."""
    record, all_arrays = {"learned": {}, "stemmer": None} | record, dict(arrays)
    model._unpack(field(record, "learned", dict), arrays)
    if (stemmer := field(record, "stemmer", dict, None)) is not None:
        check_stemmer(model, stemmer, all_arrays)
