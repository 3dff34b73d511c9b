"""Writes a set of files, all of them whole or none at all."""

import errno
import io
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

StrPath = str | os.PathLike[str]

# The files that the enclosing `atomic_write` has open, by the path that each will replace.
_enclosing: ContextVar[Mapping[Path, BinaryIO]] = ContextVar("enclosing")


@contextmanager
def atomic_write(*paths: StrPath) -> Iterator[list[BinaryIO]]:
    """Open a binary file for each path. They take their names only once all are complete.

    Inside another call that has these paths, it gives that call's files. So a function that saves
    to a path can write one member of a larger set.
    """
    targets = [Path(os.path.realpath(path)) for path in paths]
    enclosing = _enclosing.get({})
    if enclosing.keys() >= set(targets):
        yield [enclosing[target] for target in targets]
        return
    drafts = [_Draft(path, target) for path, target in zip(paths, targets, strict=True)]
    with ExitStack() as stack:
        files = [stack.enter_context(draft.opened()) for draft in drafts]
        stack.callback(_enclosing.reset, _enclosing.set(dict(zip(targets, files, strict=True))))
        yield files
        for draft, file in zip(drafts, files, strict=True):
            with _errors_naming(draft.name):
                file.flush()
                os.fsync(file.fileno())
                file.close()
        _replace_together(drafts)


@contextmanager
def scratch_file(file: BinaryIO) -> Iterator[BinaryIO]:
    """A file to write and read back while one of `atomic_write`'s is made, on the same disk."""
    with _Draft(file.name, Path(os.path.realpath(file.name))).opened() as scratch:
        yield scratch


@contextmanager
def _errors_naming(path: StrPath) -> Iterator[None]:
    """Make the system's errors name `path`, where they would name a temporary file or none."""
    try:
        yield
    except OSError as error:
        error.filename = os.fspath(path)
        del error.filename2
        raise


class _Draft:
    """A hidden file beside its target, and the name under which the old target is set aside."""

    def __init__(self, name: StrPath, target: Path) -> None:
        self.name, self.target = os.fspath(name), target
        self.path = target.with_name(f".fastvec-{secrets.token_hex(8)}.tmp")
        self.backup = self.path.with_suffix(".old")

    @contextmanager
    def opened(self) -> Iterator[BinaryIO]:
        if replaces := self.target.exists():
            if not self.target.is_file():
                raise OSError(f"Cannot write {self.name!r}: it exists and is not a plain file.")
            # A rename ignores the file's mode, and `access` says yes to an administrator.
            if not (self.target.stat().st_mode & 0o222 and os.access(self.target, os.W_OK)):
                raise PermissionError(errno.EACCES, "The file is read-only", self.name)
        try:
            with _errors_naming(self.name):
                raw = _DraftFile(self.path, "xb+")
            raw.name = self.name
            with raw:  # Closing this and not its buffer drops what a full disk would refuse again.
                if replaces:
                    shutil.copymode(self.target, self.path)
                yield io.BufferedRandom(raw)
        finally:
            with suppress(OSError):
                self.path.unlink()

    def undo(self) -> None:
        if self.backup.exists():
            self.backup.replace(self.target)
        elif not self.path.exists():
            self.target.unlink()


class _DraftFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        with _errors_naming(self.name):
            return super().write(data)


def _replace_together(drafts: Sequence[_Draft]) -> None:
    """Rename every draft, or put the old files back: Windows refuses a file that is held open."""
    *others, last = drafts
    try:
        for draft in drafts:
            with _errors_naming(draft.name):
                if draft is not last and draft.target.exists():
                    draft.target.replace(draft.backup)
                draft.path.replace(draft.target)
    finally:
        is_done = not last.path.exists()
        for draft in others:
            if is_done:
                draft.backup.unlink(missing_ok=True)
            else:
                draft.undo()
