"""The short cut from a word to its stem's id changes no result and no error."""

import pytest
from support import assert_identical

from fastvec import HashingVectorizer, Tokenizer, config_context


@pytest.mark.parametrize("threads", [1, 3])
def test_ids_remembered_for_one_cache_are_not_used_for_the_next(threads):
    pytest.importorskip("Stemmer")
    documents = [
        " ".join(f"w{row}x{i % 150}" if i % 9 else "cats" for i in range(300))
        for row in range(3000)
    ]
    with config_context(num_threads=threads):
        rows = HashingVectorizer(tokenizer=Tokenizer(stemmer="english")).transform(documents)
    stemmed = [document.replace("cats", "cat") for document in documents]
    assert_identical(rows, HashingVectorizer().transform(stemmed))


def test_a_stem_that_cannot_be_hashed_names_its_document():
    tokenizer = Tokenizer(stemmer=lambda word: "\ud800" if word == "bad" else word)
    documents = [f"common w{number % 3000}" for number in range(9000)]
    documents[8123] += " bad"
    with pytest.raises(UnicodeEncodeError, match="document 8123"):
        HashingVectorizer(tokenizer=tokenizer).transform(documents)
