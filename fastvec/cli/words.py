"""The commands about words: collocations, keywords, cooccur, vectors and similar."""

from argparse import Namespace
from typing import Any

import numpy as np

import fastvec
from fastvec._runtime.slices import row_slices
from fastvec.cli import summary
from fastvec.cli.advice import advise
from fastvec.cli.inputs import Documents, as_labels
from fastvec.cli.matrix_files import MATRIX_WRITERS
from fastvec.cli.models import as_token, build_model, holds
from fastvec.cli.outputs import (
    TableOutput,
    beside,
    closing_lines,
    format_of,
    open_outputs,
    write_terms,
)
from fastvec.cli.signatures import ROWS, TERMS
from fastvec.cli.tables import Column
from fastvec.cli.terminal import many, printable, show
from fastvec.exports import COMPRESSORS, read_word2vec
from fastvec.files.sources import Source

_WORD2VEC = [kind + ending for kind in (".vec", ".txt", ".bin") for ending in ("", *COMPRESSORS)]


def collocations(options: Namespace) -> None:
    next_word = {"window": 1, "direction": "both" if "window" in options.parameters else "right"}
    counter = build_model("cooccur", next_word | options.parameters)
    output, documents = TableOutput(options), Documents(options)
    with output.opened(documents):
        documents.require_any()
        advise(options, documents)
        settings = {"by": options.by, "n": options.top, "min_count": options.min_pair_count}
        word = options.word and as_token(options.word, counter)
        try:
            pairs = fastvec.collocations(documents, counter, word=word, **settings)
        except ValueError as error:
            if word == options.word or "stemmer" not in options or repr(word) not in str(error):
                raise
            # It may be a stem from an earlier table, which stemming has cut again.
            pairs = fastvec.collocations(documents, counter, word=options.word, **settings)
        table = {
            "focus": Column.of([pair.focus for pair in pairs]),
            "context": Column.of([pair.context for pair in pairs]),
            "count": Column(np.array([pair.count for pair in pairs], np.int64)),
            "score": Column(np.array([pair.score for pair in pairs], np.float64)),
        }
        seen = f"seen at least {many(options.min_pair_count, 'time')} {summary.window_of(counter)}"
        output.deliver(table, documents.described(), f"Pairs {seen}, by {options.by}.")


def keywords(options: Namespace) -> None:
    counter = build_model("count", options.parameters)
    output, documents = TableOutput(options), Documents(options)
    with output.opened(documents):
        documents.require_any()
        advise(options, documents)
        labels = documents.kept([options.group])[options.group]
        groups = as_labels(labels)
        if len(set(groups)) < 2:
            raise ValueError(
                f"Keywords set each group against the rest, but every document has the same "
                f"{options.group}, {labels[0]!r:.80}."
            )
        counts = counter.fit(documents.hold_if_small()).transform_batches(documents)
        found = fastvec.keywords(counts, counter, groups, n=options.top)
        if output.is_typed:
            labels = documents.kept([options.group], typed=True)[options.group]
        row_of = {group: row for row, group in enumerate(groups)}
        rows = np.repeat([row_of[group] for group in found], list(map(len, found.values())))
        best = [keyword for of_group in found.values() for keyword in of_group]
        table = {
            "group": Column.of(labels, rows),
            "term": Column.of([term for term, _ in best]),
            "score": Column(np.array([score for _, score in best], np.float64)),
        }
        output.deliver(table, documents.described(many(len(found), "group")))


def cooccur(options: Namespace) -> None:
    count_pairs(options, build_model("cooccur", options.parameters), learns=True)


def count_pairs(options: Namespace, model: Any, *, learns: bool) -> None:
    """Make a co-occurrence matrix, which is complete only at the end and so is held whole."""
    format = format_of(options.output, [".npz", ".mtx"])
    documents = Documents(options)
    terms = beside(options.output, TERMS, True)
    beside(options.output, ROWS, False)
    with open_outputs(options, [documents], options.output, terms, options.save_model) as files:
        advise(options, documents)
        if learns:
            documents.require_any()
        matrix = None
        if format is None and options.save_model is not None:
            model.fit(documents)
        else:
            matrix = (model.fit_transform if learns else model.transform)(documents)
        words = model.get_feature_names_out()
        if format and terms and matrix is not None:
            with MATRIX_WRITERS[format](files[options.output]) as write:
                for rows in row_slices(matrix.indptr):
                    write(matrix[rows])
            write_terms(files[terms], words)
        if options.save_model is not None:
            fastvec.save(model, options.save_model)
    values = [] if matrix is None else [many(matrix.nnz, "stored value")]
    lines = [documents.described(many(len(words), "word"), *values)]
    if matrix is not None and not files:
        lines += summary.strongest_pairs(documents, model, matrix.nnz)
    show([*lines, *closing_lines(options, files, (len(words), len(words)), ".npz")])


def vectors(options: Namespace) -> None:
    model = build_model("vectors", options.parameters)
    format = format_of(options.output, [*_WORD2VEC, ".npy"])
    documents = Documents(options)
    terms = beside(options.output, TERMS, format == ".npy")
    beside(options.output, ROWS, False)
    with open_outputs(options, [documents], options.output, terms, options.save_model) as files:
        documents.require_any()
        advise(options, documents)
        model.fit(documents)
        if terms:
            with MATRIX_WRITERS[".npy"](files[options.output]) as write:
                write(model.vectors_)
            write_terms(files[terms], model.words_)
        elif format:
            model.save_word2vec(options.output, binary=format.startswith(".bin"))
        if options.save_model is not None:
            fastvec.save(model, options.save_model)
    shape = model.vectors_.shape
    lines = [documents.described(many(shape[0], "word"), many(shape[1], "dimension"))]
    if format is None:
        lines += summary.neighbours(model)
    show([*lines, *closing_lines(options, files, shape, ".vec")])


def similar(options: Namespace) -> None:
    model = _load_vectors(options.model)
    positive, negative = (
        [word if word in model else as_token(word, model) for word in words]
        for words in (options.words, options.negative)
    )
    nearest = model.most_similar(positive, negative, topn=options.topn)
    show(f"{printable(word)}\t{cosine:.3f}" for word, cosine in nearest)


def _load_vectors(path: str) -> Any:
    """A saved `WordVectors`, or one that holds what a word2vec file does."""
    with Source(path, path).open() as file:
        found = read_word2vec(file, path)
    if found is not None:
        model = fastvec.WordVectors()
        model.words_, model.vectors_ = np.array(found[0], object), found[1]
        return model
    model = fastvec.load(path)
    if not isinstance(model, fastvec.WordVectors):
        raise ValueError(f"Word vectors are needed, but {holds(path, model)}.")
    return model
