"""The options of `read_documents`, and their checks."""

import codecs
from dataclasses import dataclass

FORMATS = ("lines", "paragraphs", "whole", "csv", "jsonl", "parquet")
TABLE_FORMATS = FORMATS[3:]
QUOTINGS = ("standard", "backslash", "none")


@dataclass
class Options:
    """How to read files. None means that the option was not given."""

    columns: tuple[str, ...]
    encoding: str | None
    format: str | None
    delimiter: str | None
    header_line: int | None
    quoting: str | None
    quote: str | None
    errors: str | None

    def __post_init__(self) -> None:
        if self.encoding is not None:
            "".encode(self.encoding)  # Raises for an unknown name, or a codec that is not of text.
            self.encoding = codecs.lookup(self.encoding).name.removesuffix("-sig")
        if self.errors == "strict":
            self.errors = None
        if self.errors is not None:
            codecs.lookup_error(self.errors)
            if self.errors.startswith(("surrogate", "xmlcharref", "namereplace")):
                self._refuse("errors", "strict, replace, ignore or backslashreplace")
        if self.format not in (None, *FORMATS):
            self._refuse("format", f"one of {', '.join(FORMATS)}")
        if self.quoting not in (None, *QUOTINGS):
            self._refuse("quoting", f"one of {', '.join(QUOTINGS)}")
        if self.quote is not None and not (len(self.quote) == 1 and "!" <= self.quote <= "~"):
            self._refuse("quote", "one visible ASCII character")
        if self.quote == "\\":
            self._refuse("quote", "no backslash")
        delimiter, reserved = self.delimiter, "\r\n\0" + (self.quote or '"')
        if delimiter is not None and (len(delimiter) != 1 or delimiter in reserved):
            self._refuse("delimiter", "one character, and no quote or line end")
        line = self.header_line
        if line is not None and (type(line) is not int or line < 0):
            self._refuse("header_line", "a line number, or 0 for none")
        if self.columns and self.format not in (None, *TABLE_FORMATS):
            raise ValueError(
                f"The format {self.format!r} has no columns, but the column {self.columns[0]!r} "
                "is named."
            )

    @property
    def wants_table(self) -> bool:
        """Whether an option was given that only a table can use."""
        dialect = (self.delimiter, self.header_line, self.quoting, self.quote)
        return bool(self.columns) or any(value is not None for value in dialect)

    def _refuse(self, name: str, expected: str) -> None:
        raise ValueError(f"{name} must be {expected}; got {getattr(self, name)!r}.")
