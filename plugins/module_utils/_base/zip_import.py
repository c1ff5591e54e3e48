"""Importing from Ansible's payload with one compilation of each file.

Python's own importer for zip files compiles a file to learn its name, and then again to run it.
"""

from __future__ import annotations

import os
import sys
import zipimport


class SourceImporter(zipimport.zipimporter):
    def get_filename(self, fullname: str) -> str:
        stem = os.path.join(self.archive, self.prefix, fullname.rpartition(".")[2])
        return os.path.join(stem, "__init__.py") if self.is_package(fullname) else f"{stem}.py"


def compile_once() -> None:
    """It holds for the imports that follow."""
    sys.path_hooks.insert(0, SourceImporter)
    sys.path_importer_cache.clear()
