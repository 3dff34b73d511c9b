import io
import sys
from itertools import combinations
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from fastvec import CooccurrenceVectorizer, WordVectors
from fastvec.plot import heat_map, keywords, word_map

DOCUMENTS = ["hot tea pot tea", "hot dog", "wet dog ran"]


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture
def counted():
    vectorizer = CooccurrenceVectorizer(direction="right")
    return vectorizer.fit_transform(DOCUMENTS), vectorizer


def texts(labels):
    return [label.get_text() for label in labels]


def test_a_heat_map_shows_the_chosen_cells_in_order(counted, ax):
    assert heat_map(*counted, ["tea", "hot"], ax=ax) is ax
    assert ax.images[0].get_array().tolist() == [[1, 0], [2, 0]]
    assert texts(ax.get_xticklabels()) == texts(ax.get_yticklabels()) == ["tea", "hot"]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {(0, 0): "1", (0, 1): "2"}


def test_the_default_words_are_the_thirty_most_frequent(ax):
    vectorizer = CooccurrenceVectorizer()
    heat_map(vectorizer.fit_transform([f"{n} " * n for n in range(1, 50)]), vectorizer, ax=ax)
    assert texts(ax.get_yticklabels()) == [str(n) for n in range(49, 19, -1)]


def test_a_word_map_is_the_pca_of_unit_vectors(ax):
    model, words = WordVectors(4, min_count=1).fit(DOCUMENTS), ["tea", "dog", "wet", "hot", "pot"]
    word_map(model.vectors_, model, words, ax=ax)
    expected = PCA(2).fit_transform(normalize(model[words]))
    np.testing.assert_allclose(pdist(ax.collections[0].get_offsets()), pdist(expected), atol=1e-5)
    assert texts(ax.texts) == words


def test_labels_of_words_at_one_point_do_not_overlap(ax):
    vectorizer = CooccurrenceVectorizer(window=1)
    matrix = vectorizer.fit_transform(["hot tea", "hot pot", "hot dog", "old hat"])
    word_map(matrix, vectorizer, ["tea", "pot", "dog", "hat"], ax=ax)
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize("draw", [heat_map, word_map])
def test_words_stay_text(draw, ax):
    words = [r"$\frac$", "$x$", "<b>&", "a\x00\nb"]
    vectorizer = CooccurrenceVectorizer(analyzer="tokens", window=1)
    draw(vectorizer.fit_transform([words]), vectorizer, ax=ax)
    with mpl.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.BytesIO(), format="svg")
    assert {*words[:3], r"a\x00\nb"} <= set(ElementTree.fromstring(svg.getvalue()).itertext())


@pytest.mark.parametrize("draw", [heat_map, word_map])
def test_unknown_and_too_many_words_are_refused(draw, counted, ax):
    with pytest.raises(KeyError, match="cat"):
        draw(*counted, ["tea", "cat"], ax=ax)
    with pytest.raises(ValueError, match="500"):
        draw(*counted, map(str, range(501)), ax=ax)


def test_without_matplotlib_the_message_has_the_install_command(counted, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"fastvec\[plot\]"):
        heat_map(*counted)


def test_keywords_are_bars_from_the_top_down_in_a_panel_for_each_group():
    found = {"Ann": [("sea", 9.0), ("$x^$", 4.0)], 1851: [("ball", 2.0)], "$^$\n": []}
    panels = Figure().subplots(1, 3)
    assert keywords(found, ax=panels) is panels[0]
    assert [panel.get_title("left") for panel in panels] == ["Ann", "1851", "$^$\\n"]
    for panel, terms in zip(panels, found.values(), strict=True):
        widths = [bar.get_width() for bar in panel.patches]
        assert list(zip(texts(panel.get_yticklabels()), widths, strict=True)) == terms
        assert panel.yaxis_inverted()
    panels[0].figure.savefig(io.BytesIO(), format="svg")


@pytest.mark.parametrize(
    ("found", "message"),
    [({}, "from 1 to 60"), (dict.fromkeys(range(61), ()), "got 61"), ({1: [], 2: []}, "each of 2")],
)
def test_keywords_that_cannot_be_drawn_are_refused(found, message, ax):
    with pytest.raises(ValueError, match=message):
        keywords(found, ax=ax)
