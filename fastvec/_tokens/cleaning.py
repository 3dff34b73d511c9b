"""A `Cleaner`'s settings, checked, and the kernels that carry them out."""

import re
from dataclasses import dataclass, field
from functools import cache

from fastvec._tokens import finders
from fastvec._tokens.character_rules import Rules, character_table_for
from fastvec._tokens.character_table import CharacterTable
from fastvec._tokens.folding import Folding
from fastvec._tokens.markup import Html
from fastvec._tokens.pattern_shapes import Shape
from fastvec._tokens.patterns import MARKS
from fastvec._tokens.removal import Finder, Replacer

_INVISIBLE = "\u00ad\u0640"  # The soft hyphen, and Arabic's tatweel.
_LONG_TEXT = 1 << 16  # The buffers of a longer one are not kept.
_WORD_FINDERS = {
    "urls": finders.Urls,
    "emails": finders.Emails,
    "mentions": finders.Mentions,
    "numbers": finders.Numbers,
}
KINDS = ("html", *_WORD_FINDERS)  # In the order of their removal.


@dataclass(frozen=True)
class Cleaning:
    """What a `Cleaner` does before it folds."""

    remove: frozenset[str]
    turkish: bool
    _idle: list[Replacer] = field(default_factory=list, compare=False)  # For calls from Python.

    def __call__(self, text: str) -> str:
        try:
            rewriter = self._idle.pop()
        except IndexError:
            rewriter = self.rewriter()
        cleaned = rewriter(text)
        if len(text) < _LONG_TEXT:
            self._idle.append(rewriter)
        return cleaned

    def __reduce__(self) -> tuple[type["Cleaning"], tuple[frozenset[str], bool]]:
        return Cleaning, (self.remove, self.turkish)

    def rewriter(self) -> Replacer:
        """The kernels, for one thread."""
        steps: list[Finder] = [Html(_INVISIBLE)] if "html" in self.remove else []
        steps += [find(_words()) for kind, find in _WORD_FINDERS.items() if kind in self.remove]
        if self.turkish:
            steps.append(finders.TurkishCapitals())
        return Replacer(character_table_for(Rules(Folding(deletes=_INVISIBLE))), steps)


@cache
def _words() -> CharacterTable:
    shape = Shape(first=re.compile(r"\d+"), rest=re.compile(rf"[\w{MARKS}]+"))
    return CharacterTable(Rules(Folding(), shape, split_unspaced=True))


@dataclass(frozen=True)
class Preprocessing:
    """Steps from text to text that the kernels can also take."""

    fold: Folding
    cleaning: Cleaning | None = None

    def __call__(self, text: str) -> str:
        return self.fold(text if self.cleaning is None else self.cleaning(text))


class NativeCleaner:
    """A callable whose work the kernels can do in its place, unless a subclass changes the call."""

    def __call__(self, text: str) -> str:
        """Return one document, cleaned."""
        if not isinstance(text, str):
            raise TypeError(f"A Cleaner takes one string; got a {type(text).__name__}.")
        return self._rules()(text)

    def _rules(self) -> Preprocessing:
        """The same object for as long as the settings stay the same."""
        raise NotImplementedError


def cleaner_rules(cleaner: object) -> Preprocessing | None:
    """The steps of a `Cleaner` that the kernels can stand in for."""
    if isinstance(cleaner, NativeCleaner) and type(cleaner).__call__ is NativeCleaner.__call__:
        return cleaner._rules()
    return None
