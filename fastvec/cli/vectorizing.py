"""The commands that make a row for each document: count, hash, tfidf, bm25 and transform.

They hold a batch of rows, never the matrix. A vocabulary is learned in a pass of its own.
"""

import unicodedata
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from contextvars import copy_context
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import scipy.sparse as sp

import fastvec
from fastvec._runtime.config import thread_count
from fastvec._runtime.slices import even_slices
from fastvec._similarity.ranking import largest_of_rows
from fastvec.cli import summary
from fastvec.cli.advice import advise
from fastvec.cli.inputs import Documents, Kept, in_batches, joined
from fastvec.cli.matrix_files import MATRIX_WRITERS, Batch, Write
from fastvec.cli.models import build_model, holds
from fastvec.cli.outputs import beside, closing_lines, format_of, open_outputs, write_terms
from fastvec.cli.parameters import UsageError
from fastvec.cli.signatures import ROWS, TERMS
from fastvec.cli.tables import TABLE_WRITERS, Cells, Column, Table, with_kept
from fastvec.cli.terminal import many, show
from fastvec.cli.words import count_pairs
from fastvec.storage import read_model

# With few terms a batch has a million rows, whose kept columns could be far larger than it.
_MOST_ROWS_WITH_KEPT = 1 << 16


def fit(options: Namespace) -> None:
    model = build_model(options.command, options.parameters)
    _vectorize(options, model, model.transform_batches, learns=options.command != "hash")


def transform(options: Namespace) -> None:
    model, _, version = read_model(options.model)
    if not hasattr(model, "transform"):
        raise ValueError(f"A vectorizer is needed, but {holds(options.model, model)}.")
    model.input = "content"  # It is given text, even if it was fitted on the names of files.
    if options.queries and not hasattr(model, "transform_queries"):
        raise UsageError(f"--queries is for BM25, but {holds(options.model, model)}.")
    if isinstance(model, fastvec.CooccurrenceVectorizer):
        if options.keep or options.top_terms:
            option = "--keep" if options.keep else "--top-terms"
            raise UsageError(f"{option} is for documents, but this model's rows are words.")
        count_pairs(options, model, learns=False)
        return

    def batches(documents: Iterable[str]) -> Iterable[Batch]:
        # The command that saved these models composed their text itself.
        if version == 1 and model.analyzer in ("char", "char_wb"):
            documents = map(partial(unicodedata.normalize, "NFC"), documents)
        if options.queries:
            return map(model.transform_queries, in_batches(documents))
        if isinstance(model, fastvec.WordVectors):
            return map(model.transform, in_batches(documents))
        return model.transform_batches(documents)

    _vectorize(options, model, batches, learns=False)


def _vectorize(
    options: Namespace,
    model: Any,
    batches_of: Callable[[Iterable[str]], Iterable[Batch]],
    *,
    learns: bool,
) -> None:
    is_dense = isinstance(model, fastvec.WordVectors)
    has_terms = not is_dense and not isinstance(model, fastvec.HashingVectorizer)
    format = _checked_format(options, is_dense, has_terms)
    documents = Documents(options)
    keep = documents.to_keep(options.keep)
    terms = beside(options.output, TERMS, has_terms and not options.top_terms)
    rows = beside(options.output, ROWS, bool(keep) and format in MATRIX_WRITERS)
    paths = options.output, terms, rows, options.save_model

    with open_outputs(options, [documents], *paths) as files, ExitStack() as stack:
        advise(options, documents)
        # The kept columns are opened first, so that a wrong name is found before the long work.
        if rows:
            documents.write_kept(keep, files[rows])
        write: Write | None = None
        if format in MATRIX_WRITERS:
            write = stack.enter_context(MATRIX_WRITERS[format](files[options.output]))
        elif format is not None:
            write = stack.enter_context(_rows_of_table(options, files, documents, model, format))
        makes_rows = write is not None or not (learns and options.save_model)
        if learns:
            documents.require_any()
            model.fit(documents.hold_if_small() if makes_rows else documents)
        elif options.command == "hash":
            model.fit([""])  # It checks the parameters.

        no_rows = next(iter(batches_of([""])))[:0]
        sizes = [many(no_rows.shape[1], "term" if has_terms else "column")]
        count = 0
        if makes_rows:
            count, totals = _run(batches_of(documents), write, no_rows)
            sizes += totals
        if terms:
            write_terms(files[terms], model.get_feature_names_out())
        if options.save_model is not None:
            fastvec.save(model, options.save_model)

    lines = [documents.described(*sizes)]
    if write is None:
        head = next(iter(batches_of(documents.sample)), no_rows)
        lines += summary.first_documents(head, model if has_terms else None, documents)
    shape = count, options.top_terms or no_rows.shape[1]
    show([*lines, *closing_lines(options, files, shape, ".npy" if is_dense else ".npz")])


def _checked_format(options: Namespace, is_dense: bool, has_terms: bool) -> str | None:
    if options.output is None and (options.keep or options.top_terms):
        raise UsageError(f"{'--keep' if options.keep else '--top-terms'} needs -o.")
    if not options.top_terms:
        return format_of(options.output, [".npy" if is_dense else ".npz", ".mtx", ".parquet"])
    if not has_terms:
        raise UsageError("--top-terms needs columns that are terms, as count, tfidf and bm25 make.")
    return format_of(options.output, [".parquet", ".jsonl"])


def _run(batches: Iterable[Batch], write: Write | None, no_rows: Batch) -> tuple[int, list[str]]:
    """Write every batch. Return the number of rows, and the totals for the summary."""
    rows = values = blank = 0
    with _in_background(write or (lambda _: None)) as submit:
        for batch in batches:
            rows += batch.shape[0]
            if not isinstance(batch, np.ndarray):
                values += batch.nnz
                blank += int(np.count_nonzero(np.diff(batch.indptr) == 0))
            submit(batch)
        if not rows:
            submit(no_rows)
    if isinstance(no_rows, np.ndarray):
        return rows, []
    return rows, [many(values, "stored value"), *[f"{many(blank, 'row')} with none"] * bool(blank)]


@contextmanager
def _in_background(write: Write) -> Iterator[Write]:
    """Have one batch written while the next is made."""
    if thread_count() == 1:
        yield write
        return
    with ThreadPoolExecutor(1) as writer:
        pending = writer.submit(lambda: None)

        def submit(batch: Batch) -> None:
            nonlocal pending
            pending.result()
            pending = writer.submit(copy_context().run, write, batch)  # With our --num-threads.

        yield submit
        pending.result()


@contextmanager
def _rows_of_table(
    options: Namespace, files: dict[str, BinaryIO], documents: Documents, model: Any, format: str
) -> Iterator[Write]:
    """Write each document's kept columns, with its vector or its top terms."""
    names = documents.to_keep(options.keep)
    terms: Cells | None = None
    with (
        TABLE_WRITERS[format](files[options.output]) as write_table,
        closing(documents.kept_batches(names, typed=format == ".parquet")) as batches,
    ):
        kept = _KeptRows(batches, names)

        def write(batch: Batch) -> None:
            nonlocal terms
            if batch.shape[0] > _MOST_ROWS_WITH_KEPT and names:
                for rows in even_slices(batch.shape[0], _MOST_ROWS_WITH_KEPT):
                    write(batch[rows])
                return
            if options.top_terms:
                terms = terms or Cells(model.get_feature_names_out().tolist())
                table = _top_terms(batch, terms, options.top_terms)
            else:
                table = _vectors(batch)
            write_table(with_kept(table, kept.take(batch.shape[0]), first=True))

        yield write
        for _ in batches if names else ():  # Reading to the end checks their number.
            pass


class _KeptRows:
    """Hands out the kept columns in runs of any length."""

    def __init__(self, batches: Iterator[Kept], names: list[str]) -> None:
        self._batches, self._names = batches, names
        self._rest = joined(list(islice(batches, bool(names))), names)

    def take(self, count: int) -> Table:
        if not self._names:
            return {}
        runs, size = [self._rest], len(self._rest[self._names[0]])
        while size < count:
            if (batch := next(self._batches, None)) is None:
                raise ValueError("The input changed while it was being read.")
            runs.append(batch)
            size += len(batch[self._names[0]])
        columns = joined(runs, self._names)
        self._rest = {name: values[count:] for name, values in columns.items()}
        return {name: Column.of(values[:count]) for name, values in columns.items()}


def _vectors(batch: Batch) -> Table:
    if isinstance(batch, np.ndarray):
        return {"values": Column(batch.ravel(), None, np.arange(len(batch) + 1) * batch.shape[1])}
    return {
        "indices": Column(batch.indices.astype(np.int32, copy=False), None, batch.indptr),
        "values": Column(batch.data, None, batch.indptr),
    }


def _top_terms(batch: sp.csr_matrix, terms: Cells, count: int) -> Table:
    batch.eliminate_zeros()
    best, bounds = largest_of_rows(batch.data, batch.indptr, count)
    return {
        "top_terms": Column(batch.indices[best], terms, bounds),
        "top_weights": Column(batch.data[best], None, bounds),
    }
