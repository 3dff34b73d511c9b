"""Co-occurrence against a plain loop."""

import errno
import io
import itertools
import tempfile
from collections import Counter

import numpy as np
import pytest
import scipy.sparse
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.base import clone
from support import assert_identical, assert_well_formed, prose

from fastvec import CooccurrenceVectorizer, Tokenizer, config_context
from fastvec._matrix import id_store, sections, windows
from fastvec._matrix.window_matrix import MatrixWriter, SummedRows
from fastvec._runtime.threads import ThreadPool


def words_by_loop(documents, model):
    if model.vocabulary is not None:
        return model.vocabulary
    counts = Counter(word for words in documents for word in words)
    kept = [w for w in counts if counts[w] >= model.min_count and w not in (model.stop_words or ())]
    return sorted(sorted(kept, key=lambda word: (-counts[word], word))[: model.max_features])


def matrix_by_loop(documents, words, model):
    def weight(distance):
        if not isinstance(model.weighting, str):
            return model.weighting[distance - 1]
        linear = (model.window - distance + 1) / model.window
        return {"flat": 1, "harmonic": 1 / distance, "linear": linear}[model.weighting]

    columns = {word: i for i, word in enumerate(words) if word not in (model.stop_words or ())}
    sides = {"both": (-1, 1), "left": (-1,), "right": (1,)}[model.direction]
    matrix = np.zeros((len(words), len(words)))
    for document in documents:
        ids = [columns.get(word) for word in document if word in columns or not model.close_gaps]
        for position, focus in enumerate(ids):
            if focus is None:
                continue
            matrix[focus, focus] += model.include_focus
            for distance in range(1, min(model.window, len(ids)) + 1):
                for other in (position + side * distance for side in sides):
                    if 0 <= other < len(ids) and ids[other] is not None:
                        matrix[focus, ids[other]] += weight(distance)
    return matrix


def assert_as_loop(matrix, documents, words, model):
    expected = matrix_by_loop(documents, words, model)
    assert_well_formed(matrix)
    assert matrix.nnz == np.count_nonzero(expected)
    np.testing.assert_allclose(matrix.toarray(), expected, rtol=1e-12)


@st.composite
def models(draw):
    window = draw(st.sampled_from([1, 2, 3, 5, 20, 21]))
    weights = st.lists(st.sampled_from([0, 1, 2, 0.25, -1]), min_size=window, max_size=window)
    return CooccurrenceVectorizer(
        window,
        weighting=draw(st.sampled_from(["flat", "harmonic", "linear"]) | weights),
        direction=draw(st.sampled_from(["both", "left", "right"])),
        include_focus=draw(st.booleans()),
        close_gaps=draw(st.booleans()),
        min_count=draw(st.integers(1, 3)),
        max_features=draw(st.none() | st.integers(1, 5)),
        vocabulary=draw(st.sampled_from([None, None, ["é", "c", "a", "absent"]])),
        stop_words=draw(st.sampled_from([None, ["a"], ["b", "d"]])),
    )


corpora = st.lists(st.text("aabbcdeé", max_size=30).map(list), max_size=5)


@pytest.mark.parametrize("cutting", [{}, {"tokenizer": str.split}, {"analyzer": "tokens"}], ids=str)
@given(model=models(), documents=corpora, others=corpora)
def test_any_parameters(cutting, model, documents, others):
    as_given = list if "analyzer" in cutting else " ".join
    model.set_params(**cutting)
    if not (words := words_by_loop(documents, model)):
        with pytest.raises(ValueError, match=r"empty vocabulary|lower min_count"):
            model.fit(map(as_given, documents))
        return
    matrix = model.fit_transform(map(as_given, documents))
    assert model.get_feature_names_out().tolist() == words
    assert matrix.dtype == (np.int64 if model.weighting == "flat" else np.float64)
    assert_as_loop(matrix, documents, words, model)
    assert_as_loop(model.transform(map(as_given, others)), others, words, model)


@pytest.mark.parametrize("close_gaps", [False, True])
@pytest.mark.parametrize("stemmer", [None, str.lower])
@pytest.mark.parametrize("pattern", [r"\S+", r"\S+|never"])
@pytest.mark.parametrize("role", ["tokenizer", "analyzer"])
def test_a_tokenizers_stop_words_keep_their_positions(role, pattern, stemmer, close_gaps):
    texts = ["the cat and the dog", "the", "dog the cat cat the"]
    tokenizer = Tokenizer(pattern, stop_words=["the", "and"], stemmer=stemmer)
    matrix = CooccurrenceVectorizer(2, close_gaps=close_gaps, **{role: tokenizer}).fit_transform(
        texts
    )
    plain = CooccurrenceVectorizer(2, close_gaps=close_gaps)
    assert_as_loop(matrix, map(str.split, texts), ["cat", "dog"], plain)


@pytest.mark.parametrize("close_gaps", [False, True])
def test_a_corpus_of_many_sections_that_spills_to_disk(close_gaps, monkeypatch):
    monkeypatch.setattr(windows, "SECTION_TOKENS", 1000)
    monkeypatch.setattr(windows, "_PAIRS_PER_TASK", 100)
    monkeypatch.setattr(id_store, "_IDS_IN_MEMORY", 5000)
    documents = [text.split() for text in prose(500)]
    model = CooccurrenceVectorizer(
        2, "harmonic", "both", True, close_gaps, min_count=3, analyzer=list
    )
    words = words_by_loop(documents, model)
    assert_as_loop(model.fit_transform(documents), documents, words, model)
    assert (model.transform(documents) != model.fit_transform(documents)).nnz == 0


def test_fractional_sums_have_the_same_bits_from_any_container(monkeypatch):
    """A list and an iterator are cut into different chunks, which must not move a section's end."""
    monkeypatch.setattr(windows, "SECTION_TOKENS", 20_000)
    model = CooccurrenceVectorizer(3, [0.7, 0.3, 0.1], include_focus=True, max_features=100)
    documents = prose(4000)
    assert_identical(model.fit_transform(iter(documents)), model.fit_transform(documents))
    batches = (model.transform_batches(container(documents)) for container in (iter, list))
    for from_iterator, from_list in zip(*batches, strict=True):
        assert_identical(from_iterator, from_list)


def test_no_two_tasks_write_the_same_place_in_a_list_of_positions(monkeypatch):
    def list_apart(text, start, stop, starts, ranks, positions, spare):
        own = np.zeros_like(positions)  # No focus is at position 0.
        list_positions(text, start, stop, starts, ranks, own, spare)
        positions[own != 0] = own[own != 0]
        written.append(own != 0)

    written, list_positions = [], sections.list_positions
    monkeypatch.setattr(sections, "list_positions", list_apart)
    with config_context(num_threads=3):
        CooccurrenceVectorizer(max_features=100).fit_transform(prose(4000))
    assert len(written) == 3
    assert sum(written).max() == 1


def test_a_window_wider_than_any_document():
    documents, model = [[*"abcab"], [*"ca"]], CooccurrenceVectorizer(10**9, "linear", analyzer=list)
    assert_as_loop(model.fit_transform(documents), documents, [*"abc"], model)


@pytest.mark.parametrize("reserved", [0, 1000])
@pytest.mark.parametrize("width", [3, 2**16 - 2, 2**16 - 1])  # A column takes 16 bits, or 32.
@given(model=models(), text=st.text("aabbc?.", max_size=90), data=st.data())
def test_streams_and_sections_may_end_anywhere(reserved, width, model, text, data):
    """Here "?" is a word outside the vocabulary, "." a boundary, and "$" the end of a document."""
    columns = [0, 1, width - 1]
    meanings = dict(zip("abc", columns, strict=True))
    meanings |= {"?": 2**32 - 1, "$": 2**32 - 2, ".": 2**32 - 3}
    ids = np.array([meanings[token] for token in text + "$"], np.uint32)
    cuts = sorted(data.draw(st.lists(st.integers(0, len(ids)))))
    window = data.draw(st.sampled_from([model.window, 40])) if model.weighting == "flat" else None
    model.set_params(stop_words=None, window=window or model.window)
    streams = iter(np.split(ids, cuts))
    with pytest.MonkeyPatch.context() as patch, ThreadPool() as pool:
        patch.setattr(windows, "SECTION_TOKENS", data.draw(st.integers(1, 20)))
        patch.setattr(windows, "_MOST_RESERVED", reserved)
        matrix = windows.count_windows(pool, streams, model._rule(), width)
    assert_well_formed(matrix)
    used = matrix[columns][:, columns]
    assert used.nnz == matrix.nnz
    assert_as_loop(used, text.split("."), [*"abc"], model)


@pytest.mark.parametrize("last", [0.5, -1, 2**29, 2**31 - 8, 2**31, 2**32 - 8])
def test_a_section_of_short_documents_adds_to_any_earlier_sum(last, monkeypatch):
    monkeypatch.setattr(windows, "SECTION_TOKENS", 42)  # The first document and its end.
    model = CooccurrenceVectorizer(40, [1] * 39 + [last], "right", vocabulary=["a", "b"])
    matrix = model.transform(["a " + "x " * 39 + "b", *["a b"] * 20])
    assert matrix.data.tolist() == [last + 20]


@pytest.mark.parametrize("weights", [[3, 1], [0.5, -0.25]], ids=["whole", "fractional"])
@pytest.mark.parametrize("width", [7, 8, 511, 4096, 2**16 - 2, 2**16 - 1, 2**18, 1_100_000])
def test_rows_from_the_quietest_to_the_busiest(vector_path, width, weights, monkeypatch):
    """How busy a row is, beside the width, decides how many levels of marks it uses."""
    monkeypatch.setattr(windows, "SECTION_TOKENS", 80_000)
    random = np.random.default_rng(width)
    ranks = np.minimum(random.zipf(1.3, 150_000), 2 * width) - 1
    words = np.append([width - 1, width, 0], random.integers(0, width, 2 * width))[ranks]
    moves = random.permutation(width + 1).astype(np.uint32)  # One id is outside the vocabulary.
    ids = np.append(np.argsort(moves)[words], 2**32 - 2).astype(np.uint32)
    rule = CooccurrenceVectorizer(2, weights)._rule()
    with ThreadPool() as pool:
        matrix = windows.count_windows(pool, iter(np.array_split(ids, 7)), rule, width, moves)
    after = sum(
        scipy.sparse.csr_matrix(
            (np.full(len(words) - distance, float(weight)), (words[:-distance], words[distance:])),
            (width + 1, width + 1),
        )
        for distance, weight in enumerate(weights, 1)
    )
    assert_well_formed(matrix)
    assert_identical(matrix, (after + after.T).tocsr()[:width, :width].sorted_indices())


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_ranges_of_rows_may_be_counted_in_any_order(order):
    dense = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 4], [5, 0, 0, 0]], np.int32)
    writer, waiting = MatrixWriter(CooccurrenceVectorizer()._rule(), 4, 100), []
    for number in order:
        first, stop = [0, 1, 2, 4][number : number + 2]
        rows = scipy.sparse.csr_matrix(dense[first:stop])
        summed = SummedRows(number, first, rows.data, rows.indices, rows.indptr[1:])
        waiting.append(writer.write_or_copy(summed))
        rows.data[:] = rows.indices[:] = -1  # As the counter's next task would.
    assert any(waiting) == (order != (0, 1, 2))
    for rows in filter(None, waiting):
        writer.write(rows)
    assert writer.finish(4).toarray().tolist() == dense.tolist()


def test_a_wide_vocabulary_gives_the_same_on_many_threads():
    model = CooccurrenceVectorizer(2).fit(documents := prose(3000))
    expected, words = model.transform(documents), model.get_feature_names_out().tolist()
    wide = CooccurrenceVectorizer(2, vocabulary=words + [f"w{i}" for i in range(300_000)])
    with config_context(num_threads=16), pytest.MonkeyPatch.context() as patch:
        patch.setattr(windows, "_PAIRS_PER_TASK", 100)
        assert_identical(wide.transform(documents)[: len(words), : len(words)], expected)


@pytest.fixture
def spills(monkeypatch):
    """Shrinks sections and the ids kept in memory, and gives the temporary files that are made."""
    files, make = [], tempfile.TemporaryFile

    def shrink(make=make):
        monkeypatch.setattr(windows, "SECTION_TOKENS", 5000)
        monkeypatch.setattr(id_store, "_IDS_IN_MEMORY", 20_000)
        monkeypatch.setattr(
            tempfile, "TemporaryFile", lambda **options: files.append(make(**options)) or files[-1]
        )
        return files

    return shrink


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("options", [{}, {"weighting": "harmonic", "close_gaps": True}])
def test_the_same_over_sections_and_through_the_file(spills, threads, options):
    model, documents = CooccurrenceVectorizer(min_count=3, **options), prose(3000)
    expected = model.fit_transform(documents)
    files = spills()
    with config_context(num_threads=threads):
        assert_identical(model.fit_transform(iter(documents)), expected)
        assert_identical(model.transform(iter(documents)), expected)
        addends = list(model.transform_batches(iter(documents)))
    assert [file.closed for file in files] == [True]
    assert len(addends) > 2
    assert abs(sum(addends) - expected).max() < 1e-9


def test_the_file_is_removed_after_an_error(spills):
    files = spills()
    with config_context(num_threads=1), pytest.raises(TypeError, match="Document 3000"):
        CooccurrenceVectorizer().fit_transform([*prose(3000), 7])
    assert [file.closed for file in files] == [True]


def test_a_full_disk_is_named_and_changes_nothing(spills):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    model = CooccurrenceVectorizer().fit(["a b"])
    spills(lambda **_: Full())
    with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        model.fit_transform(prose(3000))
    assert model.vocabulary_ == {"a": 0, "b": 1}


@pytest.mark.parametrize("stemmer", [None, str.lower])
@pytest.mark.parametrize("pattern", [None, r"\w+|never"])
@given(model=models(), texts=st.lists(st.text("aabbcdé.!", max_size=30), min_size=1, max_size=4))
def test_no_window_crosses_a_boundary(pattern, stemmer, model, texts):
    sentences = [list(part) for text in texts for part in text.replace("!", ".").split(".")]
    assume(words := words_by_loop(sentences, model))
    tokenizer = Tokenizer(pattern, stop_words=model.stop_words, stemmer=stemmer, boundaries=".!")
    counter = clone(model).set_params(stop_words=None, tokenizer=tokenizer)
    documents = [" ".join(text) for text in texts]
    assert_as_loop(counter.fit_transform(documents), sentences, words, model)
    assert_as_loop(counter.transform(documents), sentences, words, model)


@pytest.mark.parametrize("close_gaps", [False, True])
def test_a_document_that_is_cut_for_the_threads_keeps_every_pair(close_gaps, monkeypatch):
    monkeypatch.setattr(windows, "SECTION_TOKENS", 100_000)
    text = " ".join(prose(3000) * 8)
    options = {"min_count": 50, "close_gaps": close_gaps, "lowercase": False, "normalize": None}
    whole = CooccurrenceVectorizer(analyzer="tokens", **options).fit_transform([text.split()])
    model = CooccurrenceVectorizer(token_pattern=r"\S+", **options)
    assert_identical(model.fit_transform([text]), whole)
    batches = list(model.transform_batches([text]))
    assert len(batches) > 1
    assert_identical(sum(batches), whole)
