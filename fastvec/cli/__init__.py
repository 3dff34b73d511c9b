"""The ``fastvec`` command. Nothing heavy is imported until the arguments have been parsed."""

import gc
import os
import re
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from fastvec.cli.arguments import UsageError, parse
from fastvec.cli.process import import_scikit_learn, prepare_process
from fastvec.cli.terminal import printable

_FAILED, _MISUSED = 1, 2
# The readers' errors spell an option both ways.
_PYTHON_SPELLING = re.compile(r" \(\w+=[^()]* in Python\)")


def run() -> NoReturn:
    """The entry point."""
    prepare_process()
    status = main(sys.argv[1:])
    gc.freeze()  # Or the interpreter's last act is to collect all of scikit-learn.
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. An error is one line on standard error."""
    try:
        options = parse(arguments)
        import_scikit_learn()
        from fastvec.cli.commands import execute

        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            execute(options)
        sys.stdout.flush()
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


def _explain(error: Exception) -> object:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "Out of memory."
    if isinstance(error, KeyError) and error.args:
        return error.args[0]
    return _PYTHON_SPELLING.sub("", str(error)) or type(error).__name__


def _report(kind: str, message: object) -> None:
    print(f"fastvec: {kind}: {printable(' '.join(str(message).splitlines()))}", file=sys.stderr)
