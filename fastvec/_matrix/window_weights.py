"""What a pair of words weighs at each distance."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_REACH = 100_000  # Time is this times the number of tokens.
# Up to here, 1/d is counted in units of 1 / lcm(1..window), so sums are exact in a float64.
_WIDEST_EXACT_HARMONIC = 20


class Window(NamedTuple):
    """A `WindowRule` as the kernels take it, for one section."""

    weights: NDArray[np.float64]  # By distance, times the rule's scale. 0 is the focus itself.
    left: int
    right: int
    whole_weights: NDArray[np.uint32]  # The same, unless `most_added` is infinite.
    most_added: float  # The most that one occurrence adds to a sum of whole weights.


@dataclass(frozen=True, eq=False)
class WindowRule:
    """How pairs are counted. Where they can be, weights are scaled to whole numbers."""

    size: int
    weighting: str | NDArray[np.float64]
    direction: str
    include_focus: bool
    close_gaps: bool
    dtype: np.dtype[np.generic]

    def __post_init__(self) -> None:
        if self.dtype.kind in "iu" and not self._is_whole:
            raise ValueError(
                f"dtype={self.dtype.name} cannot hold fractional weights. Choose a float dtype."
            )

    @property
    def scale(self) -> int:
        if self._is("harmonic") and self.size <= _WIDEST_EXACT_HARMONIC:
            return math.lcm(*range(1, self.size + 1))
        return self.size if self._is("linear") else 1

    @property
    def _is_whole(self) -> bool:
        if isinstance(self.weighting, str):
            return self.weighting == "flat" or self.size == 1
        return bool((self.weighting == np.rint(self.weighting)).all())

    @property
    def _scales_to_counts(self) -> bool:
        """Whether each weight times `scale` is a whole number above zero."""
        if isinstance(self.weighting, str):
            return self.weighting != "harmonic" or self.size <= _WIDEST_EXACT_HARMONIC
        return self._is_whole and bool((self.weighting > 0).all())

    def within(self, longest_document: int) -> Window:
        """The window, cut to what can matter."""
        reach = min(self.size, max(longest_document - 1, 0))
        if reach > MAX_REACH:
            raise ValueError(
                f"window={self.size} on a document of {longest_document:,} tokens reaches past "
                f"the limit of {MAX_REACH:,} positions."
            )
        distances = np.arange(1, reach + 1, dtype=np.float64)
        weights = np.ones(reach + 1)
        weights[0] = self.scale * self.include_focus
        if self._is("harmonic"):
            weights[1:] = self.scale / distances
        elif self._is("linear"):
            weights[1:] = self.size + 1 - distances
        elif not isinstance(self.weighting, str):
            weights[1:] = self.weighting[:reach]
        left, right = reach * (self.direction != "right"), reach * (self.direction != "left")
        whole = weights.clip(0, np.iinfo(np.uint32).max).astype(np.uint32)
        # The whole rule decides, as sums from other sections have the weights of other distances.
        most_added = 2 * weights.sum() if self._scales_to_counts else math.inf
        return Window(weights, left, right, whole, most_added)

    def _is(self, name: str) -> bool:
        return isinstance(self.weighting, str) and self.weighting == name


def checked_weighting(weighting: str | ArrayLike, window: int) -> str | NDArray[np.float64]:
    if isinstance(weighting, str):
        return weighting
    with suppress(TypeError, ValueError):
        weights = np.array(weighting, dtype=np.float64)
        if weights.shape == (window,) and np.isfinite(weights).all():
            return weights
    raise ValueError(
        f"weighting must have one finite weight for each distance from 1 to window={window}; "
        f"got {weighting!r:.80}."
    )
