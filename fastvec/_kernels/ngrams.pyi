from fastvec._kernels.alphabet import Alphabet
from fastvec._kernels.reader import PageSink
from fastvec._kernels.spans import SpanSink

class WordNgrams(SpanSink):
    def __init__(self, shortest: int, longest: int, sink: SpanSink) -> None: ...

class PaddedCharacterNgrams(SpanSink):
    def __init__(self, shortest: int, longest: int, sink: SpanSink) -> None: ...

class CharacterNgrams(PageSink):
    def __init__(self, alphabet: Alphabet, shortest: int, longest: int, sink: SpanSink) -> None: ...
