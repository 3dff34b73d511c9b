import errno
import io
import tempfile

import pytest
import scipy.sparse
from splitting import corpus, learned
from support import assert_identical

from fastvec import CooccurrenceVectorizer, HashingVectorizer, TfidfVectorizer, config_context
from fastvec._documents import progress
from fastvec._matrix import counting, id_store, rows, windows

DOCUMENTS = corpus(3000)


@pytest.mark.parametrize("threads", [1, 3])
def test_fit_is_the_same_when_threads_hand_in_full_tables(monkeypatch, threads):
    def fit():
        return TfidfVectorizer(min_df=30, ngram_range=(1, 2)).fit(iter(DOCUMENTS))

    expected = learned(fit, DOCUMENTS[:5])
    monkeypatch.setattr(counting, "_TERMS_PER_THREAD", 100)
    with config_context(num_threads=threads):
        assert learned(fit, DOCUMENTS[:5]) == expected


@pytest.mark.parametrize("kind", [TfidfVectorizer, HashingVectorizer])
def test_batches_stack_to_the_matrix_and_read_lazily(monkeypatch, kind):
    monkeypatch.setattr(rows, "_BATCH_SIZE", 1000)
    model, stream = kind().fit(DOCUMENTS), iter(DOCUMENTS)
    blocks = list(model.transform_batches(stream))
    assert len(blocks) > 2
    assert_identical(scipy.sparse.vstack(blocks), model.transform(DOCUMENTS))
    assert list(model.transform_batches([])) == []
    with config_context(num_threads=1):
        next(model.transform_batches(stream := iter(DOCUMENTS)))
    assert len(list(stream)) > len(DOCUMENTS) / 2


@pytest.fixture
def spills(monkeypatch):
    """Shrinks blocks and the ids kept in memory, and returns the temporary files that are made."""
    files, make = [], tempfile.TemporaryFile

    def shrink(make=make):
        monkeypatch.setattr(windows, "BLOCK_TOKENS", 5000)
        monkeypatch.setattr(id_store, "_IDS_IN_MEMORY", 20_000)
        monkeypatch.setattr(
            tempfile, "TemporaryFile", lambda **options: files.append(make(**options)) or files[-1]
        )
        return files

    return shrink


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("options", [{}, {"weighting": "harmonic", "close_gaps": True}])
def test_cooccurrence_is_the_same_over_blocks_and_through_the_file(spills, threads, options):
    model = CooccurrenceVectorizer(min_count=3, **options)
    expected = model.fit_transform(DOCUMENTS)
    files = spills()
    with config_context(num_threads=threads):
        assert_identical(model.fit_transform(iter(DOCUMENTS)), expected)
        assert_identical(model.transform(iter(DOCUMENTS)), expected)
        addends = list(model.transform_batches(iter(DOCUMENTS)))
    assert [file.closed for file in files] == [True]
    assert len(addends) > 2
    assert abs(sum(addends) - expected).max() < 1e-9


def test_the_file_is_removed_after_an_error(spills):
    files = spills()
    with config_context(num_threads=1), pytest.raises(TypeError, match="Document 3000"):
        CooccurrenceVectorizer().fit_transform([*DOCUMENTS, 7])
    assert [file.closed for file in files] == [True]


def test_a_full_disk_is_named_and_changes_nothing(spills):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    model = CooccurrenceVectorizer().fit(["a b"])
    spills(lambda **_: Full())
    with pytest.raises(OSError, match=r"No space left.*TMPDIR"):
        model.fit_transform(DOCUMENTS)
    assert model.vocabulary_ == {"a": 0, "b": 1}


def test_a_bar_shows_only_on_request_and_on_long_calls(monkeypatch, capsys):
    def output(documents, shown, delay):
        monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", delay)
        with config_context(progress=shown):
            assert HashingVectorizer().transform(documents).shape[0] == len(DOCUMENTS)
        printed = capsys.readouterr()
        assert not printed.out
        return printed.err

    assert not output(DOCUMENTS, False, 0)
    assert not output(DOCUMENTS, True, 1000)
    assert "100%" in output(DOCUMENTS, True, 0)
    assert "3.00k documents" in output(iter(DOCUMENTS), True, 0)
