"""Turns a fuzzer's bytes into decisions and documents."""

from support import AWKWARD

SEPARATOR = b"\xfe"  # Never part of UTF-8.
PAGE = 8192  # The kernels fold this many bytes at a time.


class Choices:
    """Each decision takes one byte from the front. When none is left, it is the first option."""

    def __init__(self, data):
        self.data, self.position = data, 0

    def byte(self):
        self.position += 1
        return self.data[self.position - 1] if self.position <= len(self.data) else 0

    def among(self, *options):
        return options[self.byte() % len(options)]

    def pieces(self):
        """All the bytes that are left, as one or more documents."""
        return self.data[self.position :].split(SEPARATOR)

    def texts(self, characters=AWKWARD):
        """The same as strings, the first sometimes pushed to where a page ends."""
        decode = self.among(
            lambda piece: "".join(characters[byte % len(characters)] for byte in piece),
            lambda piece: piece.decode("utf-8", "surrogateescape"),
            lambda piece: piece.decode("utf-16-le", "ignore"),
        )
        padding = self.among(*[""] * 14, " ", "a") * (PAGE - self.byte())
        first, *others = map(decode, self.pieces())
        return [padding + first, *others]
