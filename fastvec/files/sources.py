"""Turns paths into the files to read, and opens them."""

import errno
import glob
import io
import os
import shutil
import stat
import sys
import tempfile
import weakref
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from operator import attrgetter
from pathlib import PurePath
from urllib.parse import unquote

from fastvec._runtime.threads import ThreadPool
from fastvec.files.compression import DECOMPRESSORS, decompressed
from fastvec.files.small_files import BATCH_FILES, read_small_files

STANDARD_INPUT = "-"

_COMPRESSED = tuple(DECOMPRESSORS)
# Windows hides these by an attribute, which a copy of the folder loses.
_HIDDEN_ON_WINDOWS = frozenset({"desktop.ini", "Desktop.ini", "Thumbs.db"})
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Source:
    """One input file: `name` as the user would write it, and `origin` in full.

    `folder` is the folder that was named, if the file lies in one. A file that `is_found` came
    from a folder or a pattern, and was not named itself.
    """

    def __init__(
        self, name: str, origin: str, *, folder: str | None = None, is_found: bool = False
    ) -> None:
        self.name, self.origin, self.folder, self.is_found = name, origin, folder, is_found
        self.is_compressed = name.lower().endswith(_COMPRESSED)

    @property
    def path(self) -> str:
        """Where its bytes can be read, as often as needed."""
        return self.origin

    @property
    def extension(self) -> str:
        """In lower case, and under any compression: ".csv" for "A.CSV.gz"."""
        name = self.name.lower()
        _, dot, end = (name.rpartition(".")[0] if self.is_compressed else name).rpartition(".")
        return dot + end if dot and end.isalnum() else ""

    @property
    def is_marker(self) -> bool:
        """Whether it is a file such as ``_SUCCESS``, which Spark leaves beside its tables."""
        return self.is_found and os.path.basename(self.name).startswith("_") and not self.extension

    @property
    def partition_keys(self) -> dict[str, str | None]:
        """The values in folder names such as ``day=mon``, as Hive writes them."""
        if "=" not in self.name:
            return {}
        pairs = (folder.split("=", 1) for folder in PurePath(self.name).parts[:-1] if "=" in folder)
        return {unquote(k): None if value == _HIVE_NULL else unquote(value) for k, value in pairs}

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """Its content, decompressed."""
        with open(self.path, "rb") as file:
            if not self.is_compressed:
                yield file
                return
            extension = "." + self.name.lower().rpartition(".")[2]
            with decompressed(file, extension, self.name) as content:
                yield content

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
        with naming_temporary_folder(), open(os.path.join(folder, "input"), "wb") as copy:
            if self.origin == STANDARD_INPUT:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with open(self.origin, "rb") as pipe:
                    shutil.copyfileobj(pipe, copy)
        return copy.name


@contextmanager
def naming_temporary_folder() -> Iterator[None]:
    """Blame a full disk on the temporary folder, whose disk may be another than the output's."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = tempfile.gettempdir()
        raise


def read_each(sources: Iterator[Source]) -> Generator[tuple[Source, bytes], None, None]:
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
    """The files that a path, a folder or a glob pattern stands for."""
    if name == STANDARD_INPUT:
        yield Pipe("standard input", STANDARD_INPUT)
    elif os.path.lexists(name) or glob.escape(name) == name:
        yield from _sources_at(name, is_found=False)
    else:
        matches = {PurePath(match) for match in glob.iglob(name, recursive=True)}
        if not matches:
            raise FileNotFoundError(errno.ENOENT, "No file has this name or matches it", name)
        # "**" matches a folder and also its files, which must not be read twice.
        matches -= {folder for match in matches for folder in match.parents}
        for match in sorted(matches, key=attrgetter("parts")):
            if match.name not in _HIDDEN_ON_WINDOWS:
                yield from _sources_at(str(match), is_found=True)


def _sources_at(name: str, *, is_found: bool) -> Iterator[Source]:
    mode = os.stat(name).st_mode
    if stat.S_ISDIR(mode):
        yield from _walk(name, name, os.path.realpath(name), ancestors=())
    elif stat.S_ISREG(mode):
        yield Source(name, os.path.realpath(name), is_found=is_found)
    else:
        yield Pipe(name, os.path.abspath(name))


def _walk(top: str, name: str, path: str, ancestors: tuple[str, ...]) -> Iterator[Source]:
    """A folder's files and subfolders by name, without the hidden ones."""
    if path in ancestors:
        raise ValueError(f"{name} is a link to a folder that contains it.")
    prefix = os.path.join(name, "")
    for entry in sorted(os.scandir(path), key=attrgetter("name")):
        if entry.name.startswith(".") or entry.name in _HIDDEN_ON_WINDOWS:
            continue
        if entry.is_file():
            yield Source(prefix + entry.name, entry.path, folder=top, is_found=True)
        elif entry.is_dir():
            yield from _walk(top, prefix + entry.name, os.path.realpath(entry), (*ancestors, path))
        else:
            raise ValueError(f"{prefix}{entry.name} is a broken link, or not a plain file.")
