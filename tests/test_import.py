"""What `import fastvec` does, each time in a new process."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import fastvec


def run(code, folder):
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, '.'); {code}"]
    return subprocess.run(command, cwd=folder, input="", capture_output=True, text=True)


def test_source_without_kernels_says_what_to_do(tmp_path):
    compiled = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    source, copy = Path(fastvec.__file__).parent, tmp_path / "fastvec"
    shutil.copytree(source, copy, ignore=compiled, copy_function=shutil.copy)  # Wine lacks copy2.
    assert "start Python outside the clone" in run("import fastvec", tmp_path).stderr


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free threading")
def test_no_kernel_turns_the_gil_back_on():
    package = Path(fastvec.__file__).parent
    kernels = package.rglob("*" + sysconfig.get_config_var("EXT_SUFFIX"))
    names = [".".join(path.relative_to(package.parent).parts).rsplit(".", 2)[0] for path in kernels]
    result = run(f"import {', '.join(names)}; print(sys._is_gil_enabled())", package.parent)
    assert result.stdout.strip() == "False", result.stderr
