"""Documents from files."""

import codecs
import os
from collections.abc import Iterable

from fastvec._runtime.atomic import StrPath
from fastvec.files.corpus import FORMATS, Corpus
from fastvec.files.sources import find_sources
from fastvec.files.table import Options


def read_documents(
    paths: StrPath | Iterable[StrPath],
    column: str | None = None,
    encoding: str | None = None,
    *,
    format: str | None = None,
    delimiter: str | None = None,
    header_line: int | None = None,
) -> Corpus:
    """Documents from files, read as they are needed and as often as they are needed.

    Document i is record i of the input: an empty line or cell is an empty document.

    Parameters
    ----------
    paths : path or iterable of paths
        A text file has one document a line. A folder has one document a file, in sorted order,
        with its subfolders and without hidden files. A CSV, TSV, JSON Lines or Parquet file has
        one document a row, and needs the ``tables`` extra. A file may end in ``.gz``, ``.bz2`` or
        ``.xz``, and ``"-"`` is standard input.
    column : str, optional
        The column that holds the text, if a table has several of text. Letter case does not
        matter. With a column, the files of a folder are read as tables.
    encoding : str, optional
        The encoding of files that have no byte-order mark. UTF-8 by default.
    format : {"lines", "whole", "csv", "jsonl", "parquet"}, optional
        How to read every file, whatever its name. ``"whole"`` makes each file one document, and
        ``"csv"`` covers TSV.
    delimiter : str, optional
        The character between a table's cells, if it is not a comma, tab, semicolon or bar.
    header_line : int, optional
        The line that names a table's columns, counted from 1. It is found by default. With 0, the
        table has no header and its columns are named "1", "2" and so on.

    Returns
    -------
    iterable of str
        Any vectorizer takes it in place of a list.

    Examples
    --------
    >>> documents = read_documents("reviews.csv.gz", column="text")  # doctest: +SKIP
    >>> matrix = TfidfVectorizer().fit_transform(documents)  # doctest: +SKIP
    """
    if column is not None and not isinstance(column, str):
        raise TypeError(f"column must be a name; got {column!r}.")
    if encoding is not None:
        "".encode(encoding)  # Raises for an unknown name, and for a codec that is not of text.
        encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if format is not None and format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}; got {format!r}.")
    if format in ("lines", "whole") and column is not None:
        raise ValueError(
            f"The format {format!r} has no columns, but the column {column!r} is named."
        )
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n\0'):
        raise ValueError(
            f"delimiter must be one character, and no quote or line end; got {delimiter!r}."
        )
    if header_line is not None and (type(header_line) is not int or header_line < 0):
        raise ValueError(f"header_line must be a line number, or 0 for none; got {header_line!r}.")
    names = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    sources = [source for name in names for source in find_sources(os.fsdecode(name))]
    return Corpus(sources, Options(column, encoding, format, delimiter, header_line))
