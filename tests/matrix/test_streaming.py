import pytest
import scipy.sparse
from splitting import corpus
from support import assert_identical

from fastvec import HashingVectorizer, TfidfVectorizer, config_context
from fastvec._matrix import rows
from fastvec._runtime import progress

DOCUMENTS = corpus(3000)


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
