import pytest
from support import assert_finds_as_sklearn, noise, runs_in_kernels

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


def test_tokens_that_hold_spaces_or_nothing():
    documents = noise(1, 200, 12, [*"||| \t\x00!"])
    assert_finds_as_sklearn(documents, tokenizer=lambda text: text.split("|"), ngram_range=(1, 3))


@each_analyzer
def test_ngrams_past_the_limit_are_refused(analyzer):
    document = "ab " * 2000 if analyzer == "word" else "a" * 2000
    with pytest.raises(ValueError, match=r"Document 1 .* n over 1000"):
        CountVectorizer(analyzer=analyzer, ngram_range=(1, 5000)).fit(["ab", document])
