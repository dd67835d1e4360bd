"""Compiles the Cython kernels, and copies the presets. All else is declared in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

PACKAGE = Path("spacy_hucrf")
KERNELS = PACKAGE / "kernels"
# A kernel checks its arguments once, on entry, and then indexes and divides as C does.
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "auto_pickle": False,
}
# Cython's own code for memoryviews, which would otherwise be most of each module.
SHARED = Extension("spacy_hucrf._cyutility", ["spacy_hucrf/_cyutility.c"])
# No -march or /arch: the vector instructions are chosen at run time, in kernels/vector/sets.h.
GCC_FLAGS = ["-O3", "-g0", "-fno-math-errno"]
FLAGS = {
    "msvc": ["/O2", "/utf-8"],
    # This GCC spills vectors to a stack that Windows does not align for them.
    "mingw32": [*GCC_FLAGS, "-Wa,-muse-unaligned-vector-move"],
}


class BuildKernels(build_ext):
    def build_extension(self, extension):
        extension.extra_compile_args = FLAGS.get(self.compiler.compiler_type, GCC_FLAGS)
        super().build_extension(extension)

    def build_extensions(self):
        if self.compiler.compiler_type == "msvc" and not self.compiler.initialized:
            self.compiler.initialize()  # once, before the threads share it
        super().build_extensions()


class BuildWithPresets(build_py):
    def run(self):
        super().run()
        if not self.editable_mode:  # a checkout reads configs/ itself
            self.copy_tree(
                "configs", str(Path(self.build_lib, PACKAGE, "workflow/template/configs"))
            )


def extension_of(source):
    headers = "vector/*.h" if source.stem == "_vector" else "vector/ops.h"
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[str(KERNELS)],
        depends=[header.as_posix() for header in KERNELS.glob(headers)],
    )


setup(
    ext_modules=cythonize(
        [SHARED, *map(extension_of, sorted(PACKAGE.rglob("*.pyx")))],
        build_dir="build",
        shared_utility_qualified_name=SHARED.name,
        compiler_directives=DIRECTIVES,
    ),
    cmdclass={"build_ext": BuildKernels, "build_py": BuildWithPresets},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
