"""Reads a `Tokenizer`'s phrases, and joins them in Python as the kernels do."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from numbers import Number

from fastvec._tokens.cutting import Cutter
from fastvec._tokens.patterns import read_default
from fastvec._tokens.phrase_joiner import PhraseTrie
from fastvec._tokens.stemming import Stemmer

LONGEST_PHRASE = 100  # Tokens. Matching takes time that can grow with this.

Phrase = tuple[str, ...]


class Phrases:
    """Phrases of two or more tokens, folded and stemmed as the text is."""

    def __init__(self, phrases: Collection[Phrase]) -> None:
        self._phrases = frozenset(phrases)

    @cached_property
    def trie(self) -> PhraseTrie:
        return PhraseTrie(self._phrases)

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


def plain_phrase(item: object) -> str | Phrase:
    """A string or a tuple of words, from those or from a pair with its count and score."""
    if isinstance(item, str):
        return str(item)
    if isinstance(item, Sequence):
        scored = len(item) > 2 and not isinstance(item[2], str) and isinstance(item[-1], Number)
        words = item[:2] if scored else item
        if all(isinstance(word, str) for word in words):
            return tuple(map(str, words))
    raise TypeError(
        "Each of the phrases is a string, a sequence of tokens or a result of collocations; "
        f"got {item!r:.80}."
    )


def read_phrases(
    items: Iterable[object], cutter: Cutter, stemmer: Stemmer | None
) -> tuple[Phrases | None, list[str | Phrase]]:
    """The phrases that can match, if any, and the items that cannot."""
    given = list(map(plain_phrase, items))
    words = {word for item in given if not isinstance(item, str) for word in item}
    folded = {word: cutter.fold(word) for word in words}
    found: dict[str | Phrase, Phrase] = {}
    # Only a default pattern is sure to find a token where it stands alone.
    checked = words if read_default(cutter.pattern) else ()
    unreachable = {word for word in checked if cutter.tokens(word) != [folded[word]]}
    for item in given:
        if not isinstance(item, str):
            if unreachable.isdisjoint(item):
                found[item] = tuple(map(folded.__getitem__, item))
        elif len(sentences := [tokens for tokens in cutter.sentences(item) if tokens]) == 1:
            found[item] = tuple(sentences[0])
    if any("_" in word for word in words):
        _expand_joined(found)
    if (longest := max(map(len, found.values()), default=0)) > LONGEST_PHRASE:
        raise ValueError(f"A phrase has {longest:,} tokens; the limit is {LONGEST_PHRASE}.")
    found = {item: phrase for item, phrase in found.items() if len(phrase) > 1}
    phrases = set(found.values())
    if stemmer is not None:
        phrases = {tuple(map(stemmer.stem_word, phrase)) for phrase in phrases}
        # Tokens may be stems already, and a stem's stem is not always itself.
        phrases.update(phrase for item, phrase in found.items() if not isinstance(item, str))
    return Phrases(phrases) if phrases else None, [item for item in given if item not in found]


def _expand_joined(found: dict[str | Phrase, Phrase]) -> None:
    """Read ``("new_york", "city")`` as three words, if "new york" is a phrase too."""
    joined: dict[str, Phrase] = {}
    for item in sorted(found, key=lambda item: "_".join(found[item]).count("_")):
        found[item] = tuple(word for token in found[item] for word in joined.get(token, [token]))
        joined["_".join(found[item])] = found[item]
