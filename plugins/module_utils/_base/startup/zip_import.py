"""Importing from Ansible's payload with one compilation of each file.

Python's own importer for zip files compiles a file to learn its name, and then again to run it. Before Python 3.10 it
also lets a second thread use a module that the first is still importing.
"""

from __future__ import annotations

import os
import sys
import zipimport
from importlib.machinery import SourceFileLoader


class SourceImporter(zipimport.zipimporter):
    create_module = SourceFileLoader.create_module  # type: ignore[assignment]
    exec_module = SourceFileLoader.exec_module

    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(stem, "__init__.py") if self.is_package(fullname) else f"{stem}.py"


def compile_once() -> None:
    """Use this importer for all later imports."""
    if SourceImporter not in sys.path_hooks:
        sys.path_hooks.insert(0, SourceImporter)
        sys.path_importer_cache.clear()
