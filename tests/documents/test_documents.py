"""Every container gives what a list does, and bad documents are named."""

import io
import subprocess
import sys
from collections import deque
from pathlib import Path
from types import MappingProxyType

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import assert_identical, prose, terms_of

import fastvec
from fastvec import CooccurrenceVectorizer, CountVectorizer, HashingVectorizer, TfidfVectorizer

DOCUMENTS = [None, "", *prose(250), None, *["aa"] * 4100, "the end"]
TOKENS = [["aa", "b b"], None, [], ["aa"]]


def polars():
    return pytest.importorskip("polars")


def filled(documents):
    return [document or "" for document in documents]


CONTAINERS = {
    "tuple": tuple,
    "deque": deque,
    "generator": lambda texts: (text for text in texts),
    "dict values": lambda texts: dict(enumerate(texts)).values(),
    "bytes": lambda texts: [text and text.encode() for text in texts],
    "numpy scalars": lambda texts: list(map(np.str_, filled(texts))),
    "numpy object": lambda texts: np.array(texts, object),
    "numpy strided": lambda texts: np.array(texts[::-1], object)[::-1],
    "numpy column": lambda texts: np.array(texts, object)[:, None],
    "numpy around an iterable": lambda texts: np.array(dict(enumerate(texts)).values()),
    "numpy U": lambda texts: np.array(filled(texts)),
    "numpy S": lambda texts: np.array([text.encode() for text in filled(texts)]),
    "numpy masked": lambda texts: np.ma.masked_equal(np.array([t or "xx" for t in texts]), "xx"),
    "numpy record": lambda texts: np.array([(text,) for text in texts], [("text", object)]),
    "pandas default": lambda texts: pd.Series(texts, range(len(texts), 0, -1)),
    "pandas object": lambda texts: pd.Series(texts, dtype=object),
    "pandas python": lambda texts: pd.Series(texts, dtype="string[python]"),
    "pandas pyarrow": lambda texts: pd.Series(["xx", *texts], dtype="string[pyarrow]").iloc[1:],
    "pandas ArrowDtype": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "pandas category": lambda texts: pd.Series(texts, dtype="category"),
    "pandas array": lambda texts: pd.array(texts, "string[pyarrow]"),
    "pandas index": pd.Index,
    "pandas frame": lambda texts: pd.DataFrame({"text": texts}),
    "dask frame": lambda texts: dd.from_pandas(pd.DataFrame({"text": texts}), npartitions=2),
    "polars": lambda texts: polars().Series(texts),
    "polars chunks": lambda texts: (
        polars().Series(["xx", *texts[:9]]).append(polars().Series(texts[9:]))[1:]
    ),
    "polars categorical": lambda texts: polars().Series(texts, dtype=polars().Categorical),
    "polars object": lambda texts: polars().Series(texts, dtype=polars().Object),
    "polars frame": lambda texts: polars().DataFrame({"text": texts}),
    "arrow batch": lambda texts: pa.record_batch({"text": texts}),
}
if hasattr(np.dtypes, "StringDType"):
    CONTAINERS["numpy StringDType"] = lambda t: np.array(t, np.dtypes.StringDType(na_object=None))

each_path = pytest.mark.parametrize(
    "parameters", [{}, {"token_pattern": r"\w+|\S"}], ids=["kernels", "python"]
)


@each_path
@pytest.mark.parametrize("container", CONTAINERS)
def test_a_container_gives_what_a_list_does(container, parameters):
    vectorizer = TfidfVectorizer(**parameters)
    expected = vectorizer.fit_transform(filled(DOCUMENTS))
    assert_identical(vectorizer.transform(CONTAINERS[container](DOCUMENTS)), expected)


@pytest.mark.parametrize(
    "container",
    [
        pd.Series,
        lambda rows: polars().Series(rows),
        pa.array,
        lambda rows: pd.Series(rows, dtype=object).to_frame(),
    ],
)
def test_columns_of_token_lists(container):
    assert terms_of(container(TOKENS), analyzer="tokens") == terms_of(TOKENS, analyzer="tokens")


def test_the_rows_of_an_array_can_be_lists_of_tokens():
    rows = np.array([["aa", "bb"], ["aa", "aa"]])
    for analyzer in ["tokens", list]:
        assert terms_of(rows, analyzer=analyzer) == [{"aa": 1, "bb": 1}, {"aa": 2}]


def test_pandas_and_polars_work_without_pyarrow():
    polars()
    script = """if True:
        import sys
        class Absent:
            def find_spec(name, *_):
                if name == "pyarrow":
                    raise ModuleNotFoundError(name, name=name)
        sys.meta_path.insert(0, Absent)
        import fastvec, pandas, polars
        texts = ["aa bb", None]
        frames = pandas.DataFrame({"text": texts}), polars.DataFrame({"text": texts})
        for column in [*frames, pandas.Series(texts, dtype="string"), polars.Series(texts)]:
            assert fastvec.CountVectorizer().fit_transform(column).indptr.tolist() == [0, 2, 2]
        assert "pyarrow" not in sys.modules
    """
    subprocess.run(
        [sys.executable, "-c", script], check=True, cwd=Path(fastvec.__file__).parents[1]
    )


@pytest.mark.parametrize(
    "parameters",
    [{}, {"analyzer": "char"}, {"analyzer": "tokens"}, {"analyzer": list}, {"input": "filename"}],
    ids=repr,
)
def test_missing_values_are_empty_documents(parameters):
    missing = [None, np.nan, float("nan"), np.float32("nan"), pd.NA, pd.NaT]
    for documents in [missing, pd.Series([np.nan] * 6), np.full(6, np.nan)]:
        matrix = HashingVectorizer(**parameters).transform(documents)
        assert (matrix.shape[0], matrix.nnz) == (6, 0)


TABLE = {"id": ["1", "2"], "text": ["aa", "bb"]}


@each_path
@pytest.mark.parametrize(
    ("documents", "error", "message"),
    [
        ("aa bb", ValueError, "string object received"),
        (b"aa bb", ValueError, r"For one document, pass \[document\]"),
        (np.array("aa bb"), ValueError, "string object received"),
        (TABLE, ValueError, r"a mapping. Pass its \.values\(\)"),
        (MappingProxyType(TABLE), ValueError, "a mapping"),
        (pd.DataFrame(TABLE), ValueError, r"2 columns: \['id', 'text'\]. Pass the column"),
        (pd.DataFrame(), ValueError, "0 columns"),
        (pa.table(TABLE), ValueError, "2 columns"),
        (dd.from_pandas(pd.DataFrame(TABLE), npartitions=1), ValueError, "2 columns"),
        (pd.DataFrame(TABLE).to_records(), ValueError, "3 columns"),
        (pd.DataFrame(TABLE).to_numpy(), ValueError, r"shape \(2, 2\). Pass the column"),
        (Path("corpus.txt"), TypeError, r"read_documents\(path\)"),
        (None, TypeError, "Expected an iterable of documents, but got a NoneType"),
        (["aa", 1.5], TypeError, "Document 1 is 1.5, of type float"),
        (["aa"] * 9000 + [7], TypeError, "Document 9000 is 7"),
        (pd.Series([7]), TypeError, "Document 0 is"),
        ([["aa"]], TypeError, "analyzer='tokens'"),
        ([Path("a.txt")], TypeError, "input='filename'"),
        ([io.StringIO()], TypeError, "input='file'"),
        ([b"aa", b"caf\xe9"], UnicodeDecodeError, "0xe9 in position 3.*in document 1"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_input_is_explained(documents, error, message, parameters):
    for cls in [CountVectorizer, HashingVectorizer, CooccurrenceVectorizer]:
        with pytest.raises(error, match=message):
            cls(**parameters).fit_transform(documents)


def test_a_wider_polars_table_is_explained():
    with pytest.raises(ValueError, match="2 columns"):
        CountVectorizer().fit(polars().DataFrame(TABLE))


def test_an_iterables_own_error_is_passed_on():
    class Broken:
        def __iter__(self):
            raise TypeError("the user's own")

    with pytest.raises(TypeError, match="the user's own"):
        CountVectorizer().fit(Broken())


@pytest.mark.parametrize(
    ("data", "parameters", "expected"),
    [
        ("Café ΟΔΟΣ".encode(), {"encoding": "UTF8"}, {"café": 1, "οδος": 1}),
        ("Café".encode("latin-1"), {"encoding": "latin-1"}, {"café": 1}),
        ("Café".encode("utf-16"), {"encoding": "utf-16"}, {"café": 1}),
        ("\ufeffCafé\r\n".encode(), {}, {"café": 1}),
        (b"ab\xffcd", {"decode_error": "ignore"}, {"abcd": 1}),
        (b"ab\xffcd", {"decode_error": "replace"}, {"ab": 1, "cd": 1}),
    ],
    ids=ascii,
)
def test_bytes_files_and_file_names_are_decoded(data, parameters, expected, tmp_path):
    (path := tmp_path / "a.txt").write_bytes(data)
    assert terms_of([data], **parameters) == [expected]
    assert terms_of([io.BytesIO(data)], input="file", **parameters) == [expected]
    for names in [[path], [str(path)], pa.array([str(path)])]:
        assert terms_of(names, input="filename", **parameters) == [expected]


def test_a_file_that_cannot_be_read_is_named(tmp_path):
    (path := tmp_path / "old.txt").write_bytes(b"caf\xe9 ")
    by_name = CountVectorizer(input="filename")
    with pytest.raises(UnicodeDecodeError, match=r"in document 1 \(.*old\.txt\)"):
        by_name.fit([None, path])
    with path.open("rb") as file, pytest.raises(UnicodeDecodeError, match=r"old\.txt"):
        CountVectorizer(input="file").fit([file])
    with pytest.raises(FileNotFoundError, match=r"absent\.txt"):
        by_name.fit([tmp_path / "absent.txt"])


@pytest.mark.parametrize("number", [10**6, np.int64(10**6)], ids=repr)
def test_a_number_is_not_opened_as_a_file_handle(number):
    with pytest.raises(TypeError, match="Document 0 is a number"):
        CountVectorizer(input="filename").fit([number])
