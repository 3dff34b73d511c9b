"""`help()` on every public name: each parameter is described, and the examples run."""

import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest
from support import skip_without_packages

import fastvec
import fastvec.dask
import fastvec.plot


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("fastvec")


def public_things():
    for module in (fastvec, fastvec.dask, fastvec.plot):
        for name in module.__all__:
            if is_ours(thing := getattr(module, name)):
                yield f"{module.__name__}.{name}", thing
            if is_ours(thing) and inspect.isclass(thing):
                for member, method in inspect.getmembers(thing, inspect.isroutine):
                    if not member.startswith("_") and is_ours(method):
                        yield f"{name}.{member}", method


# A method that several classes inherit is checked once.
THINGS = {getattr(thing, "__func__", thing): name for name, thing in public_things()}
each_thing = pytest.mark.parametrize("thing", list(THINGS), ids=THINGS.get)


@each_thing
def test_every_parameter_is_described(thing):
    section = inspect.getdoc(thing).partition("Parameters\n----------\n")[2]
    entries = re.findall(r"^([*\w, ]+?)(?: :.*)?\n    \S", section, re.M)
    described = set(re.findall(r"\w+", " ".join(entries)))
    assert inspect.signature(thing).parameters.keys() - {"self", "cls"} <= described


@each_thing
def test_the_example_runs(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    text = inspect.getdoc(thing)
    assert "Examples\n--------" in text
    assert "+SKIP" not in text
    session = doctest.DocTestParser().get_doctest(text, {}, THINGS[thing], None, 0)
    skip_without_packages("".join(example.source for example in session.examples))
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    with fastvec.config_context():
        result = runner.run(session)
    plt.close("all")
    assert result.attempted
    assert not result.failed
