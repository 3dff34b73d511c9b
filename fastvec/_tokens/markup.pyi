from typing import final

from fastvec._tokens.removal import Finder

@final
class Html(Finder):
    def __init__(self, deletes: str) -> None: ...
