"""Recognizes the files that the command writes, so that no run takes them for documents."""

import os
import re
from collections.abc import Sequence
from itertools import chain

from fastvec._runtime.slices import even_slices
from fastvec._runtime.threads import ThreadPool
from fastvec.cli.tables import PARQUET_KEY
from fastvec.files.small_files import BATCH_FILES, read_small_files
from fastvec.files.sources import Source

#: The endings of the files that go with a matrix. Only these are known by their names.
TERMS, ROWS = ".terms.json", ".rows.jsonl"

_LEADING_COLUMNS = [
    ("row", "other", "score"),
    ("row", "representative", "text"),
    ("query", "row", "score"),
    ("focus", "context", "count", "score"),
    ("group", "term", "score"),
]
_ARRAY = rb"\x93NUMPY|PK\x03\x04(?s:.{26})\w+\.npy"
_WORD2VEC_TEXT = rb"\d+ \d+\n\S+ -?\d\.\d{8}e[-+]\d\d[ \n]"
_CSV = "|".join(",".join(names) + "[,\n]" for names in _LEADING_COLUMNS)
_JSON_VALUE = r'(?:"(?:[^"\\]|\\.)*+"|[^",]*+)'
_JSON_LINES = "|".join(
    [
        r'\Z|\{(.*,)?"top_terms":\[.*\],"top_weights":\[.*\]\}\n',
        *(rf'\{{"{a}":.+?,"{b}":{_JSON_VALUE},"{c}":' for a, b, c, *_ in _LEADING_COLUMNS),
    ]
)
_MODEL = b"\x89fastvec"  # It may have any name.
_STARTS = {
    ".npz": re.compile(_ARRAY),
    ".npy": re.compile(_ARRAY),
    ".mtx": re.compile(b"%%MatrixMarket"),
    ".vec": re.compile(_WORD2VEC_TEXT),
    ".txt": re.compile(_WORD2VEC_TEXT),
    ".bin": re.compile(rb"\d+ \d+\n\S+ "),
    ".csv": re.compile(_CSV.encode()),
    ".jsonl": re.compile(_JSON_LINES.encode()),
}
_COMPRESSIBLE = (".vec", ".txt", ".bin")
_START_BYTES, _END_OF_FOOTER_BYTES = 1 << 12, 1 << 20


def outputs_among(sources: Sequence[Source]) -> list[Source]:
    """The files that hold a result or a model."""

    def of_batch(run: slice) -> list[Source]:
        contents = read_small_files([source.c_path for source in sources[run]])
        return [s for s, data in zip(sources[run], contents, strict=True) if _is_output(s, data)]

    with ThreadPool() as pool:
        return list(chain.from_iterable(pool.map(of_batch, even_slices(len(sources), BATCH_FILES))))


def _is_output(source: Source, data: bytes | None) -> bool:
    """`data` is the file's content, if it is small."""
    if source.name.endswith((TERMS, ROWS)):
        return True
    extension = source.extension
    if data is None:
        if source.is_compressed and extension not in _COMPRESSIBLE:
            return False
        with source.open() as file:
            data = file.read(_START_BYTES)
            if extension == ".jsonl":  # The top terms come after kept columns of any length.
                data += file.readline()
    if data.startswith(_MODEL):
        return True
    if extension == ".parquet":
        return PARQUET_KEY in _parquet_footer(source)
    return extension in _STARTS and _STARTS[extension].match(data) is not None


def _parquet_footer(source: Source) -> bytes:
    """The end of the metadata, and none of the cells, which may hold any text."""
    with source.open() as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _END_OF_FOOTER_BYTES))
        end = file.read()
    return end[-8 - int.from_bytes(end[-8:-4], "little") :]
