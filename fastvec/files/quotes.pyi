from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class QuoteScan:
    records: NDArray[np.uint8]
    end: int
    opened: int
    is_broken: bool
    has_escape: bool
    has_escaped_mark: bool
    has_quoted_edge: bool
    def __init__(
        self, data: bytes | bytearray, delimiter: int, quote: int, backslashes: bool
    ) -> None: ...
