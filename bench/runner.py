"""The command line that the benchmarks share: picks workloads, prints rows, saves them."""

import argparse
import json
import platform
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Protocol

import fastvec
from bench import corpora
from fastvec._runtime.config import thread_count

Row = dict[str, str | int | float]

_PACKAGES = "scikit-learn numpy scipy pandas polars pyarrow PyStemmer bm25s lenlp dask"


class Mismatch(Exception):
    """A result differs from the one that it is checked against."""


@dataclass(frozen=True)
class Trial:
    """What a workload is given: the text, and how to time it."""

    corpus: str | Path
    runs: int
    baseline: bool
    shrink: int

    @cached_property
    def documents(self) -> list[str]:
        return corpora.load(self.corpus)[:: self.shrink]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Trial, astuple(self)  # Another process loads the documents for itself.


class Workload(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def corpora(self) -> str:
        """The default corpora, separated by spaces; none if the workload makes its own text."""

    def measure(self, trial: Trial, /) -> Iterable[Row]: ...


@dataclass(frozen=True)
class Experiment:
    """A workload that takes its own measurements."""

    name: str
    corpora: str
    measure: Callable[[Trial], Iterable[Row]]


def main(
    description: str | None,
    tables: Mapping[str, Sequence[Workload]],
    arguments: Sequence[str] | None = None,
    default: Sequence[str] = (),
) -> int:
    """Run the chosen workloads of `tables`; the status is 1 if any result was wrong."""
    default = default or list(tables)
    parser = _parser(description, list(tables), default)
    options = parser.parse_args(arguments)
    if min(options.runs, options.shrink) < 1:
        parser.error("--runs and --shrink must be 1 or more")
    for path in options.file:
        if not path.is_file():
            parser.error(f"{path} is not a file")
    wanted = tables if "all" in options.table else options.table or default
    offered = [(table, workload) for table in wanted for workload in tables[table]]
    names = {workload.name for _, workload in offered}
    picked = set() if options.names else names
    for name in options.names:
        if not (matches := {name} & names or {other for other in names if name in other}):
            parser.error(f"no workload's name holds {name!r}; see --list and --table")
        picked |= matches
    chosen = [(table, workload) for table, workload in offered if workload.name in picked]
    if options.list:
        for table, workload in chosen:
            print(f"{table:21}{workload.name:36}{workload.corpora}")
        return 0

    rows: list[Row] = []
    results = {"machine": _machine(), "versions": _versions(), "rows": rows}
    status = 0
    for table, workload in chosen:
        sources = workload.corpora and (options.corpus + options.file or workload.corpora.split())
        for source in sources or ["generated"]:
            corpus = Path(source).name + (f"/{options.shrink}" if options.shrink > 1 else "")
            label = f"{workload.name:31} {corpus:11}"
            trial = Trial(source, options.runs, not options.no_baseline, options.shrink)
            try:
                for row in workload.measure(trial):
                    cells = (f"{column}={readable(value)}" for column, value in row.items())
                    print(label, *cells, sep="  ", flush=True)
                    rows.append({"table": table, "workload": workload.name, "corpus": corpus} | row)
            except Mismatch as error:
                print(f"{label}  WRONG RESULT: {error}", file=sys.stderr, flush=True)
                status = 1
            if options.json:  # After each workload, so that a stopped run keeps its rows.
                options.json.write_text(json.dumps(results, indent=1), encoding="utf-8")
    return status


def readable(value: str | int | float) -> str:
    """A float to three significant digits, or to the unit if it has more than that."""
    if isinstance(value, str):
        return value
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:#.3g}"


def _parser(
    description: str | None, tables: list[str], default: Sequence[str]
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a workload, or part of the names of several")
    add(
        "--table",
        action="append",
        default=[],
        choices=[*tables, "all"],
        help=f"default: {', '.join(default)}",
    )
    add("--list", action="store_true", help="name the workloads and stop")
    add("--corpus", action="append", default=[], choices=corpora.NAMES, help="use this corpus")
    add("--file", action="append", default=[], type=Path, help="use UTF-8 text, a document a line")
    add("--runs", type=int, default=9, help="most rounds of timing; slow calls get three")
    add("--shrink", type=int, default=1, metavar="N", help="use one Nth of the text")
    add("--no-baseline", action="store_true", help="time fastvec alone, and check nothing")
    add("--json", type=Path, metavar="FILE", help="save the rows, for bench.report")
    return parser


def _machine() -> Row:
    processor = platform.processor() or platform.machine()
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            processor = model[1]
    system = f"{platform.system()} {platform.machine()}"
    return {"processor": processor, "threads": thread_count(), "system": system}


def _versions() -> Row:
    versions: Row = {"fastvec": fastvec.__version__, "Python": platform.python_version()}
    for package in _PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
