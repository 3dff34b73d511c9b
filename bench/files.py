"""Tables from files: hashing a large one against Polars reading it whole, and many small ones."""

import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import fastvec
from bench import checks, timing
from bench.checks import Output
from bench.corpora import megabytes
from bench.runner import Experiment, Mismatch, Row, Trial

_LARGE_MEGABYTES = 120
_MOST_REPEATS = 30
_SMALL_FILES, _SMALL_ROWS = 200, 100
# The end of Polars's `read_` and `write_` names for each extension, and their options.
_FORMATS: dict[str, tuple[str, dict[str, str]]] = {
    "csv": ("csv", {}),
    "tsv": ("csv", {"separator": "\t"}),
    "jsonl": ("ndjson", {}),
    "parquet": ("parquet", {}),
}


def _write(documents: list[str], path: Path) -> None:
    import polars as pl

    name, options = _FORMATS[path.suffix[1:]]
    frame = pl.DataFrame({"id": range(len(documents)), "text": documents})
    getattr(frame, f"write_{name}")(path, **options)


def _read_with_polars(path: Path) -> Any:
    import polars as pl

    name, options = _FORMATS[path.suffix[1:]]
    return getattr(pl, f"read_{name}")(path, **options)["text"]


def _hash(read: Any, path: Path) -> Output:
    vectorizer = fastvec.HashingVectorizer()
    return Output(vectorizer.transform(read(path)), vectorizer)


def _large(trial: Trial) -> Iterator[Row]:
    repeats = round(_LARGE_MEGABYTES / trial.shrink / megabytes(trial.documents))
    documents = trial.documents * min(max(repeats, 1), _MOST_REPEATS)
    ours = partial(fastvec.read_documents, column="text")
    readers = [ours, _read_with_polars] if trial.baseline else [ours]
    with tempfile.TemporaryDirectory() as folder:
        for extension in _FORMATS:
            _write(documents, path := Path(folder, f"table.{extension}"))
            calls = [partial(_hash, read, path) for read in readers]
            # In turns, because whichever side ran first would pay for the process's new memory.
            rounds = [[timing.once(call)[0] for call in calls] for _ in range(1 + trial.runs)]
            seconds, *theirs = map(statistics.median, zip(*rounds[1:], strict=True))
            row: Row = {"format": extension, "MB": path.stat().st_size / 1e6, "ms": seconds * 1e3}
            if theirs:
                checks.same_output(calls[0](), calls[1](), tolerance=0)
                row |= {"Polars ms": theirs[0] * 1e3, "time over Polars's": seconds / theirs[0]}
            yield row


def _small(trial: Trial) -> Iterator[Row]:
    documents = [text.replace("\r", "") for text in trial.documents[: _SMALL_FILES * _SMALL_ROWS]]
    starts = range(0, len(documents), _SMALL_ROWS)
    with tempfile.TemporaryDirectory() as folder:
        for extension in _FORMATS:
            paths = [Path(folder, f"{start}.{extension}") for start in starts]
            for start, path in zip(starts, paths, strict=True):
                _write(documents[start : start + _SMALL_ROWS], path)
            for column in ("text", None):
                corpus = fastvec.read_documents(paths, column)
                seconds, _ = timing.median(partial(lambda c: list(c.blocks()), corpus), trial.runs)
                if list(corpus) != documents:
                    raise Mismatch("documents differ")
                yield {
                    "format": extension,
                    "column": "named" if column else "found",
                    "ms a file": seconds * 1e3 / len(paths),
                }


FILES = [
    Experiment("large-table", "dictionary", _large),
    Experiment("small-tables", "dictionary", _small),
]
