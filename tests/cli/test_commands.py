import inspect
import io
import json
import re
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from sklearn.feature_extraction import text as sklearn_text

import fastvec
from fastvec.cli.arguments import COMMANDS, parse
from fastvec.cli.parameters import ESTIMATORS, flag
from fastvec.files import FORMATS, QUOTINGS

VECTORS = "vectors in.txt --n-components 3 --min-count 1"


def terms(stem="out"):
    return json.loads(Path(f"{stem}.terms.json").read_text())


def assert_same(matrix, expected):
    assert matrix.dtype == expected.dtype
    assert (matrix.shape, matrix.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(matrix.toarray(), expected.toarray(), rtol=1e-6)


@pytest.mark.parametrize(
    ("command", "model"),
    [
        ("count", sklearn_text.CountVectorizer()),
        ("count --max-df 1", sklearn_text.CountVectorizer(max_df=1)),
        ("count --max-df 1.0 --min-df .4", sklearn_text.CountVectorizer(min_df=0.4)),
        (
            "count --no-lowercase --binary",
            sklearn_text.CountVectorizer(lowercase=False, binary=True),
        ),
        ("count --strip-accents ascii", sklearn_text.CountVectorizer(strip_accents="ascii")),
        ("count --strip-accents optional", sklearn_text.CountVectorizer(strip_accents="unicode")),
        ("count --token-pattern [a-f]+", sklearn_text.CountVectorizer(token_pattern="[a-f]+")),
        ("tfidf", sklearn_text.TfidfVectorizer()),
        (
            "tfidf --ngram-range 1 2 --stop-words english --norm none --dtype float32",
            sklearn_text.TfidfVectorizer(
                ngram_range=(1, 2), stop_words="english", norm=None, dtype=np.float32
            ),
        ),
        (
            "tfidf --analyzer char_wb --ngram-range 2 3",
            sklearn_text.TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 3)),
        ),
        ("hash --n-features 16", sklearn_text.HashingVectorizer(n_features=16)),
        ("tfidf --tf frequency --idf log10", fastvec.TfidfVectorizer(tf="frequency", idf="log10")),
        ("bm25 --k1 1.2 --b 0.5", fastvec.BM25Vectorizer(k1=1.2, b=0.5)),
        ("cooccur", fastvec.CooccurrenceVectorizer()),
        (
            "cooccur --window 2 --weighting 1,0.25 --min-count 2",
            fastvec.CooccurrenceVectorizer(window=2, weighting=[1, 0.25], min_count=2),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_files_hold_what_the_library_returns(succeed, documents, command, model):
    succeed(f"{command} in.txt -o out.npz --save-model model")
    assert_same(sp.load_npz("out.npz"), model.fit_transform(documents))
    if command.startswith("hash"):
        assert not Path("out.terms.json").exists()
    else:
        assert terms() == model.get_feature_names_out().tolist()
    succeed("transform model in.txt -o again.npz")
    assert Path("again.npz").read_bytes() == Path("out.npz").read_bytes()


@pytest.mark.parametrize("name", ESTIMATORS)
def test_every_parameter_that_text_can_express_is_an_option(name, capsys):
    with pytest.raises(SystemExit):
        parse([name, "--help"])
    listed = capsys.readouterr().out.replace(",", " ").split()
    parameters = inspect.signature(getattr(fastvec, ESTIMATORS[name].name)).parameters
    missing = {parameter for parameter in parameters if flag(parameter) not in listed}
    assert missing - {"analyzer"} == {"input", "decode_error", "preprocessor", "tokenizer"}
    assert set(ESTIMATORS[name].parameters.split()) <= set(parameters)
    reading = inspect.signature(fastvec.read_documents).parameters.keys() - {"paths"}
    assert set(map(flag, reading)) <= set(listed)
    choices = [set(found.split()) for found in re.findall("{(.*?)}", " ".join(listed))]
    assert set(FORMATS) in choices
    assert set(QUOTINGS) in choices


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([name, "--help"])
    assert capsys.readouterr().out.startswith(f"usage: fastvec {name} ")


@pytest.mark.parametrize("command", ["tfidf", "cooccur"])
def test_matrix_market_loses_no_digit(succeed, command):
    succeed(f"{command} in.txt -o out.npz")
    succeed(f"{command} in.txt -o out.MTX")
    assert (scipy.io.mmread("out.MTX") != sp.load_npz("out.npz")).nnz == 0


@pytest.mark.parametrize("options", ["", "--analyzer char --ngram-range 2 2", "--remove urls"])
def test_decomposed_accents_are_the_same_terms_now_and_later(succeed, documents, options):
    decomposed = [unicodedata.normalize("NFD", document) for document in documents]
    Path("mac.txt").write_text("\r".join(decomposed), encoding="utf-16")
    succeed(f"count in.txt -o out.npz {options}")
    succeed(f"count mac.txt -o mac.npz --save-model model {options}")
    assert terms("mac") == terms()
    assert_same(sp.load_npz("mac.npz"), sp.load_npz("out.npz"))
    succeed("transform model mac.txt -o later.npz")
    assert_same(sp.load_npz("later.npz"), sp.load_npz("out.npz"))
    assert_same(fastvec.load("model").transform(decomposed), sp.load_npz("out.npz"))


def test_stop_words_go_before_stemming_and_are_saved(succeed):
    Path("stop.txt").write_text("the\r\n\r\n serves \r\n")
    succeed("count in.txt --stemmer english --stop-words stop.txt -o out.npz --save-model model")
    Path("stop.txt").unlink()
    assert {"the", "serv", "jumps"}.isdisjoint(terms())
    row = fastvec.load("model").transform(["The foxes jumped, serves"])
    assert [terms()[column] for column in row.indices] == ["fox", "jump"]


def test_terms_with_line_breaks_come_back_as_a_vocabulary(succeed):
    Path("a.jsonl").write_text('"a\\nb"')
    succeed("count a.jsonl --analyzer char --ngram-range 2 2 -o out.npz")
    succeed("count a.jsonl --analyzer char --ngram-range 2 2 --vocabulary out.terms.json -o b.npz")
    assert terms() == terms("b") == ["\nb", "a\n"]


def test_options_may_stand_between_inputs_and_standard_input_is_one(succeed, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"zebra\n")))
    succeed("count in.txt -o out.npz -")
    assert sp.load_npz("out.npz")[:, [-1]].toarray().ravel().tolist() == [0, 0, 0, 0, 0, 1]


def test_queries_score_against_bm25_documents(succeed, fail, documents):
    succeed("bm25 in.txt --save-model bm25")
    succeed("transform bm25 in.txt --queries -o out.npz")
    model = fastvec.BM25Vectorizer().fit(documents)
    assert_same(sp.load_npz("out.npz"), model.transform_queries(documents))
    succeed("count in.txt --save-model count")
    assert "holds a CountVectorizer" in fail("transform count in.txt --queries", status=2)
    assert "Word vectors are needed" in fail("similar count dog")


@pytest.mark.parametrize("extension", ["vec", "txt", "bin"])
def test_gensim_reads_the_librarys_vectors(succeed, documents, extension):
    succeed(f"{VECTORS} -o out.{extension}")
    model = fastvec.WordVectors(3, min_count=1).fit(documents)
    keyed_vectors = pytest.importorskip("gensim.models").KeyedVectors
    read = keyed_vectors.load_word2vec_format(f"out.{extension}", binary=extension == "bin")
    np.testing.assert_array_equal(read[list(model.words_)], model.vectors_)


def test_saved_vectors_serve_documents_and_neighbours(succeed, fail, documents):
    succeed(f"{VECTORS} -o out.npy --save-model model")
    model = fastvec.WordVectors(3, min_count=1).fit(documents)
    np.testing.assert_array_equal(np.load("out.npy"), model[terms()])
    succeed("transform model in.txt -o means.npy")
    np.testing.assert_array_equal(np.load("means.npy"), model.transform(documents))
    nearest = model.most_similar(["café", "dog"], ["tea"], topn=2)
    printed = succeed("similar model CAFE\u0301 dog --negative Tea -n 2")
    assert printed == "".join(f"{word}\t{cosine:.3f}\n" for word, cosine in nearest)
    assert "error: The word 'zebra' is not" in fail("similar model zebra")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("tally in.txt", 2, "invalid choice"),
        ("count", 2, "INPUT"),
        ("count in.txt --window 2", 2, "--window"),
        ("count in.txt --min-df many", 2, "'many' is not a number"),
        ("count in.txt --analyzer char --stemmer english", 2, "--stemmer"),
        ("count in.txt --remove urls --strip-accents ascii", 2, "--strip-accents optional"),
        ("count in.txt --remove vowels", 1, "vowels"),
        ("hash in.txt --n-features 0", 1, "n_features"),
        ("count - -", 2, "only once"),
        ("count absent.txt", 1, "error: absent.txt: "),
        ("count in.txt --min-df -1", 1, "min_df"),
        ("count in.txt --min-df 9 -o out.npz", 1, "min_df"),
        ("count in.txt --dtype real", 1, "'real'"),
        ("count in.txt --token-pattern '('", 1, "pattern"),
        ("count in.txt --stemmer klingon", 1, "klingon"),
        ("count in.txt --stop-words klingon", 1, "--stop-words"),
        ("count in.txt --encoding klingon", 1, "klingon"),
        ("count in.txt --num-threads 0", 1, "num_threads"),
        ("transform in.txt in.txt", 1, "in.txt"),
    ],
)
def test_an_error_is_one_line_that_names_its_cause(fail, command, status, message):
    assert message in fail(command, status)


def test_an_empty_input_is_named(fail):
    Path("none").mkdir()
    Path("empty.txt").touch()
    assert "no file in none" in fail("count none")
    assert "no document in empty.txt" in fail("count empty.txt")


def test_a_legacy_code_page_gets_the_option_that_then_works(fail, succeed):
    Path("old.csv").write_bytes("text\ncrème\n".encode("cp1252"))
    assert fail("count old.csv").endswith("that is --encoding cp1252.\n")
    succeed("count old.csv --encoding cp1252 -o out.npz")
    assert terms() == ["crème"]


@pytest.mark.parametrize("stemming", ["", "--stemmer english"])
@pytest.mark.parametrize("accents", ["ascii", "unicode", "optional"])
def test_typed_words_lose_their_case_and_accents_as_the_text_does(succeed, accents, stemming):
    options = f"--strip-accents {accents} {stemming}"
    Path("stop.txt").write_text("The\nCafé\n", encoding="utf-8")
    succeed(f"count in.txt --stop-words stop.txt -o out.npz {options}")
    assert {"the", "cafe", "tea"} & set(terms()) == {"tea"}
    succeed(f"{VECTORS} --save-model words {options}")
    assert succeed("similar words Café") == succeed("similar words cafe")


def test_a_model_fitted_on_file_names_is_given_text(succeed, documents):
    fastvec.save(fastvec.CountVectorizer(input="filename").fit(["in.txt"]), "model")
    succeed("transform model in.txt -o out.npz")
    assert_same(sp.load_npz("out.npz"), sklearn_text.CountVectorizer().fit_transform(documents))


def test_a_saved_tokenizer_is_no_model_to_apply(fail):
    fastvec.save(fastvec.Tokenizer(), "model")
    assert "holds a Tokenizer" in fail("transform model in.txt")


@pytest.mark.parametrize("analyzer", ["char", "word"])
def test_a_model_of_format_version_1_gives_what_it_gave(succeed, analyzer):
    saved = Path(__file__).parent / "saved" / analyzer
    Path("a.txt").write_text("Cafe\u0301 crème\nsoft\u00adly tea\n", encoding="utf-8")
    Path("model").write_bytes(saved.with_suffix(".fastvec").read_bytes())
    succeed("transform model a.txt -o out.npz")
    assert_same(sp.load_npz("out.npz"), sp.load_npz(saved.with_suffix(".npz")))


def test_a_character_model_from_python_treats_text_as_it_does_there(succeed):
    Path("a.txt").write_text("e\u0301\né\n", encoding="utf-8")
    fastvec.save(model := fastvec.CountVectorizer(analyzer="char").fit(["e\u0301é"]), "model")
    succeed("transform model a.txt -o out.npz")
    assert_same(sp.load_npz("out.npz"), model.transform(["e\u0301", "é"]))


@pytest.mark.parametrize("command", ["count", "bm25", "cooccur"])
@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ("--remove html,urls --remove numbers", "<p>Tea http://a.org/xy 42</p>", ["tea"]),
        ("--lowercase turkish", "IŞIK İyi", ["iyi", "ışık"]),
        ("--lowercase=turkish --stop-words list.txt", "ışık İyi", ["iyi"]),
        ("--remove urls --no-lowercase", "Tea tea", ["Tea", "tea"]),
        ("--remove urls --strip-accents optional", "Café", ["cafe"]),
        ("--normalize none", "cafe\u0301 café", ["cafe\u0301", "café"]),
        (
            "--phrases list.txt --boundaries .",
            "New York is new. York",
            ["is", "new", "new_york", "york"],
        ),
        ("--stop-words german", "Der Hund und die Katze", ["hund", "katze"]),
        ("--stop-words german --strip-accents ascii", "Für Käse", ["kase"]),
        ("--lowercase", "Tea", ["tea"]),
    ],
)
def test_text_options_are_saved_with_the_model(succeed, command, options, text, expected):
    if "german" in options:
        pytest.importorskip("bm25s")
    Path("a.txt").write_text(text, encoding="utf-8")
    Path("list.txt").write_text("IŞIK\n" if "stop" in options else "new york\n", encoding="utf-8")
    succeed(f"{command} {options} a.txt -o out.npz --save-model model")
    assert terms() == expected
    assert_same(fastvec.load("model").transform([text]), sp.load_npz("out.npz"))


@pytest.mark.parametrize("command", ["count", "hash", "cooccur", "collocations", "index -o i"])
def test_a_stop_word_that_can_never_match_is_pointed_out(warn, command):
    Path("stop.txt").write_text("doesn't\n")
    assert "doesn" in warn(f"{command} in.txt --stop-words stop.txt")


def test_the_readers_options_reach_the_reader(succeed, parquet):
    Path("a.csv").write_bytes(b"title,text\n'aa, bb','cc \\' d\x92 ee'\n")
    options = '--quoting backslash --quote "\'" --errors replace --column title --column text'
    succeed(f"count *.csv {options} -o out.npz")
    assert terms() == ["aa", "bb", "cc", "ee"]
