"""Builds the extension. Everything else is in pyproject.toml."""

from Cython.Build import cythonize
from setuptools import Extension, setup

setup(ext_modules=cythonize([Extension("dsse._scanner", ["dsse/_scanner.pyx"])], build_dir="build"))
