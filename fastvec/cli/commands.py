"""What each command does."""

import sys
import unicodedata
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import fastvec
from fastvec._tokens.folding import Folding
from fastvec.cli import summary
from fastvec.cli.arguments import JOBS, UsageError
from fastvec.cli.models import build_model
from fastvec.cli.outputs import Outputs
from fastvec.files import Corpus, read_documents


def execute(options: Namespace) -> None:
    progress = sys.stderr.isatty() if options.progress is None else options.progress
    with fastvec.config_context(num_threads=options.num_threads, progress=progress):
        {"transform": _transform, "similar": _similar}.get(options.command, _fit)(options)


def _fit(options: Namespace) -> None:
    job, corpus = JOBS[options.command], _corpus(options)
    is_dense = options.command == "vectors"
    outputs = Outputs(
        options,
        corpus,
        formats=(".vec", ".txt", ".bin", ".npy") if is_dense else (".npz", ".mtx"),
        has_terms=options.command != "hash",
        has_rows=job.has_row_per_document,
        other_inputs=[options.parameters.get(name) for name in ("stop_words", "vocabulary")],
    )
    model = build_model(job, options.parameters)

    def compute(documents: Iterable[str]) -> Any:
        try:
            return model.fit(documents).vectors_ if is_dense else model.fit_transform(documents)
        except ValueError as error:
            if "empty vocabulary" in str(error) and next(iter(corpus), None) is None:
                raise ValueError(f"There is no document in {', '.join(options.inputs)}.") from None
            raise

    _deliver(compute, model, corpus, outputs)


def _transform(options: Namespace) -> None:
    corpus, model = _corpus(options), fastvec.load(options.model)
    if not hasattr(model, "transform"):
        raise ValueError(f"A vectorizer is needed, but {_describe(options.model, model)}.")
    model.input = "content"  # It is given text, even if it was fitted on the names of files.
    if options.queries and not hasattr(model, "transform_queries"):
        raise UsageError(f"--queries is for BM25, but {_describe(options.model, model)}.")
    is_dense = hasattr(model, "vectors_")
    outputs = Outputs(
        options,
        corpus,
        formats=(".npy", ".mtx") if is_dense else (".npz", ".mtx"),
        has_terms=not is_dense and hasattr(model, "get_feature_names_out"),
        has_rows=not isinstance(model, fastvec.CooccurrenceVectorizer),
        other_inputs=[options.model],
    )
    _deliver(
        model.transform_queries if options.queries else model.transform, model, corpus, outputs
    )


def _similar(options: Namespace) -> None:
    model = fastvec.load(options.model)
    if not hasattr(model, "most_similar"):
        raise ValueError(f"Word vectors are needed, but {_describe(options.model, model)}.")
    positive, negative = (
        [_as_learned(word, model) for word in words] for words in (options.words, options.negative)
    )
    for word, cosine in model.most_similar(positive, negative, options.topn):
        print(summary.neighbour(word, cosine))


def _as_learned(word: str, model: Any) -> str:
    """The word in the form that the model gave its own: lowercased, normalized or stemmed."""
    if word in model:
        return word
    folded = Folding(model.lowercase, None, model.strip_accents)(word)
    forms = [folded] if model.tokenizer is None else model.tokenizer(folded)
    return forms[0] if len(forms) == 1 else word


def _corpus(options: Namespace) -> Corpus:
    if options.inputs.count("-") > 1:
        raise UsageError("Standard input (-) can be given only once.")
    corpus = read_documents(
        options.inputs,
        options.column,
        options.encoding,
        format=options.format,
        delimiter="\t" if options.delimiter == r"\t" else options.delimiter,
        header_line=options.header_line,
    )
    if not corpus.sources:
        raise ValueError(f"There is no file in {', '.join(options.inputs)}.")
    return corpus


def _deliver(
    compute: Callable[[Iterable[str]], Any], model: Any, corpus: Corpus, outputs: Outputs
) -> None:
    documents: Iterable[str] = corpus
    if model.analyzer in ("char", "char_wb"):  # These use no Tokenizer, which would normalize.
        documents = map(partial(unicodedata.normalize, "NFC"), corpus)
    matrix = outputs.write(partial(compute, documents), model)
    if outputs.matrix is None:
        print(summary.describe(matrix, model, corpus), end="\n\n")
    print(summary.footer(matrix, outputs.paths, None if outputs.matrix else outputs.formats[0]))


def _describe(path: str, model: Any) -> str:
    return f"{path} holds a {type(model).__name__}"
