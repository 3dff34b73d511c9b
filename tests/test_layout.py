"""Imports point down the list of layers, and other libraries' private names stay in one module."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "fastvec"
pytestmark = pytest.mark.skipif(not PACKAGE.exists(), reason="needs the package's source")

PUBLIC = "the modules of the public classes and functions"
LAYERS = [
    {"_runtime"},
    {"_documents"},
    {"_terms"},
    {"_tokens"},
    {"_matrix"},
    {"_linalg"},
    {"_similarity"},
    {"_estimator"},
    {PUBLIC},
    {"files", "storage", "dask"},
    {"cli"},
    {"__init__", "__main__"},
]
IMPORT = re.compile(
    r"^\s*(?:from\s+([\w.]+)\s+c?import\s+(\([^)]*\)|.*)|c?import\s+([\w.]+))", re.M
)


def imported_names(source):
    """The dotted name of everything that Python or Cython source imports, in functions too."""
    for module, names, whole in IMPORT.findall(source):
        if whole:
            yield whole
        for name in re.findall(r"(\w+)(?:\s+as\s+\w+)?", re.sub("#.*", "", names)):
            yield f"{module}.{name}"


def layer(name):
    named = [number for number, members in enumerate(LAYERS) if name in members]
    return named[0] if named else LAYERS.index({PUBLIC})


def upward_imports(path, source):
    own = layer(Path(path.parts[0]).stem)
    return [
        name
        for name in imported_names(source)
        if name.startswith(".")
        or (name.startswith("fastvec.") and layer(name.split(".")[1]) > own)
        or (name == "fastvec" and own < layer(PUBLIC))
    ]


def sources():
    paths = [path for path in PACKAGE.rglob("*.p*") if path.suffix in (".py", ".pyx", ".pxd")]
    return {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in paths}


def test_no_module_imports_from_a_layer_above_it():
    found = {str(path): upward_imports(path, source) for path, source in sources().items()}
    assert {path: names for path, names in found.items() if names} == {}


def test_every_folder_is_a_layer():
    folders = {path.parts[0] for path in sources() if len(path.parts) > 1}
    assert folders <= set().union(*LAYERS)


@pytest.mark.parametrize(
    "source",
    [
        "from fastvec._matrix.rows import RowWriter",
        "def late():\n    from fastvec import (\n        count,\n    )",
        "from fastvec._tokens.scanner cimport Scanner",
        "import fastvec.cli",
        "import fastvec",
        "from .. import count",
    ],
)
def test_an_upward_import_is_found(source):
    assert upward_imports(Path("_terms/table.pyx"), source)


@pytest.mark.parametrize("library", ["sklearn", "scipy", "re"])
def test_one_module_imports_a_librarys_private_names(library):
    private = re.compile(rf"{library}\b.*\._(?!_)")
    users = [
        p for p, source in sources().items() if any(map(private.match, imported_names(source)))
    ]
    assert len(users) <= 1, users
