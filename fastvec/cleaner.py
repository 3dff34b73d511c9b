"""A preprocessor that removes markup, addresses and numbers, and runs in the kernels."""

from collections.abc import Collection
from copy import copy
from typing import ClassVar, Literal

from fastvec._estimator.sklearn_private import StrOptions
from fastvec._estimator.storable import Storable
from fastvec._estimator.types import Constraints
from fastvec._tokens.cleaning import KINDS, Cleaning, NativeCleaner, Preprocessing
from fastvec._tokens.folding import FORMS, Folding, Form


class Cleaner(NativeCleaner, Storable):
    """A callable from text to text. Pass it to a vectorizer as ``preprocessor=``.

    It takes the place of the vectorizer's own `lowercase`, `strip_accents` and `normalize`, with
    every analyzer. Soft hyphens and the Arabic tatweel are always deleted.

    Parameters
    ----------
    remove : str or collection of str, default=()
        What to replace by a space: any of "html" (tags, comments, scripts and styles; references
        such as ``&amp;`` are decoded), "urls", "emails", "mentions" and "numbers".
    lowercase : bool or "turkish", default=True
        Whether to lowercase the text. "turkish" maps I to ı and İ to i.
    normalize : {"NFC", "NFD", "NFKC", "NFKD"} or None, default="NFC"
        The Unicode normal form, so that text which reads the same is the same.
    strip_accents : bool, default=False
        Remove the marks that `Tokenizer`'s parameter of this name does.

    Examples
    --------
    >>> from fastvec import Cleaner, CountVectorizer
    >>> cleaner = Cleaner(remove=["html", "urls"])
    >>> cleaner("<p>Fish &amp; chips: https://example.com/menu</p>").split()
    ['fish', '&', 'chips:']
    >>> list(CountVectorizer(preprocessor=cleaner).fit(["<em>Caf&eacute;</em>"]).vocabulary_)
    ['café']
    """

    _parameter_constraints: ClassVar[Constraints] = {
        "remove": [str, list, tuple, set, frozenset],
        "lowercase": ["boolean", StrOptions({"turkish"})],
        "normalize": [StrOptions(set(FORMS)), None],
        "strip_accents": ["boolean"],
    }
    _transient = ("_ready",)
    _ready: tuple[Preprocessing, Collection[str]] | None = None  # With `remove` as it was then.

    def __init__(
        self,
        remove: str | Collection[str] = (),
        lowercase: bool | Literal["turkish"] = True,
        normalize: Form | None = "NFC",
        strip_accents: bool = False,
    ) -> None:
        self.remove = remove
        self.lowercase = lowercase
        self.normalize = normalize
        self.strip_accents = strip_accents

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name[0] != "_":
            self._ready = None

    def _rules(self) -> Preprocessing:
        ready = self._ready
        if ready is None or ready[1] != self.remove:
            self._ready = ready = self._make_rules(), copy(self.remove)
        return ready[0]

    def _make_rules(self) -> Preprocessing:
        self._validate_params()
        kinds = [self.remove] if isinstance(self.remove, str) else self.remove
        for kind in kinds:
            if kind not in KINDS:
                raise ValueError(f"Cannot remove {kind!r}. The choices are: {', '.join(KINDS)}.")
        return Preprocessing(
            Folding(
                bool(self.lowercase), self.normalize, "optional" if self.strip_accents else None
            ),
            Cleaning(frozenset(kinds), turkish=self.lowercase == "turkish"),
        )
