"""Compiles each kernel; everything else about the package is in pyproject.toml."""

import os
import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

KERNELS = "fastvec/_kernels"

# Fused multiply-adds would make floats depend on which loops the compiler vectorized.
compile_flags = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]

kernels = Extension(
    "*",
    [f"{KERNELS}/*.pyx"],
    include_dirs=[KERNELS],
    depends=[f"{KERNELS}/simd.h"],
    extra_compile_args=compile_flags,
)
directives = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}

setup(
    ext_modules=cythonize(kernels, build_dir="build/cython", compiler_directives=directives),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
