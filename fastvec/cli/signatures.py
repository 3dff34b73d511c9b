"""Recognizes the files that the command writes, so that no run takes them for documents."""

import os
import re

from fastvec.cli.tables import PARQUET_KEY
from fastvec.files.sources import Pipe, Source

_BY_NAME = re.compile(
    r"\.(npz|npy|mtx|fastvec|terms\.json|rows\.jsonl|(vec|bin)(\.gz|\.bz2|\.xz|\.zst)?)\Z", re.I
)
_LEADING_COLUMNS = [
    ("row", "other", "score"),
    ("row", "representative", "text"),
    ("query", "row", "score"),
    ("focus", "context", "count", "score"),
    ("group", "term", "score"),
]
_BY_START = re.compile(
    "|".join(
        [
            "\x89fastvec",
            r"\d+ \d+\n\S+ -?\d\.\d{8}e[-+]\d\d[ \n]",  # word2vec's text.
            r'\{(.*,)?"top_terms":\[.*\],"top_weights":\[.*\]\}\n',
            *(",".join(names) + "[,\n]" for names in _LEADING_COLUMNS),
            *(
                rf'\{{"{first}":.+?,"{second}":.+?,"{third}":'
                for first, second, third, *_ in _LEADING_COLUMNS
            ),
        ]
    ).encode("latin-1")
)
_BYTES_READ = 1 << 16


def is_output(source: Source) -> bool:
    """Whether the file's name or its content shows that it holds a result or a model."""
    if isinstance(source, Pipe):
        return False
    if _BY_NAME.search(source.name):
        return True
    if source.is_compressed and source.extension != ".txt":
        return False
    with source.open() if source.is_compressed else open(source.path, "rb", 0) as file:
        start = file.read(_BYTES_READ)
        if start.startswith(b"PAR1") and not source.is_compressed:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 16 * _BYTES_READ))
            return PARQUET_KEY in file.read()
    return bool(_BY_START.match(start)) if start else source.extension == ".jsonl"
