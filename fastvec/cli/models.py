"""Builds an estimator from the command's options, or loads a saved one."""

import json
import os
import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np

import fastvec
from fastvec._tokens.folding import Folding, Form
from fastvec._tokens.stop_lists import LANGUAGES, stop_list
from fastvec.cli.parameters import ESTIMATORS, TEXT, UsageError, flag

Parameters = dict[str, Any]

_OF_TOKENIZER = ("stemmer", "split_unspaced", "boundaries", "phrases")
_OF_WORDS = (*_OF_TOKENIZER, "token_pattern", "stop_words")
_SCIKIT_LEARNS_ACCENTS = ("ascii", "unicode")


def build_model(kind: str, given: Parameters) -> Any:
    """All that is done to the text goes into the model, so that it is saved with it."""
    name, own = ESTIMATORS[kind]
    if unknown := given.keys() - {*TEXT.split(), *own.split()}:
        raise UsageError(f"{flag(min(unknown))} does not apply to --vectorizer {kind}.")
    parameters = _converted(given)
    estimator = getattr(fastvec, name)()
    form = parameters.pop("normalize", "NFC")
    lowercase, accents = parameters.get("lowercase", True), parameters.get("strip_accents")
    is_words = parameters.get("analyzer", "word") == "word"
    if not is_words and (asked := [name for name in _OF_WORDS if name in parameters]):
        raise UsageError(f"{flag(asked[0])} applies to words, so it needs --analyzer word.")
    if "normalize" in estimator.get_params():
        parameters["normalize"] = form

    # scikit-learn's accent stripping normalizes too, so it needs no Cleaner or Tokenizer for that.
    normalizes = accents in _SCIKIT_LEARNS_ACCENTS and "normalize" not in given
    if accents == "optional":
        del parameters["strip_accents"]
    if "remove" in parameters or lowercase == "turkish" or not (is_words or normalizes):
        if accents in _SCIKIT_LEARNS_ACCENTS:
            raise UsageError(
                f"--strip-accents {accents} does not go with --remove, --lowercase turkish or "
                "--normalize on characters. Use --strip-accents optional."
            )
        remove = tuple(dict.fromkeys(parameters.pop("remove", ())))
        parameters["preprocessor"] = fastvec.Cleaner(remove, lowercase, form, bool(accents))
        parameters["lowercase"] = bool(lowercase)

    if is_words and not (normalizes and parameters.keys().isdisjoint(_OF_TOKENIZER)):
        words = {name: parameters.pop(name) for name in _OF_WORDS if name in parameters}
        parameters["tokenizer"] = fastvec.Tokenizer(
            words.pop("token_pattern", None),
            bool(lowercase),
            form,
            accents == "optional",
            **words,
        )
    return estimator.set_params(**parameters)


def as_token(word: str, model: Any) -> str:
    """A word that the user typed, lowercased, normalized or stemmed as the model's text is."""
    counter = fastvec.CooccurrenceVectorizer()
    shared = counter.get_params().keys() - {"input"}
    counter.set_params(**{key: value for key, value in vars(model).items() if key in shared})
    tokens = counter.build_analyzer()([word] if counter.analyzer == "tokens" else word)
    return tokens[0] if len(tokens) == 1 else word


def holds(path: str, model: object) -> str:
    return f"{path} holds a {type(model).__name__}"


def _converted(given: Parameters) -> Parameters:
    """The options' values as the estimators take them, with the files that they name read."""
    parameters = dict(given)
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
    if "phrases" in parameters:
        parameters["phrases"] = _folded(_read_terms(parameters["phrases"], form), given)
    if (name := parameters.get("stop_words", "english")) != "english":
        if name not in LANGUAGES and not os.path.exists(name):
            raise ValueError(
                f"--stop-words takes a file or a language, and there is no {name}. The languages "
                f"are {', '.join(LANGUAGES)}."
            )
        if name not in LANGUAGES or os.path.isfile(name):
            parameters["stop_words"] = _folded(_read_terms(name, form), given)
        elif given.get("strip_accents") in _SCIKIT_LEARNS_ACCENTS:
            parameters["stop_words"] = _folded(stop_list(name), given)
    return parameters


def _folded(words: list[str], given: Parameters) -> list[str]:
    """`words` after the steps that the text takes before a `Tokenizer` sees it."""
    lowercase, accents = given.get("lowercase", True), given.get("strip_accents")
    if lowercase == "turkish":
        return list(map(fastvec.Cleaner(lowercase="turkish"), words))
    if accents in _SCIKIT_LEARNS_ACCENTS:
        return list(map(Folding(lowercase, None, accents), words))
    return words


def _read_terms(path: str, form: Form | None) -> list[str]:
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
