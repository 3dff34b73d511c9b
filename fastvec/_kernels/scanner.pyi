from typing import Any

from fastvec._kernels.alphabet import Alphabet
from fastvec._kernels.reader import PageSink
from fastvec._kernels.spans import SpanSink

class Scanner(PageSink):
    def __init__(self, alphabet: Alphabet, shape: Any, sink: SpanSink) -> None: ...
