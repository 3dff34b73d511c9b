import bz2
import gzip
import io
import lzma
import re
import struct

import numpy as np
import pytest

from fastvec import CooccurrenceVectorizer, WordVectors, save_glove
from fastvec.exports import read_word2vec, write_word2vec

UNWRITABLE = ["ice cream", "a\nb", "a\tb", "a\u00a0b", "a\x00b", "a\ud800b"]


def cooccurrence_with(term):
    vectorizer = CooccurrenceVectorizer(analyzer="tokens")
    return vectorizer.fit_transform([["tea", term]]), vectorizer


@pytest.mark.parametrize("binary", [False, True])
def test_gensim_reads_word2vec_exactly_with_frequent_words_first(tmp_path, binary):
    model = WordVectors(3, min_count=1).fit(["猫 café 猫 tea", "猫 tea a"])
    model.save_word2vec(tmp_path / "vectors", binary=binary)
    keyed_vectors = pytest.importorskip("gensim.models").KeyedVectors
    loaded = keyed_vectors.load_word2vec_format(tmp_path / "vectors", binary=binary)
    assert loaded.index_to_key == ["猫", "tea", "a", "café"]
    np.testing.assert_array_equal(loaded.vectors, model[loaded.index_to_key])


def test_text_brings_back_every_kind_of_float32(tmp_path):
    bits = np.random.default_rng(0).integers(0, 2**32, 300_000, np.uint32).view(np.float32)
    powers, limits = (10.0 ** np.arange(-45, 39)).astype(np.float32), np.finfo(np.float32)
    beside = [np.nextafter(powers, np.float32(side)) for side in (0, np.inf)]
    edges = np.array([0, limits.max, limits.min, limits.smallest_subnormal], np.float32)
    numbers = np.concatenate([edges, powers, *beside, bits[np.isfinite(bits)]])[:280_000]
    vectors = numbers.reshape(-1, 100)
    write_word2vec(tmp_path / "vectors", map(str, range(2800)), vectors, binary=False)
    loaded = np.loadtxt(tmp_path / "vectors", skiprows=1)
    np.testing.assert_array_equal(loaded[:, 0], range(2800))
    np.testing.assert_array_equal(loaded[:, 1:].astype(np.float32), vectors)


@pytest.mark.parametrize("term", [*UNWRITABLE, ""])
def test_word2vec_refuses_a_term_by_name_and_keeps_the_old_file(tmp_path, term):
    (path := tmp_path / "vectors").write_text("old")
    with pytest.raises(ValueError, match=re.escape(repr(term))):
        WordVectors(2).fit_matrix(np.eye(2), ["tea", term]).save_word2vec(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_word2vec_refuses_numbers_that_are_not_finite(tmp_path):
    with pytest.raises(ValueError, match="NaN"):
        write_word2vec(tmp_path / "vectors", ["tea"], np.array([[np.nan]]), binary=False)


def test_glove_files_are_those_of_its_own_tools(tmp_path):
    vectorizer = CooccurrenceVectorizer(
        window=2, weighting="harmonic", min_count=2, close_gaps=True
    )
    matrix = vectorizer.fit_transform(["red fox met red hen zzz fox", "hen met fox"])
    save_glove(matrix, vectorizer, tmp_path / "words", tmp_path / "pairs")
    assert (tmp_path / "words").read_bytes() == b"fox 3\nhen 2\nmet 2\nred 2\n"
    half = [(1, 2, 1.5), (1, 3, 2), (1, 4, 2), (2, 3, 1.5), (2, 4, 1), (3, 4, 1.5)]
    records = sorted(half + [(context, focus, value) for focus, context, value in half])
    assert list(struct.iter_unpack("<iid", (tmp_path / "pairs").read_bytes())) == records


def test_glove_renumbers_a_large_matrix_by_falling_count(tmp_path):
    tokens = np.random.default_rng(0).integers(0, 900, 150_000).astype(str).tolist()
    vectorizer = CooccurrenceVectorizer(
        analyzer="tokens", direction="left", vocabulary=[str(number) for number in range(900)]
    )
    matrix = vectorizer.fit_transform([tokens])
    matrix.data[::7] = 0
    before = matrix.toarray()
    save_glove(matrix, vectorizer, tmp_path / "words", tmp_path / "pairs")
    lines = [line.split() for line in (tmp_path / "words").read_text().splitlines()]
    assert lines == sorted(lines, key=lambda line: (-int(line[1]), line[0]))
    order = [int(word) for word, _ in lines]
    assert [int(count) for _, count in lines] == vectorizer.term_counts_[order].tolist()
    expected, records = before[order][:, order], np.fromfile(tmp_path / "pairs", "<i4,<i4,<f8")
    np.testing.assert_array_equal((records["f0"] - 1, records["f1"] - 1), expected.nonzero())
    np.testing.assert_array_equal(records["f2"], expected[expected.nonzero()])
    np.testing.assert_array_equal(matrix.toarray(), before)


@pytest.mark.parametrize("term", [*UNWRITABLE, "<unk>", "é" * 501])
def test_glove_refuses_a_term_by_name_and_writes_nothing(tmp_path, term):
    with pytest.raises(ValueError, match=re.escape(repr(term)[:40])):
        save_glove(*cooccurrence_with(term), tmp_path / "words", tmp_path / "pairs")
    assert not list(tmp_path.iterdir())


def test_glove_writes_both_files_or_neither(tmp_path):
    with pytest.raises(ValueError, match="two files"):
        save_glove(*cooccurrence_with("pot"), tmp_path / "words", tmp_path / "words")
    with pytest.raises(FileNotFoundError):
        save_glove(*cooccurrence_with("pot"), tmp_path / "words", tmp_path / "no" / "pairs")
    assert not list(tmp_path.iterdir())


def unzstd(data):
    return pytest.importorskip("pyarrow").input_stream(io.BytesIO(data), "zstd").read()


@pytest.mark.parametrize(
    ("ending", "decompress"),
    [
        (".gz", gzip.decompress),
        (".BZ2", bz2.decompress),
        (".xz", lzma.decompress),
        (".zst", unzstd),
    ],
)
def test_files_are_compressed_as_they_are_named(tmp_path, monkeypatch, ending, decompress):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fastvec.exports._NUMBERS_PER_TASK", 2)
    if ending == ".zst":
        pytest.importorskip("pyarrow")
    model = WordVectors(2, min_count=1).fit(["猫 café 猫 tea", "猫 tea a"])
    for end in ("", ending):
        model.save_word2vec(f"w.vec{end}")
        model.save_word2vec(f"w.bin{end}", binary=True)
        save_glove(*cooccurrence_with("pot"), f"words{end}", f"pairs{end}")
    for name in ("w.vec", "w.bin", "words", "pairs"):
        packed = (tmp_path / (name + ending)).read_bytes()
        assert decompress(packed) == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("writer", ["ours", "gensim's"])
def test_word2vec_is_read_back_exactly(tmp_path, writer, binary):
    words, path = ["猫", "#1", "3.5", "'a"], tmp_path / "vectors"
    # The bytes of the first vector hold spaces and line breaks.
    vectors = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    vectors[0] = np.frombuffer(b"1\n \x3f  \n\x3f\n\n \x3f", "<f4")
    if writer == "ours":
        write_word2vec(path, words, vectors, binary)
    else:
        theirs = pytest.importorskip("gensim.models").KeyedVectors(3)
        theirs.add_vectors(words, vectors)
        theirs.save_word2vec_format(path, binary=binary)
    content = path.read_bytes()
    read = read_word2vec(io.BytesIO(content), "v")
    assert (read[0], read[1].tolist()) == (words, vectors.tolist())
    for damaged in (content[:-20], b"5" + content[1:]):
        with pytest.raises(ValueError, match="v is a damaged word2vec file"):
            read_word2vec(io.BytesIO(damaged), "v")
