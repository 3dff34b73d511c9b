"""Reads a `Tokenizer`'s phrases, and joins them in Python as the kernels do."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise, repeat

from fastvec._tokens.patterns import read_default
from fastvec._tokens.phrase_joiner import PhraseTable
from fastvec._tokens.re_fallback import Cutter
from fastvec._tokens.stemming import Stemmer

LONGEST_PHRASE = 100  # Tokens. Matching takes time that can grow with this.

Phrase = tuple[str, ...]


class Phrases:
    """Phrases of two or more tokens, folded and stemmed as the text is."""

    def __init__(self, phrases: Collection[Phrase]) -> None:
        self._phrases = frozenset(phrases)

    @cached_property
    def table(self) -> PhraseTable:
        return PhraseTable(self._phrases)

    @cached_property
    def neighbours(self) -> frozenset[tuple[str, str]]:
        """Each two words that stand side by side in a phrase."""
        return frozenset(pair for phrase in self._phrases for pair in pairwise(phrase))

    def lengths(self, tokens: list[str]) -> Iterator[int]:
        """The length of each phrase in turn, where any other token is 1."""
        position, openings = 0, self._openings
        while position < len(tokens):
            length = 1
            for longer in openings.get(tokens[position], ()):
                if tuple(found := tokens[position : position + longer]) in self._phrases:
                    length = len(found)
                    break
            yield length
            position += length

    @cached_property
    def _openings(self) -> dict[str, list[int]]:
        """For each first word, the lengths of its phrases, longest first."""
        openings: dict[str, list[int]] = {}
        for length, word in sorted({(len(p), p[0]) for p in self._phrases}, reverse=True):
            openings.setdefault(word, []).append(length)
        return openings


def read_phrases(
    items: Iterable[object], cutter: Cutter, stemmer: Stemmer | None
) -> tuple[Phrases | None, list[str | Phrase]]:
    """The phrases that can match, if any, and the items that cannot."""
    given = list(map(_plain, items))
    written = {item: _from_text(item, cutter) for item in given if isinstance(item, str)}
    listed = _from_tokens([item for item in given if not isinstance(item, str)], cutter)
    found = {item: words for item, words in [*written.items(), *listed.items()] if len(words) > 1}
    phrases = _expanded(found.values())
    if (longest := max(map(len, phrases), default=0)) > LONGEST_PHRASE:
        raise ValueError(f"A phrase has {longest:,} tokens; the limit is {LONGEST_PHRASE}.")
    if stemmer is not None:
        stemmed = {tuple(map(stemmer.stem_word, phrase)) for phrase in phrases}
        # Listed tokens may be stems already, and a stem's stem is not always itself.
        phrases = stemmed | (phrases - set(written.values())) | (phrases & set(listed.values()))
    return Phrases(phrases) if phrases else None, [item for item in given if item not in found]


def _plain(item: object) -> str | Phrase:
    """A string or a tuple of words, from those or from a pair with its count and score."""
    if isinstance(item, str):
        return item
    if isinstance(item, (tuple, list)):
        is_scored = len(item) == 4 and not isinstance(item[2], str)
        if all(map(isinstance, words := tuple(item[:2] if is_scored else item), repeat(str))):
            return words
    raise TypeError(
        "Each of the phrases is a string, a list or tuple of tokens, or a result of collocations; "
        f"got {item!r:.80}."
    )


def _from_text(text: str, cutter: Cutter) -> Phrase:
    sentences = list(filter(None, cutter.sentences(text)))
    return tuple(sentences[0]) if len(sentences) == 1 else ()


def _from_tokens(items: list[Phrase], cutter: Cutter) -> dict[Phrase, Phrase]:
    """The folded words of each item, unless one of them is known to be no token."""
    words = list(set().union(*items))
    folded = list(map(cutter.fold, words))
    # Only a default pattern is sure to find a token where it stands alone.
    if read_default(cutter.pattern) and cutter.tokens(" ".join(words)) != folded:
        tokens = {word for word in words if cutter.tokens(word) == [cutter.fold(word)]}
        items = list(filter(tokens.issuperset, items))
    if folded == words:
        return dict(zip(items, items, strict=True))
    fold = dict(zip(words, folded, strict=True)).__getitem__
    return {item: tuple(map(fold, item)) for item in items}


def _expanded(phrases: Collection[Phrase]) -> set[Phrase]:
    """The phrases, with ``("new_york", "city")`` as three words if "new york" is one too."""
    nested = {phrase for phrase in phrases if "_" in "".join(phrase)}
    expanded = set(phrases) - nested
    joined = {"_".join(phrase): phrase for phrase in expanded} if nested else {}
    for phrase in sorted(nested, key=lambda phrase: ("_".join(phrase).count("_"), phrase)):
        words = tuple(word for token in phrase for word in joined.get(token, [token]))
        joined["_".join(words)] = words
        expanded.add(words)
    return expanded
