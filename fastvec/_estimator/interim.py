"""Stands in for `patterns.as_default` until that exists."""

from fastvec._tokens import patterns

_KNOWN = {str(known): known for known in (patterns.WORDS, patterns.WORDS_OF_ANY_LENGTH)}
as_default = getattr(patterns, "as_default", lambda text: _KNOWN.get(text, text))


def lend_hooks(kind):  # type: ignore[no-untyped-def]
    kind._nested, kind._settle, kind._version_1_parameters = (), lambda self: None, {}
    kind._pack, kind._unpack = lambda *_: {}, lambda *_: None
    return kind
