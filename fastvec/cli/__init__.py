"""The ``fastvec`` command. Nothing heavy is imported until the arguments have been parsed."""

import gc
import io
import os
import re
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import fastvec
from fastvec.cli.arguments import parse
from fastvec.cli.parameters import UsageError
from fastvec.cli.terminal import printable

_FAILED, _MISUSED = 1, 2
# The readers' errors spell an option both ways.
_PYTHON_SPELLING = re.compile(r" \(\w+=[^()]* in Python\)")


def run() -> NoReturn:
    """The entry point, with the settings that only a process of our own may change."""
    # Imports make a million objects and no garbage, and collecting them costs 0.3 s.
    gc.set_threshold(1_000_000)
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup's choice stands.
            signal.signal(number, _unwind)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status = main(sys.argv[1:])
    gc.freeze()  # Or the interpreter's last act is to collect all of scikit-learn.
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. An error is one line on standard error."""
    try:
        _execute(parse(arguments))
    except UsageError as error:
        _report("error", error)
        return _MISUSED
    except KeyboardInterrupt:
        _report("error", "Interrupted.")
        return 128 + signal.SIGINT
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except Exception as error:
        _report("error", _explain(error))
        return _FAILED
    return 0


def _execute(options: Namespace) -> None:
    module, _, function = options.function.partition(":")
    command = getattr(import_module(f"fastvec.cli.{module}"), function)
    progress = sys.stderr.isatty() if options.progress is None else options.progress
    with (
        fastvec.config_context(num_threads=options.num_threads, progress=progress),
        warnings.catch_warnings(),
    ):
        warnings.showwarning = lambda message, *_, **__: _report("warning", message)
        command(options)


def _unwind(number: int, _: object) -> NoReturn:
    """Exit by an exception, so that unfinished files are removed."""
    raise SystemExit(128 + number)


def _explain(error: Exception) -> object:
    if isinstance(error, OSError) and error.strerror:
        reason = error.strerror.rstrip(".")
        return f"{error.filename}: {reason}." if error.filename else f"{reason}."
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}".strip()
    if isinstance(error, KeyError) and error.args:
        return error.args[0]
    return _PYTHON_SPELLING.sub("", str(error)) or type(error).__name__


def _report(kind: str, message: object) -> None:
    print(f"fastvec: {kind}: {printable(' '.join(str(message).splitlines()))}", file=sys.stderr)
