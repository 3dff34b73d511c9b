import gzip
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fastvec import read_documents

TEXTS = ["crème", None, "", "a\r\nb"]
EXPECTED = ["crème", "", "", "a\r\nb"]


@pytest.fixture
def save(write):
    def save(**columns):
        pq.write_table(pa.table(columns), write("a.parquet", ""), row_group_size=2)
        return "a.parquet"

    return save


@pytest.mark.parametrize(
    "column",
    [
        pa.array(TEXTS),
        pa.array(TEXTS, pa.large_string()),
        pa.array(TEXTS).dictionary_encode(),
        pa.array(TEXTS, pa.binary()),
    ],
    ids=lambda column: str(column.type),
)
def test_each_way_to_store_strings_is_text(save, column):
    assert list(read_documents(save(id=[1, 2, 3, 4], Body=column), "body")) == EXPECTED


def test_the_one_column_of_text_is_found(save, write):
    path = save(id=["01", "02", "03", "04"], tags=[["a"]] * 4, text=TEXTS)
    packed = write("b.parquet.gz", gzip.compress(Path(path).read_bytes()))
    assert list(read_documents([path, packed])) == EXPECTED * 2


def test_a_column_of_lists_is_refused(save):
    with pytest.raises(ValueError, match=r"'tags' holds list<.*>, not text"):
        list(read_documents(save(tags=[["a"]]), "tags"))


def test_a_truncated_file_is_an_error_that_names_it(save, write):
    path = write("cut.parquet", Path(save(text=TEXTS)).read_bytes()[:-20])
    with pytest.raises(ValueError, match=r"cut\.parquet cannot be read"):
        list(read_documents(path))


def test_a_path_is_never_a_pattern_or_a_column(save, write):
    write("text=x/a1.parquet", Path(save(text=["wrong"])).read_bytes())
    path = write("text=x/a[1].parquet", Path(save(text=["right"])).read_bytes())
    assert list(read_documents(path)) == ["right"]


def test_two_columns_of_one_name_are_an_error_that_names_the_file(write):
    pq.write_table(pa.table([["a"], ["b"]], ["t", "t"]), write("a.parquet", ""))
    with pytest.raises(ValueError, match=r"a\.parquet cannot be read"):
        list(read_documents("a.parquet"))


def test_a_nested_field_is_listed_and_then_works(save):
    path = save(id=["a1", "a2", "a3"], doc=[{"text": "good day", "n": 1}, None, {"n": 2}])
    with pytest.raises(ValueError, match=r"--column doc\.text "):
        list(read_documents(path))
    assert list(read_documents(path, ["doc.text", "doc.n"])) == ["good day\n1", "\n", "\n2"]


@pytest.mark.parametrize("kind", [pa.binary(), pa.string()])
def test_bytes_that_are_no_utf8_can_be_replaced(save, kind):
    path = save(text=pa.array([b"it\x92s", None]).view(kind))
    with pytest.raises(ValueError, match=r"a\.parquet: .*--errors replace"):
        list(read_documents(path, "text"))
    assert list(read_documents(path, "text", errors="replace")) == ["it\ufffds", ""]


@pytest.mark.parametrize("name", ["b.parquet.gz", "b.parquet.zst"])
def test_a_name_may_tell_only_how_the_pages_are_compressed(save, write, name):
    assert list(read_documents(write(name, Path(save(text=TEXTS)).read_bytes()))) == EXPECTED
