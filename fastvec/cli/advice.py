"""Warns when the first documents suggest that an option is missing."""

import re
import warnings
from argparse import Namespace
from itertools import pairwise

from fastvec._tokens.unspaced import LETTER, MARK
from fastvec.cli.inputs import Documents

_CHARACTERS_SEARCHED = 20_000
_FEWEST_LINES = 20
_WRAPPING_WIDTHS = range(40, 121)


def advise(options: Namespace, documents: Documents) -> None:
    is_by_line = options.format is None and documents.formats == {"lines"}
    if is_by_line and _is_hard_wrapped(documents.sample):
        warnings.warn(
            "This looks like prose that was wrapped to a fixed width, and each line is being read "
            "as a document. Add --format paragraphs, or --format lines if that is what you want.",
            stacklevel=1,
        )
    given = options.parameters
    cuts_by_default = not given.keys() & {"split_unspaced", "token_pattern"}
    if cuts_by_default and given.get("analyzer", "word") == "word" and "model" not in options:
        _advise_on_spaces(options.command, documents.sample)


def _advise_on_spaces(command: str, sample: list[str]) -> None:
    each = max(100, _CHARACTERS_SEARCHED // max(1, len(sample)))
    text = " ".join(document[:each] for document in sample)[:_CHARACTERS_SEARCHED]
    if text.isascii():
        return
    letters = sum(map(str.isalpha, text))
    runs = re.findall(f"(?:{LETTER}{MARK}*)+", text)
    unspaced = sum(map(len, runs))
    # Text that a word segmenter has been through has runs of about two letters.
    if 2 * unspaced > letters and unspaced > 3.5 * len(runs):
        remedy = "Add --split-unspaced to cut it into pairs of characters"
        if command in ("cooccur", "vectors", "collocations"):
            remedy += ", or, for real words, put spaces in with a word segmenter first"
        warnings.warn(
            "Most of this text is in a script without spaces, so whole phrases are being taken "
            f"for words. {remedy}.",
            stacklevel=1,
        )


def _is_hard_wrapped(lines: list[str]) -> bool:
    """Whether there are paragraphs, and most lines stop mid-sentence for lack of room."""
    lines = [line.rstrip() for line in lines]
    lengths = sorted(len(line) for line in lines if line)
    if not _FEWEST_LINES <= len(lengths) < len(lines):
        return False
    width = lengths[len(lengths) * 9 // 10]
    wrapped = sum(
        0.9 * width <= len(line) + len(following.split()[0]) and line[-1] not in ".!?"
        for line, following in pairwise(lines)
        if line and following
    )
    return width in _WRAPPING_WIDTHS and 2 * wrapped > len(lengths)
