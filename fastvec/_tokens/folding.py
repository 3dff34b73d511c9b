"""What happens to text before it is cut: case, normalization and accents."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from sklearn.feature_extraction.text import strip_accents_ascii, strip_accents_unicode

from fastvec._tokens.patterns import MARKS

Form = Literal["NFC", "NFD", "NFKC", "NFKD"]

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
# The two half-width kana signs decompose to marks.
_MARK_RUN = re.compile(f"[{MARKS}\uff9e\uff9f]{{16,}}")
_SAMPLE_STEP = 32  # A long run shows in a sample, which is quicker to search than the text.


@dataclass(frozen=True)
class Folding:
    lowercase: bool = False
    normalize: Form | None = None
    # "ascii" and "unicode" are scikit-learn's, and are never combined with `normalize`.
    strip_accents: Literal["ascii", "unicode", "optional"] | None = None

    def __call__(self, text: str) -> str:
        if self.lowercase:
            text = text.lower()
        if text.isascii():
            return text
        if (self.normalize or self.strip_accents) and _MARK_RUN.search(text[::_SAMPLE_STEP]):
            text = _MARK_RUN.sub(self._in_order, text)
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

    def _in_order(self, run: re.Match[str]) -> str:
        """`unicodedata` sorts marks by insertion, in time that grows with the square of a run."""
        form = self.decomposition if self.normalizes else "NFKD"
        parts = "".join(unicodedata.normalize(form, mark) for mark in run[0])
        groups = groupby(parts, lambda part: unicodedata.combining(part) > 0)
        return "".join("".join(sorted(group, key=unicodedata.combining)) for _, group in groups)

    @property
    def normalizes(self) -> bool:
        """Whether what a character becomes can depend on its neighbours, final sigma aside."""
        return self.normalize is not None or self.strip_accents == "optional"

    @property
    def decomposition(self) -> Form:
        return "NFKD" if self.normalize in ("NFKC", "NFKD") else "NFD"
