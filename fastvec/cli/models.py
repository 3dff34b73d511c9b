"""Builds an estimator from the command's options."""

import inspect
import json
import os
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np

import fastvec
from fastvec._tokens.folding import Folding
from fastvec.cli.arguments import Job, UsageError, flag

_OF_TOKENIZER = ("normalize", "stemmer", "split_unspaced")
_OF_BOTH = ("token_pattern", "stop_words")


def build_model(job: Job, options: dict[str, Any]) -> Any:
    """How text becomes words goes into a `Tokenizer`, so that it is saved with the model."""
    estimator = getattr(fastvec, job.estimator)
    parameters = dict(options)
    for name in ("norm", "normalize"):
        if parameters.get(name) == "none":
            parameters[name] = None
    form = parameters.get("normalize", "NFC")
    if "ngram_range" in parameters:
        parameters["ngram_range"] = tuple(parameters["ngram_range"])
    if "dtype" in parameters:
        parameters["dtype"] = np.dtype(parameters["dtype"]).type
    if "vocabulary" in parameters:
        parameters["vocabulary"] = _read_terms(parameters["vocabulary"], form)
    if parameters.get("stop_words", "english") != "english":
        if not os.path.exists(path := parameters["stop_words"]):
            raise ValueError(f"--stop-words takes 'english' or a file, and there is no {path}.")
        parameters["stop_words"] = _read_terms(path, form)
        if (accents := parameters.get("strip_accents")) in ("ascii", "unicode"):
            fold = Folding(parameters.get("lowercase", True), None, accents)  # As the text will be.
            parameters["stop_words"] = [fold(word) for word in parameters["stop_words"]]

    asked = [name for name in _OF_TOKENIZER if name in parameters]
    if parameters.get("analyzer", "word") != "word":
        asked += [name for name in _OF_BOTH if name in parameters]
        asked += ["strip_accents"] * (parameters.get("strip_accents") == "optional")
        if asked:
            raise UsageError(f"{flag(asked[0])} applies to words, not to character n-grams.")
        return estimator(**parameters)
    # scikit-learn's accent stripping normalizes too, and is faster with no Tokenizer after it.
    if parameters.get("strip_accents") in ("ascii", "unicode") and not asked:
        return estimator(**parameters)

    words = {name: parameters.pop(name) for name in _OF_TOKENIZER + _OF_BOTH if name in parameters}
    if parameters.get("strip_accents") == "optional":
        words["strip_accents"] = bool(parameters.pop("strip_accents"))
    default_pattern = inspect.signature(estimator).parameters["token_pattern"].default
    tokenizer = fastvec.Tokenizer(
        pattern=words.pop("token_pattern", default_pattern),
        lowercase=parameters.get("lowercase", True),
        **words,
    )
    return estimator(tokenizer=tokenizer, **parameters)


def _read_terms(path: str, form: Any) -> list[str]:
    """A file's terms, normalized as the text will be."""
    if path.lower().endswith(".json"):
        terms = list(fastvec.read_documents(path, format="whole"))
        with suppress(ValueError):
            terms = json.loads(terms[0])
            if isinstance(terms, list) and all(isinstance(term, str) for term in terms):
                return terms
        raise ValueError(f"{path} is not a JSON list of strings.")
    lines = filter(None, map(str.strip, fastvec.read_documents(path, format="lines")))
    return [unicodedata.normalize(form, line) if form else line for line in lines]
