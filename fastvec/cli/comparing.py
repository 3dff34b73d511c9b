"""The commands that compare documents: match, dedupe, index and search."""

import io
import json
import warnings
from argparse import Namespace
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastvec
from fastvec.cli.advice import advise
from fastvec.cli.inputs import PLAIN_TEXT, Documents, as_labels
from fastvec.cli.models import build_model, holds
from fastvec.cli.outputs import TableOutput, open_outputs, wrote
from fastvec.cli.parameters import UsageError
from fastvec.cli.tables import Column, Table, with_kept
from fastvec.cli.terminal import many, show
from fastvec.storage import read_model, write_model

_KEPT = "kept.jsonl"  # The name under which an index holds its kept columns.
_SCORE_DECIMALS = 6


class _Side:
    """One list of documents to compare, held in memory with its kept columns and groups."""

    def __init__(self, documents: Documents, options: Namespace, typed: bool) -> None:
        documents.require_any()
        advise(options, documents)
        self.kept = documents.kept(documents.to_keep(options.keep), typed=typed)
        self.groups: list[Hashable] | None = None
        if options.group is not None:
            self.groups = as_labels(documents.kept([options.group])[options.group])
        self.texts = list(documents)


def match(options: Namespace) -> None:
    _check_best(options)
    model, output = _comparing_model(options), TableOutput(options)
    of_other = _options_of_other(options)
    inputs = [Documents(side) for side in (options, of_other) if side is not None]
    with output.opened(*inputs):
        left = right = _Side(inputs[0], options, output.is_typed)
        best = {"k": options.top, "threshold": options.threshold}
        if of_other is None:
            matches = fastvec.nearest(model.fit_transform(left.texts), groups=left.groups, **best)
        else:
            right = _Side(inputs[1], of_other, output.is_typed)
            rows, cut = model.fit_transform(left.texts + right.texts), len(left.texts)
            groups = (left.groups, right.groups) if left.groups and right.groups else None
            if groups and set(groups[0]).isdisjoint(groups[1]):
                warnings.warn(
                    f"The inputs share no group, so nothing can match: their first rows have "
                    f"{groups[0][0]!r:.80} and {groups[1][0]!r:.80}.",
                    stacklevel=1,
                )
            matches = fastvec.nearest(rows[:cut], rows[cut:], groups=groups, **best)
        numbers = {"row": matches.row, "other": matches.other, "score": _rounded(matches.score)}
        matched = int(np.count_nonzero(np.bincount(matches.row)))
        output.deliver(
            _pairs(numbers, left, right, "other"),
            *(documents.described() for documents in inputs),
            f"{many(len(matches.row), 'match', 'matches')} for {many(matched, 'row')}.",
        )


def dedupe(options: Namespace) -> None:
    model, output = _comparing_model(options), TableOutput(options)
    documents = Documents(options)
    with output.opened(documents):
        side = _Side(documents, options, output.is_typed)
        matrix = model.fit_transform(side.texts)
        representatives = fastvec.deduplicate(matrix, options.threshold, groups=side.groups)
        rows = np.arange(len(representatives))
        (duplicates,) = np.nonzero(representatives != rows)
        heading = [documents.described(many(len(duplicates), "duplicate"))]
        if not output.is_file:
            rows = duplicates
            heading.append("Rows that are not listed stand for themselves. -o writes every row.")
        numbers = {"row": rows, "representative": representatives[rows]}
        output.deliver(_pairs(numbers, side, side, "representative"), *heading)


def index(options: Namespace) -> None:
    searcher = fastvec.SearchIndex(build_model(options.vectorizer, options.parameters))
    documents = Documents(options)
    keep = documents.to_keep(options.keep)
    if not keep and documents.formats <= PLAIN_TEXT:
        keep = ["file", "line"] if len(documents.sources) > 1 else ["line"]
    with open_outputs(options, [documents], options.output) as files:
        documents.require_any()
        advise(options, documents)
        documents.write_kept(keep, kept := io.BytesIO())
        write_model(searcher.fit(documents), options.output, {_KEPT: kept.getvalue()})
    is_plain = documents.formats <= PLAIN_TEXT
    text = ",".join([*keep, "text"]) if is_plain else "with the text's column"
    hint = "" if options.keep else f" To see the text in its results, add --keep {text}."
    show([documents.described(), wrote(files) + hint])


def search(options: Namespace) -> None:
    _check_best(options)
    output = TableOutput(options)
    with output.opened():
        searcher, attachments, _ = read_model(options.model)
        if not isinstance(searcher, fastvec.SearchIndex):
            raise ValueError(f"An index is needed, but {holds(options.model, searcher)}.")
        found = searcher.search(options.queries, k=options.top, threshold=options.threshold)
        table = {
            "query": Column.of(options.queries, found.row),
            "row": Column(found.other),
            "score": Column(_rounded(found.score)),
        }
        output.deliver(with_kept(table, _kept_rows(attachments.get(_KEPT, b""), found.other)))


def _options_of_other(options: Namespace) -> Namespace | None:
    """The options as they apply to `match`'s second input, if there is one."""
    names = ("column", "format", "keep", "group")
    given = {name: value for name in names if (value := getattr(options, f"other_{name}"))}
    if "group" in given and options.group is None:
        raise UsageError("--other-group needs --group.")
    if options.other is None:
        if given:
            raise UsageError(f"--other-{min(given)} is for a second input, and there is only one.")
        return None
    if given.get("format") in PLAIN_TEXT:
        of_tables = ("column", "keep", "delimiter", "quoting", "quote", "header_line")
        given = dict.fromkeys(of_tables) | given
    return Namespace(**vars(options) | given | {"inputs": [options.other], "other": None})


def _check_best(options: Namespace) -> None:
    if options.top is None and not options.threshold > 0:
        raise UsageError("--top all needs a --threshold above 0.")


def _comparing_model(options: Namespace) -> Any:
    """Character trigrams, unless the options ask for words."""
    analyzer = options.parameters.setdefault("analyzer", "char_wb")
    defaults = {"dtype": "float32"} | ({} if analyzer == "word" else {"ngram_range": [3, 3]})
    return build_model(options.vectorizer, defaults | options.parameters)


def _rounded(scores: NDArray[np.floating]) -> NDArray[np.float64]:
    return scores.astype(np.float64).round(_SCORE_DECIMALS)


def _pairs(numbers: dict[str, NDArray[Any]], left: _Side, right: _Side, other: str) -> Table:
    """`numbers`, then the texts and kept columns that its "row" and its `other` point to."""
    sides = [("", left, numbers["row"]), (f"{other}_", right, numbers[other])]
    table: Table = {name: Column(array) for name, array in numbers.items()} | {
        f"{prefix}text": Column.of(side.texts, rows) for prefix, side, rows in sides
    }
    for prefix, side, rows in sides:
        kept = {prefix + name: Column.of(values, rows) for name, values in side.kept.items()}
        table = with_kept(table, kept)
    return table


def _kept_rows(lines: bytes, rows: NDArray[np.integer]) -> Table:
    """The kept columns of some rows of an index, from the JSON Lines of all."""
    if not lines:
        return {}
    starts = np.append(0, np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n")) + 1)
    first, *records = (json.loads(lines[starts[row] : starts[row + 1]]) for row in [0, *rows])
    return {name: Column.of([record[name] for record in records]) for name in first}
