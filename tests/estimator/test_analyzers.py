"""`build_analyzer` and `build_tokenizer` run in the kernels, and give scikit-learn's lists."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.feature_extraction import text as sklearn_text
from support import SKLEARN_PATTERN, noise, outcome, prose, twin

from fastvec import CooccurrenceVectorizer, CountVectorizer, HashingVectorizer, WordVectors

DOCUMENTS = [*noise(0, 400), *prose(50), " ".join(prose(600)), "x" * 100_000, "red fox", ""]
SETTINGS = [
    {},
    {"lowercase": False, "token_pattern": SKLEARN_PATTERN},
    {"strip_accents": "ascii", "token_pattern": r"\b[a-z]{3,}\b"},
    {"strip_accents": "unicode", "stop_words": "english"},
    {"stop_words": ["the", "cat"], "ngram_range": (1, 3)},
    {"token_pattern": r"\S+", "ngram_range": (2, 2)},
    {"ngram_range": np.array([1, 2])},
    {"token_pattern": r"\w+|\S"},
    {"preprocessor": str.upper},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=repr)
@pytest.mark.parametrize("method", ["build_analyzer", "build_tokenizer"])
def test_the_lists_are_scikit_learns_from_a_copy_too(method, settings):
    model = CountVectorizer(**settings)
    expected = list(map(getattr(twin(model), method)(), DOCUMENTS))
    function = getattr(model, method)()
    for each in function, pickle.loads(pickle.dumps(function)), copy.deepcopy(function):
        assert list(map(each, DOCUMENTS)) == expected


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("document", [b"Red fox", b"\xff", np.str_("Red fox"), None, np.nan, 5])
@pytest.mark.parametrize("method", ["build_analyzer", "build_tokenizer"])
def test_what_is_no_plain_string_is_taken_as_in_scikit_learn(method, document, lowercase):
    model = CountVectorizer(lowercase=lowercase)
    ours, theirs = (outcome(getattr(each, method)(), document)[0] for each in (model, twin(model)))
    assert type(ours) is type(theirs)
    assert isinstance(ours, Exception) or ours == theirs


@pytest.mark.parametrize(
    "override",
    [
        {"build_preprocessor": lambda self: str.upper},
        {"build_tokenizer": lambda self: str.split},
        {"get_stop_words": lambda self: ["red"]},
        {"decode": lambda self, document: document[::-1]},
        {"_word_ngrams": lambda self, tokens, stop_words=None: [*tokens, *stop_words]},
    ],
    ids=lambda override: next(iter(override)),
)
@pytest.mark.filterwarnings("ignore:Your stop_words")
def test_an_overridden_step_is_honoured_wherever_its_class_stands(override):
    theirs = type("Theirs", (sklearn_text.CountVectorizer,), override)
    expected = theirs(stop_words=["old"]).build_analyzer()(text := "A red, old Fox")
    for kind in type("A", (CountVectorizer,), override), type("B", (CountVectorizer, theirs), {}):
        model = kind(stop_words=["old"])
        assert model.build_analyzer()(text) == expected
        assert set(model.fit([text]).vocabulary_) == set(expected)


@pytest.mark.parametrize("ngram_range", [(1, 1), (1, 2)])
def test_the_argument_has_scikit_learns_name(ngram_range):
    ours = CountVectorizer(ngram_range=ngram_range)
    for method, name in ("build_analyzer", "doc"), ("build_tokenizer", "string"):
        found = [getattr(each, method)()(**{name: "A red fox"}) for each in (ours, twin(ours))]
        assert found[0] == found[1]


def test_threads_share_an_analyzer():
    model = CountVectorizer()
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(model.build_analyzer(), DOCUMENTS * 3))
    assert found == list(map(twin(model).build_analyzer(), DOCUMENTS)) * 3


@pytest.mark.parametrize(
    "kind", [CountVectorizer, HashingVectorizer, CooccurrenceVectorizer, WordVectors]
)
def test_another_languages_stop_words_lead_to_the_tokenizer(kind):
    theirs = outcome(sklearn_text.CountVectorizer(stop_words="german").fit, ["rot"])[0]
    with pytest.raises(type(theirs), match=r"Got 'german' instead.*Tokenizer\(stop_words="):
        kind(stop_words="german").fit(["der rote Fuchs"])


def test_they_do_so_with_no_fit():
    with pytest.raises(ValueError, match=r"not a built-in stop list: german.*Tokenizer\(stop_w"):
        HashingVectorizer(stop_words="german").transform(["der rote Fuchs"])
