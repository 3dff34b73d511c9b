"""What happens to text before it is cut: case, normalization and accents."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Literal, get_args

from sklearn.feature_extraction.text import strip_accents_ascii, strip_accents_unicode

from fastvec._tokens.patterns import MARKS

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]
Accents = Literal["ascii", "unicode", "optional"]
FORMS: tuple[Form, ...] = get_args(Form)

# Marks that writers leave out without changing the word. Left in are the joiner U+034F, the stroke
# that negates a symbol, and the marks that make й, ў and ї letters of their own.
_OPTIONAL_MARKS = re.compile(
    "(?<![иИуУ])\u0306|(?<![іІ])\u0308|["
    "\u0300-\u0305\u0307\u0309-\u0337\u0339-\u034e\u0350-\u036f"  # Latin, Greek and Cyrillic
    "\u1ab0-\u1ace\u1dc0-\u1dff\ufe20-\ufe2f\u0483-\u0487"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points and cantillation
    "\u0610-\u061a\u064b-\u0652\u0656-\u065f\u0670"  # Arabic vowels, but not hamza or madda
    "\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed]"
)
_LONG_RUN = 16
_SAMPLE_STEP = 32  # A long run shows in a sample, which is quicker to search than the text.


@dataclass(frozen=True)
class Folding:
    """A function from text to folded text, which the kernels can also apply."""

    lowercase: bool = False
    normalize: Form | None = None
    # "ascii" and "unicode" are scikit-learn's, and are never combined with `normalize`.
    strip_accents: Accents | None = None
    deletes: str = ""  # Characters outside ASCII. It is never combined with the others.

    def __call__(self, text: str) -> str:
        if self.lowercase:
            text = text.lower()
        if str.isascii(text):  # Like `re`, this raises TypeError for what is no string.
            return text
        for character in self.deletes:
            text = text.replace(character, "")
        if (self.normalize or self.strip_accents) and _may_have_long_run(text):
            text = _mark_runs().sub(self._in_order, text)
        if self.strip_accents == "ascii":
            return strip_accents_ascii(text)
        if self.strip_accents == "unicode":
            return strip_accents_unicode(text)
        if not self.normalizes:
            return text
        if self.decomposition == "NFKD" and self.lowercase:
            text = unicodedata.normalize("NFKC", text).lower()  # ™ has become TM.
        if self.strip_accents:
            text = _OPTIONAL_MARKS.sub("", unicodedata.normalize(self.decomposition, text))
        return unicodedata.normalize(self.normalize or "NFC", text)

    def absorbs(self, earlier: "Folding") -> bool:
        """Whether it gives the same whether or not `earlier` has folded the text."""
        if earlier.strip_accents or earlier.deletes or earlier.lowercase > self.lowercase:
            return False
        return earlier.normalize is None or (earlier.decomposition == "NFD" and self.normalizes)

    def _in_order(self, run: re.Match[str]) -> str:
        """A long run of marks, sorted. `unicodedata` would take time that grows with its square."""
        form = self.decomposition if self.normalizes else "NFKD"
        marks = "".join(unicodedata.normalize(form, mark) for mark in run[0])
        groups = groupby(marks, lambda mark: unicodedata.combining(mark) > 0)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    @property
    def normalizes(self) -> bool:
        """Whether what a character becomes can depend on its neighbours, final sigma aside."""
        return self.normalize is not None or self.strip_accents == "optional"

    @property
    def decomposition(self) -> Form:
        return "NFKD" if self.normalize in ("NFKC", "NFKD") else "NFD"


def _may_have_long_run(text: str) -> bool:
    return len(text) > _SAMPLE_STEP * _LONG_RUN and bool(_mark_runs().search(text[::_SAMPLE_STEP]))


@cache
def _mark_runs() -> re.Pattern[str]:
    # The two half-width kana signs decompose to marks.
    return re.compile(f"[{MARKS}\uff9e\uff9f]{{{_LONG_RUN},}}")
