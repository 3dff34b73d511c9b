"""Settings that only a process of our own may change."""

import gc
import io
import signal
import sys
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn


def prepare_process() -> None:
    # Imports make a million objects and no garbage, and collecting them costs 0.3 s.
    gc.set_threshold(1_000_000)
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands.
            signal.signal(number, _unwind)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def import_scikit_learn() -> None:
    """In half the usual time: without scipy.stats and pandas, which no vectorizer uses."""
    if {"sklearn", "scipy.stats", "pandas"} & sys.modules.keys():
        return
    sys.modules["scipy.stats"] = _Postponed("scipy.stats")
    sys.modules["pandas"] = None  # type: ignore[assignment]  # Python's way to say "not installed".
    try:
        import_module("sklearn")
    finally:
        del sys.modules["pandas"]


def _unwind(number: int, _: Any) -> NoReturn:
    """Exit by an exception, so that unfinished files are removed."""
    raise SystemExit(128 + number)


class _Postponed(ModuleType):
    """Stands in for a module until something in it is used."""

    def __getattr__(self, name: str) -> Any:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(import_module(self.__name__), name)
