"""Turns paths into the files to read, and opens them."""

import bz2
import errno
import gzip
import lzma
import os
import shutil
import stat
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from typing import Any, BinaryIO

from fastvec._runtime.threads import ThreadPool
from fastvec.files.small_files import BATCH_FILES, read_small_files

STANDARD_INPUT = "-"

_DECOMPRESSORS: dict[str, Callable[[str], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
_COMPRESSED = tuple(_DECOMPRESSORS)
# Windows hides these by an attribute, which a copy of the folder loses.
_HIDDEN_ON_WINDOWS = frozenset({"desktop.ini", "Desktop.ini", "Thumbs.db"})


class Source:
    """One input file: `name` as the user would write it, and `origin` in full."""

    def __init__(self, name: str, origin: str, *, in_folder: bool = False) -> None:
        self.name = name
        self.origin = origin
        self.in_folder = in_folder
        self.is_compressed = name.lower().endswith(_COMPRESSED)

    @property
    def path(self) -> str:
        """Where its bytes can be read, as often as needed."""
        return self.origin

    @property
    def extension(self) -> str:
        """In lower case, and under any compression: ".csv" for "A.CSV.gz"."""
        stem, extension = os.path.splitext(self.name.lower())
        return os.path.splitext(stem)[1] if self.is_compressed else extension

    @contextmanager
    def open(self) -> Iterator[Any]:
        if not self.is_compressed:
            with open(self.path, "rb") as file:
                yield file
            return
        with _DECOMPRESSORS["." + self.name.lower().rpartition(".")[2]](self.path) as file:
            try:
                yield file
            except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
                raise ValueError(f"{self.name} cannot be decompressed: {error}.") from error

    @property
    def c_path(self) -> bytes:
        """The path for C's ``fopen``, or nothing if that would not give the file's text."""
        in_reach = sys.platform != "win32" or self.path.isascii()
        return os.fsencode(self.path) if in_reach and not self.is_compressed else b""


class Pipe(Source):
    """Input that can be read only once, so its first reader saves it for the others."""

    @cached_property
    def path(self) -> str:
        folder = tempfile.mkdtemp(prefix="fastvec-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        with open_copy(os.path.join(folder, "input")) as copy:
            if self.origin == STANDARD_INPUT:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with open(self.origin, "rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
        return copy.name


@contextmanager
def open_copy(path: str) -> Iterator[BinaryIO]:
    """Create a file in the temporary folder, whose disk may be another than the output's."""
    try:
        with open(path, "wb") as copy:
            yield copy
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = tempfile.gettempdir()
        raise


def read_each(sources: Iterator[Source]) -> Iterator[tuple[Source, bytes]]:
    """Each file with all its bytes. Small ones are read ahead, on every thread."""

    def read_batch(batch: dict[Source, bytes]) -> Iterator[tuple[Source, bytes | None]]:
        return zip(batch, read_small_files(list(batch.values())), strict=True)

    batches = iter(lambda: {source: source.c_path for source in islice(sources, BATCH_FILES)}, {})
    with ThreadPool() as pool:
        for source, data in chain.from_iterable(pool.map(read_batch, batches)):
            if data is None:
                with source.open() as file:
                    data = file.read()
            yield source, data


def find_sources(name: str) -> Iterator[Source]:
    if name == STANDARD_INPUT:
        yield Pipe("standard input", STANDARD_INPUT)
        return
    mode = os.stat(name).st_mode
    if stat.S_ISDIR(mode):
        yield from _walk(name, os.path.realpath(name), ancestors=())
    elif stat.S_ISREG(mode):
        yield Source(name, os.path.realpath(name))
    else:
        yield Pipe(name, os.path.abspath(name))


def _walk(name: str, path: str, ancestors: tuple[str, ...]) -> Iterator[Source]:
    """A folder's files and subfolders by name, without the hidden ones."""
    if path in ancestors:
        raise ValueError(f"{name} is a link to a folder that contains it.")
    prefix = os.path.join(name, "")
    for entry in sorted(os.scandir(path), key=attrgetter("name")):
        if entry.name.startswith(".") or entry.name in _HIDDEN_ON_WINDOWS:
            continue
        if entry.is_file():
            yield Source(prefix + entry.name, entry.path, in_folder=True)
        elif entry.is_dir():
            yield from _walk(prefix + entry.name, os.path.realpath(entry), (*ancestors, path))
        else:
            raise ValueError(f"{prefix}{entry.name} is a broken link, or not a plain file.")
