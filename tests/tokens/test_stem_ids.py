"""The short cut from a word to its stem's id changes no result and no error."""

import pytest
import scipy.sparse as sp
from support import assert_identical, assert_matches, prose

from fastvec import CountVectorizer, HashingVectorizer, Tokenizer, config_context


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


def test_single_documents_give_the_rows_that_all_together_do():
    documents = prose(400, terms=50_000)
    model = CountVectorizer(tokenizer=Tokenizer(stemmer=lambda word: word[:4]), min_df=2)
    model.fit([*documents[::2], *(f"w{number}" for number in range(40_000)), *documents[1::4]])
    for _ in range(2):
        rows = sp.vstack([model.transform([document]) for document in documents], format="csr")
        assert_matches(rows, model.to_sklearn().transform(documents))
