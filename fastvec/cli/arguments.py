"""The commands and their options."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from argparse import RawDescriptionHelpFormatter as RawHelp
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

from fastvec import __version__
from fastvec.cli.parameters import (
    ESTIMATORS,
    PARAMETERS,
    TEXT,
    Option,
    UsageError,
    flag,
    names,
    one_of,
    switch,
    takes,
)

_EXAMPLES = """examples:
  fastvec tfidf notes.txt
  fastvec tfidf reviews.csv --column text --keep id -o reviews.npz --save-model tfidf.fastvec
  fastvec transform tfidf.fastvec new.csv --column text -o new.npz
  fastvec match customers.csv suppliers.csv --column name --keep id --threshold 0.8
  fastvec index notes/ -o notes.fastvec
  fastvec search notes.fastvec "late delivery"
  fastvec collocations book.txt --format paragraphs --word whale

`fastvec COMMAND --help` lists a command's options."""
_INPUT = (
    "a text file (a document a line), a folder (a document a file), a CSV, TSV, JSON Lines or "
    "Parquet table, any of them compressed, a glob pattern, or - for standard input"
)
_FORMATS = "lines paragraphs whole csv jsonl parquet"
_DOCUMENT_ROWS = ".npz, .mtx or .parquet (default: a summary)"
_TABLE = ".csv, .jsonl or .parquet (default: print a table)"
_ROW_VECTORIZERS = ("tfidf", "bm25", "count", "hash")
# An option's value cannot be optional, or `--lowercase in.txt` would take the input for one.
_TURKISH = "--lowercase=turkish"


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See `{self.prog} --help`.")


def parse(arguments: Sequence[str]) -> Namespace:
    """The options, with those that make the model gathered in ``parameters``."""
    parser = _Parser(
        prog="fastvec",
        description="Turn text files, folders and tables into vectors, and compare or search them.",
        epilog=_EXAMPLES,
        formatter_class=RawHelp,
    )
    parser.add_argument("--version", action="version", version=f"fastvec {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (function, add_options, usage, help) in COMMANDS.items():
        command = commands.add_parser(
            name,
            prog=f"fastvec {name}",
            usage=f"fastvec {name} {usage} [options]",
            help=help,
            description=f"{help[0].upper()}{help[1:]}.",
        )
        command.set_defaults(command=name, function=function, keep=None, save_model=None)
        add_options(command)
        command.add_argument("--num-threads", **takes("N", int, "(default: every core)"))
        command.add_argument("--progress", **switch("show a bar (default: on a terminal)"))

    if arguments and arguments[0] in COMMANDS:
        # Only a parser without subcommands lets options stand between the inputs.
        options = commands.choices[arguments[0]].parse_intermixed_args(_joined(arguments[1:]))
    else:
        options = parser.parse_args(arguments or ["--help"])
    options.parameters = {
        name: value for name, value in vars(options).items() if name in PARAMETERS
    }
    return options


def _joined(arguments: Sequence[str]) -> list[str]:
    """The arguments, with ``--lowercase turkish`` as one."""
    joined: list[str] = []
    for argument in arguments:
        if joined and f"{joined[-1]}={argument}" == _TURKISH:
            joined[-1] = _TURKISH
        else:
            joined.append(argument)
    return joined


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _top(text: str) -> int | None:
    return None if text == "all" else _positive(text)


def _add_input(parser: ArgumentParser, inputs: str | None = "+") -> None:
    if inputs:
        parser.add_argument("inputs", metavar="INPUT", nargs=inputs, help=_INPUT)
    add = parser.add_argument_group("input").add_argument
    add("--column", metavar="NAME", action="append", help="a table's text; repeat to join several")
    add("--format", **one_of(_FORMATS, "(default: by the name)"))
    add("--encoding", metavar="NAME", help="of files without a byte-order mark (default: UTF-8)")
    add("--errors", metavar="HANDLER", help="for bytes that are not text, such as replace")
    add("--delimiter", metavar="CHAR", help="between cells, if not a comma, tab, semicolon or bar")
    add("--quoting", **one_of("standard backslash none", "how a cell holds a quote"))
    add("--quote", metavar="CHAR", help='around cells, if not "')
    add("--header-line", **takes("N", int, "the line of a table's header, or 0 for none"))


def _add_output(
    parser: ArgumentParser,
    formats: str,
    *,
    keep: bool = False,
    top_terms: bool = False,
    model: bool = False,
    required: bool = False,
) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help=formats, required=required)
    if keep:
        help = "columns that go with each row, such as id,label; or file, line or text"
        add("--keep", action="extend", **takes("COLUMNS", names, help))
    if top_terms:
        help = "write each document's N heaviest terms, to .parquet or .jsonl, and not its vector"
        add("--top-terms", **takes("N", _positive, help))
    if model:
        add("--save-model", metavar="FILE", help="save the model, for later text")


def _add_model(
    parser: ArgumentParser, title: str, parameters: str, defaults: Mapping[str, str] = {}
) -> None:
    """`defaults` are those of this command that are not the estimator's own."""
    for heading, listed in (("words", TEXT), (title, parameters)):
        group = parser.add_argument_group(heading)
        for name in dict.fromkeys(listed.split()):
            option = dict(PARAMETERS[name])
            if name in defaults:
                meaning = option["help"].partition("(default")[0].strip()
                option["help"] = f"{meaning} (default: {defaults[name]})"
            group.add_argument(flag(name), default=SUPPRESS, **option)
    turkish: Option = {
        "dest": "lowercase",
        "const": "turkish",
        "default": SUPPRESS,
        "help": SUPPRESS,
    }
    parser.add_argument(_TURKISH, action="store_const", **turkish)


def _add_any_vectorizer(parser: ArgumentParser, default: str, defaults: Mapping[str, str]) -> None:
    help = f"how terms are weighed (default: {default})"
    parser.add_argument("--vectorizer", choices=_ROW_VECTORIZERS, default=default, help=help)
    parameters = " ".join(ESTIMATORS[name].parameters for name in _ROW_VECTORIZERS)
    _add_model(parser, "the vectorizer", parameters, defaults)


def _add_best(parser: ArgumentParser, each: str) -> None:
    help = f"matches for each {each}; all needs a --threshold (default: 10)"
    parser.add_argument("-k", "--top", default=10, **takes("N|all", _top, help))
    parser.add_argument("--threshold", default=0, **takes("X", float, "the least score"))


def _fit(name: str, formats: str, parser: ArgumentParser) -> None:
    has_documents = formats == _DOCUMENT_ROWS
    _add_input(parser)
    _add_output(parser, formats, keep=has_documents, top_terms=has_documents, model=True)
    _add_model(parser, *ESTIMATORS[name])


def _transform(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file from --save-model or fastvec.save")
    add("--queries", action="store_true", help="the text is queries to a BM25 model")
    _add_input(parser)
    formats = ".npz, .mtx or .parquet; from word vectors, .npy in place of .npz"
    _add_output(parser, f"{formats} (default: a summary)", keep=True, top_terms=True)


def _compare(parser: ArgumentParser) -> None:
    parser.add_argument("--group", metavar="COLUMN", help="compare only rows that agree in this")
    _add_output(parser, _TABLE, keep=True)
    defaults = {"analyzer": "char_wb", "ngram_range": "3 3, or 1 1 for words"}
    _add_any_vectorizer(parser, "tfidf", defaults)


def _match(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", metavar="A", nargs=1, help=_INPUT)
    parser.add_argument("other", metavar="B", nargs="?", help="where to look (default: in A)")
    _add_best(parser, "row of A")
    _add_input(parser, None)
    add = parser.add_argument_group("where B differs from A").add_argument
    add("--other-column", metavar="NAME", action="append", help="B's --column")
    add("--other-format", **one_of(_FORMATS, "B's --format"))
    add("--other-keep", action="extend", **takes("COLUMNS", names, "B's --keep"))
    add("--other-group", metavar="COLUMN", help="B's --group")
    _compare(parser)


def _dedupe(parser: ArgumentParser) -> None:
    help = "the least cosine of a duplicate (default: 0.8)"
    parser.add_argument("--threshold", default=0.8, **takes("X", float, help))
    _add_input(parser)
    _compare(parser)


def _index(parser: ArgumentParser) -> None:
    _add_input(parser)
    _add_output(parser, "the index, for `fastvec search`", keep=True, required=True)
    _add_any_vectorizer(parser, "bm25", {})


def _search(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="INDEX", help="a file from `fastvec index`")
    parser.add_argument("queries", metavar="QUERY", nargs="+", help="put several words in quotes")
    _add_best(parser, "query")
    _add_output(parser, _TABLE)


def _collocations(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--word", metavar="WORD", help="list only the pairs with this focus")
    add("--by", default="llr", **one_of("llr pmi npmi t logdice count", "the score (default: llr)"))
    add("-n", "--top", default=20, **takes("N|all", _top, "pairs to list (default: 20)"))
    help = "list pairs seen at least N times (default: 5)"
    add("--min-count", dest="min_pair_count", default=5, **takes("N", _positive, help))
    _add_input(parser)
    _add_output(parser, _TABLE)
    defaults = {"window": "1", "direction": "right, or both with a --window"}
    _add_model(parser, "pairs", "window direction close_gaps max_features vocabulary", defaults)


def _keywords(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--group", metavar="COLUMN", required=True, help="each document's label; or file")
    add("-n", "--top", default=10, **takes("N", _positive, "terms for each group (default: 10)"))
    _add_input(parser)
    _add_output(parser, _TABLE)
    _add_model(parser, "terms", ESTIMATORS["count"].parameters.replace("dtype", ""))


def _similar(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="VECTORS", help="a model from `fastvec vectors`, or a word2vec file")
    add("words", metavar="WORD", nargs="+", help="words to be near, all at once")
    add("--negative", metavar="WORD", action="append", default=[], help="a word to be far from")
    add("-n", "--topn", "--top", default=10, **takes("N", int, "words to list (default: 10)"))


class Command(NamedTuple):
    function: str  # In this package, as "module:name".
    add_options: Callable[[ArgumentParser], None]
    usage: str
    help: str


_FILES = "INPUT... [-o OUT]"
COMMANDS = {
    **{
        name: Command("vectorizing:fit", partial(_fit, name, _DOCUMENT_ROWS), _FILES, help)
        for name, help in {
            "count": "count the terms of each document",
            "hash": "hash terms into a fixed number of columns",
            "tfidf": "weigh the terms of each document by TF-IDF",
            "bm25": "weigh the terms of each document by BM25",
        }.items()
    },
    "transform": Command(
        "vectorizing:transform", _transform, f"MODEL {_FILES}", "apply a saved model"
    ),
    "match": Command("comparing:match", _match, "A [B] [-o OUT]", "list each row's best matches"),
    "dedupe": Command("comparing:dedupe", _dedupe, _FILES, "find rows that repeat an earlier one"),
    "index": Command("comparing:index", _index, "INPUT... -o INDEX", "index documents for search"),
    "search": Command("comparing:search", _search, "INDEX QUERY... [-o OUT]", "search an index"),
    "collocations": Command(
        "words:collocations", _collocations, _FILES, "list the words that go together"
    ),
    "keywords": Command(
        "words:keywords", _keywords, f"--group COLUMN {_FILES}", "list what sets each group apart"
    ),
    "cooccur": Command(
        "words:cooccur",
        partial(_fit, "cooccur", ".npz or .mtx (default: a summary)"),
        _FILES,
        "count the words near each word",
    ),
    "vectors": Command(
        "words:vectors",
        partial(_fit, "vectors", "word2vec's .vec, .txt or .bin; or .npy (default: a summary)"),
        _FILES,
        "learn a dense vector for each word",
    ),
    "similar": Command("words:similar", _similar, "VECTORS WORD...", "list the nearest words"),
}
