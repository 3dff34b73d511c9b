from pathlib import Path

import pytest

import fastvec


@pytest.mark.parametrize(
    ("options", "window", "arguments"),
    [
        ("", None, {}),
        ("--by pmi --top 3", None, {"by": "pmi", "n": 3}),
        ("--window 3 --word CAFE\u0301 --top all", {"window": 3}, {"word": "café", "n": None}),
        ("--window 2 --direction left", {"window": 2, "direction": "left"}, {}),
    ],
)
def test_collocations_are_the_librarys(succeed, records, documents, options, window, arguments):
    succeed(f"collocations in.txt --min-count 1 {options} -o out.jsonl")
    counter = window and fastvec.CooccurrenceVectorizer(**window)
    expected = fastvec.collocations(documents, counter, min_count=1, **arguments)
    assert expected
    assert records("out.jsonl") == [pair._asdict() for pair in expected]


def test_collocations_are_printed_with_their_window(succeed, fail):
    assert succeed("collocations in.txt --min-count 2 --by count").splitlines() == [
        "in.txt: 5 documents (1 empty)",
        "Pairs seen at least 2 times within 1 word to the right, by count.",
        "",
        "focus  context  count  score",
        "the    quick        2  2.000",
    ]
    assert "'zebra'" in fail("collocations in.txt --word zebra")


def test_keywords_are_the_librarys_and_groups_keep_their_type(succeed, documents, parquet):
    import pyarrow as pa

    years = [1999, 1999, 7, 2001, 7]
    parquet.write_table(pa.table({"year": years, "text": documents}), "a.parquet")
    succeed("keywords a.parquet --group year --top 2 -o out.parquet")
    counter = fastvec.CountVectorizer()
    expected = fastvec.keywords(counter.fit_transform(documents), counter, years, n=2)
    assert parquet.read_table("out.parquet").to_pylist() == [
        {"group": year, "term": term, "score": score}
        for year, best in expected.items()
        for term, score in best
    ]


def test_files_are_groups_and_one_is_too_few(succeed, fail):
    Path("b.txt").write_text("whale whale\n")
    printed = succeed("keywords in.txt b.txt --group file -n 1")
    assert printed.splitlines()[-1].split()[:2] == ["b.txt", "whale"]
    assert "the same file, 'in.txt'" in fail("keywords in.txt --group file")


@pytest.mark.parametrize("name", ["w.vec", "w.txt", "w.bin", "w.vec.gz", "w.bin.xz"])
def test_similar_reads_what_vectors_writes(succeed, name):
    # A model's name says nothing about its format.
    succeed(f"vectors in.txt --n-components 3 --min-count 1 -o {name} --save-model model.bin")
    ours, theirs = (succeed(f"similar {path} CAFÉ dog -n 3") for path in (name, "model.bin"))
    assert ours == theirs
    assert ours.count("\n") == 3


@pytest.mark.parametrize("word", ["Agreed", "agre"])
def test_a_focus_may_be_a_word_or_its_stem(succeed, fail, word):
    pytest.importorskip("Stemmer")
    Path("a.txt").write_text("they agreed today")
    command = "collocations a.txt --stemmer english --min-count 1 --word"
    assert succeed(f"{command} {word}").splitlines()[-1].split()[:2] == ["agre", "today"]
    assert "'jumping'" in fail(f"{command} jumping")
