from typing import final

@final
class QuoteScan:
    records: bytearray
    rows: int
    end: int
    opened: int
    wrong_width: int
    is_broken: bool
    has_escape: bool
    spans_lines: bool
    def __init__(
        self, data: bytearray, width: int, delimiter: int, quote: int, backslashes: bool
    ) -> None: ...
