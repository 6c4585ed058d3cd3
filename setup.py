"""Compiles every .pyx file. With MULTIMERT_CHECKED=1, as in `make checked`, the kernels check array bounds."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("MULTIMERT_CHECKED") == "1"
# Fused multiply-add would make one seed give other weights on other processors.
FLAGS = ["-O1" if CHECKED else "-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing"]
FLAGS += ["-Wno-unused-function"]  # Cython writes conversions for each struct, whether or not any is used
# Holds Cython's memoryview support once, which halves the build.
RUNTIME = "extractor._cython_runtime"

sources = sorted(source for package in ("extractor", "mert") for source in Path(package).rglob("*.pyx"))
modules = {".".join(source.with_suffix("").parts): str(source) for source in sources}
modules[RUNTIME] = "extractor/_cython_runtime.c"

if __name__ == "__main__":  # and not in one of Cython's processes
    setup(
        ext_modules=cythonize(
            [Extension(name, [source], extra_compile_args=FLAGS) for name, source in modules.items()],
            nthreads=os.cpu_count() or 1,
            quiet=True,
            build_dir="build/checked" if CHECKED else "build/generated",
            shared_utility_qualified_name=RUNTIME,
            compiler_directives={
                "language_level": 3,
                "boundscheck": CHECKED,
                "initializedcheck": CHECKED,
                "wraparound": False,
                "cdivision": True,
                "auto_pickle": False,
                "show_performance_hints": not CHECKED,  # each bounds check would get one
            },
        ),
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
