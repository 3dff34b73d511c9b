"""Compiles each kernel; everything else about the package is in pyproject.toml."""

import os
import sys

from Cython.Build import cythonize
from setuptools import Extension, setup

RUNTIME = "fastvec/_runtime"
SANITIZE = os.environ.get("FASTVEC_SANITIZE") == "1"  # See .ci/sanitized.
BUILD = "build/sanitized" if SANITIZE else "build"

# Fused multiply-adds would make floats depend on which loops the compiler vectorized.
compile_flags = [] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off"]
link_flags = []
if SANITIZE:
    link_flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    # Python's own flags make signed overflow wrap, which MSVC does not promise.
    compile_flags += ["-O0", "-g1", "-fno-wrapv", *link_flags]
    compile_flags += ["-fno-sanitize=pointer-overflow"]  # Cython's own code adds 0 to NULL.

flags = {"extra_compile_args": compile_flags, "extra_link_args": link_flags}
kernels = Extension(
    "*",
    ["fastvec/**/*.pyx"],
    include_dirs=[RUNTIME],
    depends=[f"{RUNTIME}/simd.h"],
    define_macros=[("FASTVEC_SANITIZE", str(int(SANITIZE)))],
    **flags,
)
# Cython's code for memoryviews is longer than any kernel, so it is compiled once for all.
shared = Extension("fastvec._runtime._cython", [], **flags)
directives = {
    "language_level": 3,
    "boundscheck": SANITIZE,
    "show_performance_hints": not SANITIZE,
    "wraparound": False,
    "initializedcheck": SANITIZE,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
}

extensions = cythonize(
    [shared, kernels],
    build_dir=f"{BUILD}/cython",
    compiler_directives=directives,
    shared_utility_qualified_name=shared.name,
)

if __name__ == "__main__":  # .ci/cross.py takes the extensions and compiles them itself.
    setup(
        ext_modules=extensions,
        options={"build": {"build_base": BUILD}, "build_ext": {"parallel": os.cpu_count()}},
    )
