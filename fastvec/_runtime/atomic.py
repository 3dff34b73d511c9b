"""Writes files whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


@contextmanager
def atomic_write(*paths: StrPath) -> Iterator[list[BinaryIO]]:
    """Open a binary file for each path. They take their names only once all are complete."""
    targets = [Path(os.path.realpath(path)) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        if target.exists() and not target.is_file():
            raise OSError(f"Cannot write {os.fspath(path)!r}: it exists and is not a plain file.")
    drafts = [target.with_name(f".fastvec-{secrets.token_hex(8)}.tmp") for target in targets]
    try:
        with ExitStack() as stack:
            files = [
                stack.enter_context(_open_draft(draft, path))
                for draft, path in zip(drafts, paths, strict=True)
            ]
            for draft, target in zip(drafts, targets, strict=True):
                if target.exists():
                    shutil.copymode(target, draft)
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()


def _open_draft(draft: Path, path: StrPath) -> BinaryIO:
    try:
        return draft.open("xb")
    except OSError as error:
        error.filename = os.fspath(path)  # The user has never heard of the draft.
        raise
