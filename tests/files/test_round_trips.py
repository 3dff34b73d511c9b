"""Whatever a common writer saves is read back, or refused with advice that works."""

import ast
import csv
import io
import json
import re
from unittest import mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fastvec import read_documents
from fastvec.files import text as text_module

pytest.importorskip("pyarrow")

FRAGMENTS = [*"a7 \n\r\t,;|\"'\\#é😀\0\x1f\ufeff[{", "\r\n", '""', '\\"', "text", "NaN", "w" * 40]
CELLS = st.lists(st.sampled_from(FRAGMENTS) | st.characters(codec="utf-8"), max_size=5).map("".join)
ROWS = st.lists(st.tuples(CELLS, CELLS), max_size=6)
NAMES = st.sampled_from([["text"], ["id", "text"], ["text", "note"], ["note", "text", "id"]])
BLOCK_BYTES = st.sampled_from([1, 9, 60, 1 << 21])
DIALECTS = st.sampled_from(
    [
        {},
        {"quoting": csv.QUOTE_ALL},
        {"quoting": csv.QUOTE_NONNUMERIC},
        {"doublequote": False, "escapechar": "\\"},
        {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL},
        {"escapechar": "\\", "quoting": csv.QUOTE_NONE},
        {"quotechar": "'"},
        {"quotechar": "'", "quoting": csv.QUOTE_ALL},
    ]
)
many = settings(
    derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck)
)


def columns_of(rows, names):
    cells = {"text": [row[0] for row in rows], "note": [row[1] for row in rows]}
    return {name: cells.get(name, list(range(len(rows)))) for name in names}


def with_csv(columns, delimiter, lineterminator, dialect):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter, lineterminator=lineterminator, **dialect)
    writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    return out.getvalue()


def with_pandas(columns, delimiter, lineterminator, dialect):
    frame = pytest.importorskip("pandas").DataFrame(columns)
    return frame.to_csv(index=False, sep=delimiter, lineterminator=lineterminator, **dialect)


def with_polars(columns, delimiter, lineterminator, dialect):
    styles = {csv.QUOTE_ALL: "always", csv.QUOTE_NONNUMERIC: "non_numeric"}
    dialect.pop("escapechar", None), dialect.pop("doublequote", None)  # Polars has neither.
    dialect["quoting"] = dialect.get("quoting") in styles and dialect["quoting"]
    frame = pytest.importorskip("polars").DataFrame(columns)
    return frame.write_csv(
        separator=delimiter,
        line_terminator=lineterminator,
        quote_char=dialect.get("quotechar", '"'),
        quote_style=styles.get(dialect["quoting"], "necessary"),
    )


def as_python_reads(content, delimiter, quotechar='"', escapechar=None, **_):
    """The column "text" in a dialect, or None if the file is not valid in it."""
    lines = io.StringIO(content, newline=None)
    dialect = {"delimiter": delimiter, "quotechar": quotechar, "escapechar": escapechar}
    try:
        names, *rows = csv.reader(lines, strict=True, **dialect)
    except csv.Error:
        return None
    if len(names) == 1:
        return [delimiter.join(row) for row in rows]
    rows = [row for row in rows if len(row) == len(names) or "".join(row).strip(" ")]
    if "text" not in names or any(len(row) < len(names) or any(row[len(names) :]) for row in rows):
        return None
    return [row[names.index("text")] for row in rows]


def outcomes(path, options):
    """The documents or, after a refusal, those that each of its pieces of advice leads to."""
    try:
        return [list(read_documents(path, "text", **options))]
    except ValueError as error:
        advice = re.findall(r"\((\w+)=('.*?'|\".*?\"|\d+) in Python\)", str(error))
    steps = [{name: ast.literal_eval(value)} for name, value in advice if name not in options]
    return [found for step in steps for found in outcomes(path, options | step)]


@pytest.mark.parametrize("writer", [with_csv, with_pandas, with_polars])
@many
@given(
    ROWS, NAMES, st.sampled_from(",;\t|"), st.sampled_from(["\n", "\r\n"]), DIALECTS, BLOCK_BYTES
)
def test_delimited_text(write, writer, rows, names, delimiter, line_end, dialect, block_bytes):
    dialect = dict(dialect)
    try:
        content = writer(columns_of(rows, names), delimiter, line_end, dialect)
    except csv.Error:  # Without quotes, a lone empty cell cannot be written.
        return
    path = write("a.tsv" if delimiter == "\t" else "a.csv", content)
    written = as_python_reads(content, delimiter, **dialect)
    if not any("\r" in cell for row in rows for cell in row):  # A CR is read as a line end.
        assert written == [text for text, _ in rows]
    stated = {
        "quoting": "backslash" if "escapechar" in dialect else "standard",
        "quote": dialect.get("quotechar", '"'),
        "delimiter": delimiter,
        "header_line": 1,
    }
    with mock.patch.object(text_module, "BLOCK_BYTES", block_bytes):
        if written is None:  # Some versions of `csv` leave a CR without quotes.
            assert outcomes(path, stated) in ([], outcomes(path, stated | {"quoting": "none"}))
            return
        assert list(read_documents(path, "text", **stated)) == written
        column = str(names.index("text") + 1)
        documents = list(read_documents(path, column, **stated | {"header_line": 0}))
        assert documents == ["text", *written]
        found = outcomes(path, {})
    if written not in found:
        # Nothing tells a file that is valid under standard quoting from one that was written so.
        assert "escapechar" in dialect or stated["quote"] == "'"
        assert as_python_reads(content, delimiter) in found


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | CELLS | st.just("\ud83d")
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(CELLS, inner), max_leaves=3
)


@many
@given(
    st.lists(st.tuples(st.none() | CELLS, VALUES), min_size=1, max_size=6),
    st.sampled_from(["lines", "array", "indented array", "indented records"]),
    st.booleans(),
    BLOCK_BYTES,
)
def test_json_from_python(write, rows, layout, is_ascii, block_bytes):
    records = [{"other": other, "doc": {"text": text}} for text, other in rows]
    dump = json.JSONEncoder(
        ensure_ascii=is_ascii, indent=1 if "indented" in layout else None
    ).encode
    content = dump(records) if "array" in layout else "\n".join(map(dump, records))
    path = write("a.json", content.encode(errors="backslashreplace"))
    with mock.patch.object(text_module, "BLOCK_BYTES", block_bytes):
        corpus = read_documents(path, "doc.text")
        assert list(corpus) == [text or "" for text, _ in rows]
        kept = [value for batch in corpus.columns(["other"]) for value in batch["other"]]
        assert sum(map(len, corpus.arrow_columns(["other"]))) == len(rows)
    others = json.dumps([other for _, other in rows])
    assert kept == json.loads(others, parse_constant=lambda _: None)


SAVERS = {
    "pandas.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "pandas.json": lambda frame, path: frame.to_json(path, orient="records", force_ascii=False),
    "pandas.parquet": lambda frame, path: frame.to_parquet(path, row_group_size=2),
    "polars.jsonl": lambda frame, path: frame.write_ndjson(path),
    "polars.json": lambda frame, path: frame.write_json(path),
    "polars.parquet": lambda frame, path: frame.write_parquet(path),
}


@pytest.mark.parametrize("name", SAVERS)
@settings(many, max_examples=50)
@given(ROWS, NAMES, BLOCK_BYTES)
def test_json_and_parquet_from_data_frames(write, name, rows, names, block_bytes):
    library = pytest.importorskip(name.partition(".")[0])
    SAVERS[name](library.DataFrame(columns_of(rows, names)), write(name, ""))
    with mock.patch.object(text_module, "BLOCK_BYTES", block_bytes):
        assert list(read_documents(name, "text")) == [text for text, _ in rows]
