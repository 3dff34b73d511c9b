"""The command's options, written out here so that ``--help`` needs no scikit-learn."""

from argparse import (
    SUPPRESS,
    ArgumentParser,
    ArgumentTypeError,
    BooleanOptionalAction,
    Namespace,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from fastvec import __version__


class UsageError(Exception):
    """The command line itself is wrong."""


def _number(text: str) -> int | float:
    """As in Python, 1 is a count and 1.0 a share."""
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _weighting(text: str) -> str | list[int | float]:
    return text if text.isalpha() else [_number(part) for part in text.split(",")]


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(name.strip() for name in text.split(",")))


def _takes(metavar: str, kind: Callable[[str], Any], help: str) -> dict[str, Any]:
    return {"metavar": metavar, "type": kind, "help": help}


def _one_of(choices: str, help: str) -> dict[str, Any]:
    return {"choices": choices.split(), "help": help}


def _switch(help: str) -> dict[str, Any]:
    return {"action": BooleanOptionalAction, "help": help}


# An option that is not given is not passed on, so the estimators' defaults are the only ones.
_PARAMETERS = {
    "lowercase": _switch("lowercase the text (default: yes)"),
    "normalize": _one_of("NFC NFKC NFD NFKD none", "Unicode normalization (default: NFC)"),
    "strip_accents": _one_of(
        "optional unicode ascii", "remove accents; optional keeps the vowel marks of Indic and Thai"
    ),
    "token_pattern": _takes("REGEX", str, "what a word is"),
    "stop_words": _takes("english|FILE", str, "words to leave out; a file has one a line"),
    "stemmer": _takes("LANGUAGE", str, "a Snowball stemmer, such as english"),
    "split_unspaced": _switch("cut Chinese, Japanese, Thai and the like into character pairs"),
    "analyzer": _one_of("word char char_wb", "what n-grams are made of (default: word)"),
    "ngram_range": {"nargs": 2, "metavar": ("MIN", "MAX"), "type": int, "help": "(default: 1 1)"},
    "binary": _switch("count a term once in a document"),
    "min_df": _takes("N", _number, "keep terms in at least N documents; 0.01 is a share"),
    "max_df": _takes("N", _number, "keep terms in at most N documents; 1 is a count, 1.0 all"),
    "max_features": _takes("N", int, "keep the N most frequent terms"),
    "vocabulary": _takes("FILE", str, "use these terms: one a line, or a .terms.json"),
    "n_features": _takes("N", int, "columns to hash into (default: 1048576)"),
    "alternate_sign": _switch("let the hash choose a sign too (default: yes)"),
    "norm": _one_of("l2 l1 none", "scale each row to length 1 (default: l2)"),
    "use_idf": _switch("weigh by inverse document frequency (default: yes)"),
    "smooth_idf": _switch("add one to document frequencies (default: yes)"),
    "sublinear_tf": _switch("use 1 + ln(count)"),
    "tf": _one_of("frequency", "divide counts by the document's length"),
    "idf": _one_of("ln log2 log10 collection", "a textbook idf, or 1 / the term's total count"),
    "k1": _takes("X", float, "how slowly a count saturates (default: 1.5)"),
    "b": _takes("X", float, "how much length matters, from 0 to 1 (default: 0.75)"),
    "window": _takes("N", int, "how many words away context reaches (default: 5)"),
    "weighting": _takes("KIND", _weighting, "flat, harmonic, linear, or weights such as 1,0.5"),
    "direction": _one_of("both left right", "the side that context is on (default: both)"),
    "include_focus": _switch("count each word as its own context"),
    "close_gaps": _switch("let words that are left out take no position"),
    "min_count": _takes("N", int, "keep words that occur at least N times"),
    "n_components": _takes("N", int, "the length of a vector (default: 200)"),
    "association": _one_of("ppmi log count", "what is reduced (default: ppmi)"),
    "method": _one_of("svd pca", "how it is reduced (default: svd)"),
    "power": _takes("X", float, "the power of the singular values (default: 0.5)"),
    "random_state": _takes("N", int, "the solver's seed (default: 0)"),
    "dtype": _takes("TYPE", str, "the type of the values, such as float32 or int32"),
}
_TEXT = "lowercase normalize strip_accents token_pattern stop_words stemmer split_unspaced"
_TERMS = "analyzer ngram_range binary dtype"
_PRUNING = "min_df max_df max_features vocabulary"
_WINDOWS = "window weighting direction include_focus close_gaps min_count max_features vocabulary"


class Job(NamedTuple):
    estimator: str
    help: str
    parameters: str
    has_row_per_document: bool = True


JOBS = {
    "count": Job("CountVectorizer", "count the terms of each document", f"{_TERMS} {_PRUNING}"),
    "hash": Job(
        "HashingVectorizer",
        "hash terms into a fixed number of columns",
        f"{_TERMS} n_features alternate_sign norm",
    ),
    "tfidf": Job(
        "TfidfVectorizer",
        "weigh the terms of each document by TF-IDF",
        f"{_TERMS} {_PRUNING} norm use_idf smooth_idf sublinear_tf tf idf",
    ),
    "bm25": Job(
        "BM25Vectorizer",
        "weigh the terms of each document by BM25",
        f"analyzer ngram_range dtype {_PRUNING} k1 b",
    ),
    "cooccur": Job(
        "CooccurrenceVectorizer", "count the words near each word", f"{_WINDOWS} dtype", False
    ),
    "vectors": Job(
        "WordVectors",
        "learn a dense vector for each word",
        f"n_components association method power random_state {_WINDOWS}",
        False,
    ),
}

_EXAMPLES = """examples:
  fastvec tfidf notes.txt
  fastvec tfidf reviews.csv --column text --keep id -o reviews.npz --save-model tfidf.fastvec
  fastvec transform tfidf.fastvec new.csv --column text -o new.npz
  fastvec vectors corpus.txt.gz --save-model words.fastvec
  fastvec similar words.fastvec king woman --negative man

`fastvec COMMAND --help` lists a command's options."""


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> Namespace:
    """The options, with those that make the model gathered in ``parameters``."""
    parser = _Parser(
        prog="fastvec",
        description="Turn text files, folders and tables into vectors.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"fastvec {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, help: str, usage: str) -> ArgumentParser:
        prog, description = f"fastvec {name}", f"{help[0].upper()}{help[1:]}."
        return commands.add_parser(
            name, prog=prog, usage=f"{prog} {usage} [options]", help=help, description=description
        )

    for name, job in JOBS.items():
        _add_job(command(name, job.help, "INPUT... [-o OUT]"), job)
    _add_transform(command("transform", "apply a saved model", "MODEL INPUT... [-o OUT]"))
    _add_similar(command("similar", "list the nearest words in saved vectors", "MODEL WORD..."))

    if arguments and arguments[0] in commands.choices:
        # Only a parser without subcommands lets options stand between the inputs.
        chosen = Namespace(command=arguments[0])
        options = commands.choices[arguments[0]].parse_intermixed_args(arguments[1:], chosen)
    else:
        options = parser.parse_args(arguments or ["--help"])
    options.parameters = {
        name: value for name, value in vars(options).items() if name in _PARAMETERS
    }
    return options


def _add_job(parser: ArgumentParser, job: Job) -> None:
    formats = (
        "word2vec's .vec, .txt or .bin; or .npy"
        if job.estimator == "WordVectors"
        else ".npz or .mtx"
    )
    output = _add_files(parser, formats, keep=job.has_row_per_document)
    output.add_argument("--save-model", metavar="FILE", help="save the model, for later text")
    for title, names in (("words", _TEXT), (job.estimator, job.parameters)):
        group = parser.add_argument_group(title)
        for name in names.split():
            group.add_argument(flag(name), default=SUPPRESS, **_PARAMETERS[name])


def _add_transform(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from --save-model or fastvec.save")
    _add_files(parser, ".npz or .mtx; for word vectors .npy or .mtx", keep=True)
    parser.add_argument(
        "--queries", action="store_true", help="the text is queries to a BM25 model"
    )
    parser.set_defaults(save_model=None)


def _add_similar(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from `fastvec vectors --save-model`")
    add("words", metavar="WORD", nargs="+", help="words to be near, all at once")
    add("--negative", metavar="WORD", action="append", default=[], help="a word to be far from")
    add("-n", "--topn", metavar="N", type=int, default=10, help="words to list (default: 10)")
    parser.set_defaults(num_threads=None, progress=False)


def _add_files(parser: ArgumentParser, formats: str, *, keep: bool) -> Any:
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        help="a text file (a document a line), a folder (a document a file), a CSV, TSV, "
        "JSON Lines or Parquet table, any of them compressed, or - for standard input",
    )
    parser.add_argument("--num-threads", metavar="N", type=int, help="(default: every core)")
    parser.add_argument("--progress", **_switch("show a bar (default: on a terminal)"))
    add = parser.add_argument_group("input").add_argument
    add("--column", metavar="NAME", help="the column of a table that holds the text")
    add("--encoding", metavar="NAME", help="of files without a byte-order mark (default: UTF-8)")
    add("--format", **_one_of("lines whole csv jsonl parquet", "(default: by the file's name)"))
    add("--delimiter", metavar="CHAR", help="between cells, if not a comma, tab, semicolon or bar")
    add("--header-line", metavar="N", type=int, help="the line of a table's header, or 0 for none")
    output = parser.add_argument_group("output")
    output.add_argument("-o", "--output", metavar="OUT", help=f"{formats} (default: a summary)")
    if keep:
        help = "write these columns, such as id,label, or file, row for row in OUT's .rows.jsonl"
        output.add_argument("--keep", **_takes("COLUMNS", _names, help))
    parser.set_defaults(keep=None)
    return output


def flag(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")
