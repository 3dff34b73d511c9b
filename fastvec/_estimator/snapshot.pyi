from typing import final

@final
class Snapshot:
    def __init__(
        self, model: object, names: tuple[str, ...], own_names: tuple[str, ...]
    ) -> None: ...
    def holds(self, model: object) -> bool: ...
