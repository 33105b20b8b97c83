"""Builds the extension. Everything else is in pyproject.toml."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class OptimisedBuild(build_ext):
    """Python's own flags vary, and the token path is up to 13% slower with -O2 than with -O3."""

    def build_extension(self, extension):
        if self.compiler.compiler_type == "msvc":
            extension.extra_compile_args = ["/O2"]
        elif "-O" not in os.environ.get("CFLAGS", ""):  # a build for a sanitizer or a debugger chooses for itself
            extension.extra_compile_args = ["-O3", "-g0"]
        super().build_extension(extension)


setup(
    ext_modules=cythonize([Extension("dsse._scanner.core", ["dsse/_scanner/core.pyx"])], build_dir="build"),
    cmdclass={"build_ext": OptimisedBuild},
)
