"""Builds the package for another platform with zig: ``cross.py TARGET OUTPUT [zig's flags]``."""

import runpy
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

from setuptools import Extension

target, output, *flags = sys.argv[1:]


def compile_kernel(kernel: Extension) -> None:
    suffix = ".pyd" if "windows" in target else ".so"
    command = [sys.executable, "-m", "ziglang", "cc", "-target", target, "-shared", "-DNDEBUG"]
    command += ["-Wall", "-Werror", *kernel.extra_compile_args, *kernel.sources, *flags]
    command += [f"-I{folder}" for folder in kernel.include_dirs]
    command += [f"-D{name}={value}" for name, value in kernel.define_macros]
    subprocess.run(
        [*command, "-o", Path(output, *kernel.name.split(".")).with_suffix(suffix)], check=True
    )


shutil.rmtree(Path(output, "fastvec"), ignore_errors=True)
shutil.copytree("fastvec", Path(output, "fastvec"), ignore=shutil.ignore_patterns("*.so"))
with ThreadPoolExecutor(cpu_count()) as pool:
    list(pool.map(compile_kernel, runpy.run_path("setup.py")["extensions"]))
