import random
from collections import Counter

import pytest
from support import assert_finds_as_sklearn, noise, rows_of, runs_in_kernels, twin

from fastvec import CountVectorizer

each_analyzer = pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])


@each_analyzer
@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2), (2, 2), (3, 5), (6, 6), (2, 10**12)])
def test_ngrams_are_sklearns(analyzer, ngram_range):
    parameters = {"analyzer": analyzer, "ngram_range": ngram_range}
    assert runs_in_kernels(CountVectorizer(**parameters))
    assert_finds_as_sklearn(noise(0, 150, 24), **parameters)


@pytest.mark.parametrize("analyzer", ["char", "char_wb"])
def test_every_kind_of_white_space(analyzer):
    spaces = [character for character in map(chr, range(0x3100)) if character.isspace()]
    documents = [f"{space}a{space}b{space}{space}c {space}" for space in [*spaces, "\u200b"]]
    assert_finds_as_sklearn(documents, analyzer=analyzer, ngram_range=(1, 3))


@pytest.mark.parametrize("edge", [64, 8192], ids=["mask", "page"])
@pytest.mark.parametrize("letter", ["a", "é", "я"])
def test_white_space_across_an_edge(vector_path, edge, letter):
    runs = ["\t", "\t\n", "\xa0", "\u2003", "\t\u3000", "\u3000\t", "\x85\u2003\xa0", "\n" * 70]
    theirs = twin(ours := CountVectorizer(analyzer="char", ngram_range=(2, 2)))
    analyze = theirs.build_analyzer()
    for run in runs:
        for offset in range(-5, 2):
            # Each is its call's first document, so that it starts a page.
            start = edge + offset - len(letter.encode())
            for document in (f"{'b' * start}{letter}{run}{end}" for end in ("", f"{letter}c")):
                (found,) = rows_of(ours.fit_transform([document]), ours)
                tail = Counter(analyze(document[start - 1 :]))
                assert found == tail + Counter(bb=start - 1), ascii((run, offset))


@pytest.mark.parametrize("characters", ["ab \t\n", "aé \n\x85\xa0", "aя😀 \t\xa0\u2003\u3000"])
def test_runs_of_white_space_of_any_length(vector_path, characters):
    rng = random.Random(0)
    documents = [
        "".join(rng.choice(characters) * rng.choice([1, 1, 1, 1, 2, 3, 65]) for _ in range(runs))
        for runs in rng.choices([0, 1, 2, 20, 1000], k=30)
    ]
    documents.append(f"a{characters[-1] * 20_000}b")
    assert_finds_as_sklearn(documents, analyzer="char", ngram_range=(1, 3))


def test_tokens_that_hold_spaces_or_nothing():
    documents = noise(1, 200, 12, [*"||| \t\x00!"])
    assert_finds_as_sklearn(documents, tokenizer=lambda text: text.split("|"), ngram_range=(1, 3))


@each_analyzer
def test_ngrams_past_the_limit_are_refused(analyzer):
    document = "ab " * 2000 if analyzer == "word" else "a" * 2000
    with pytest.raises(ValueError, match=r"Document 1 .* n over 1000"):
        CountVectorizer(analyzer=analyzer, ngram_range=(1, 5000)).fit(["ab", document])
