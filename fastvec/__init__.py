"""Text to vectors on the CPU: scikit-learn's vectorizers on Cython kernels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0.dev0"

if TYPE_CHECKING:
    from fastvec._engine.config import config_context as config_context
    from fastvec._engine.config import set_config as set_config
    from fastvec.association import ppmi as ppmi
    from fastvec.files import read_documents as read_documents

# Names load on first use, because scikit-learn takes a second to import and `--help` needs none.
_HOMES = {
    "config_context": "fastvec._engine.config",
    "ppmi": "fastvec.association",
    "read_documents": "fastvec.files",
    "set_config": "fastvec._engine.config",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
