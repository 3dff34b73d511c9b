"""Documents from files."""

import os
from collections.abc import Iterable, Sequence

from fastvec._runtime.atomic import StrPath
from fastvec.files.corpus import Corpus
from fastvec.files.options import FORMATS, QUOTINGS, Options
from fastvec.files.sources import find_sources

__all__ = ["FORMATS", "QUOTINGS", "Corpus", "read_documents"]


def read_documents(
    paths: StrPath | Iterable[StrPath],
    column: str | Sequence[str] | None = None,
    encoding: str | None = None,
    *,
    format: str | None = None,
    delimiter: str | None = None,
    header_line: int | None = None,
    quoting: str | None = None,
    quote: str | None = None,
    errors: str | None = None,
) -> Corpus:
    """Documents from files, read as they are needed and as often as they are needed.

    Document i is record i of the input: an empty line or cell is an empty document. A file that
    could be read in two ways is refused, with the option that settles it.

    Parameters
    ----------
    paths : path or iterable of paths
        A text file has one document a line. A CSV, TSV, JSON Lines or Parquet file has one
        document a row, and needs the ``tables`` extra. A folder has one document a file, or its
        tables' rows, in sorted order, with its subfolders and without hidden files. A name that
        no file has may be a glob pattern, and ``"-"`` is standard input. A file may end in
        ``.gz``, ``.bz2``, ``.xz`` or ``.zst``.
    column : str or list of str, optional
        The column that holds the text, if a table has several of text. Letter case does not
        matter, and a dot leads into a nested field. Several columns are joined by a line break.
    encoding : str, optional
        The encoding of files that have no byte-order mark. UTF-8 by default.
    format : {"lines", "paragraphs", "whole", "csv", "jsonl", "parquet"}, optional
        How to read every file, whatever its name. Paragraphs end at blank lines, ``"whole"``
        makes each file one document, and ``"csv"`` covers TSV.
    delimiter : str, optional
        The character between a table's cells, if it is not a comma, tab, semicolon or bar.
    header_line : int, optional
        The line that names a table's columns, counted from 1. It is found by default. With 0, the
        table has no header and its columns are named "1", "2" and so on.
    quoting : {"standard", "backslash", "none"}, optional
        Whether a quote in a cell is doubled, follows a backslash, or is ordinary text. By default,
        the one under which the whole file is valid.
    quote : str, optional
        The character that encloses cells, if it is not the double quote.
    errors : {"strict", "replace", "ignore", "backslashreplace"}, optional
        What to do with bytes that the encoding lacks, as in `open`. They are an error by default.

    Returns
    -------
    iterable of str
        Any vectorizer takes it in place of a list.

    Examples
    --------
    >>> from pathlib import Path
    >>> from fastvec import TfidfVectorizer, read_documents
    >>> _ = Path("notes.txt").write_text("Good and cheap\\nNot good\\n")
    >>> documents = read_documents("notes.txt")
    >>> list(documents)
    ['Good and cheap', 'Not good']
    >>> TfidfVectorizer().fit_transform(documents).shape
    (2, 4)
    """
    columns = () if column is None else column if isinstance(column, list | tuple) else (column,)
    if not all(isinstance(name, str) for name in columns):
        raise TypeError(f"column must be a name, or a list of names; got {column!r}.")
    options = Options(
        tuple(columns), encoding, format, delimiter, header_line, quoting, quote, errors
    )
    names = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    sources = [source for name in names for source in find_sources(os.fsdecode(name))]
    return Corpus(sources, options)
