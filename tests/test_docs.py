"""Runs the manual: each page's Python blocks in order, in one namespace, in an empty folder.

A block that starts with ``>>>`` is a session, and what it prints is checked too.
"""

import doctest
import re
import sys
import textwrap
import types
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from support import skip_without_packages

from fastvec import config_context

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if "```python" in page.read_text(encoding="utf-8")
]


def run_page(page, namespace):
    text = page.read_text(encoding="utf-8")
    blocks = list(BLOCK.finditer(text))
    assert len(blocks) == text.count("```python"), "A block is not closed."
    for block in blocks:
        source, line = textwrap.dedent(block[2]), text.count("\n", 0, block.start(2))
        skip_without_packages(source)
        if source.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), line)
            session.globs = namespace
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(session, clear_globs=False).failed
        else:
            exec(compile("\n" * line + source, page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_example_runs(page, tmp_path, monkeypatch):
    # A real module, so that pickle finds what a page defines.
    monkeypatch.setitem(sys.modules, "page", module := types.ModuleType("page"))
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    with config_context():  # A page's set_config ends with the page.
        run_page(page, vars(module))
    plt.close("all")


@pytest.mark.parametrize("example", ["assert 1 == 2", ">>> 1\n2"])
def test_a_wrong_example_fails(example, tmp_path):
    (page := tmp_path / "page.md").write_text(f"```python\n{example}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page, {})
