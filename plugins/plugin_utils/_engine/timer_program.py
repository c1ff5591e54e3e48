"""The program that the backup timer runs: the collection's own code for hosts, as one file that Python can run."""

from __future__ import annotations

import io
import zipfile
from pathlib import Path

_SOURCES = Path(__file__).parents[2] / "module_utils"
_LAYERS = ("_base", "_model", "_formats", "_storage", "_etcd_api", "_runtime", "_member", "_apiserver", "_backup")
_PACKAGE = "quorate_etcd"
_MAIN = f"from {_PACKAGE}._backup.scheduled import main\n\nmain()\n"


def timer_program() -> bytes:
    """The same sources give the same bytes on any controller, so it is neither dated nor compressed."""
    files = {"__main__.py": _MAIN.encode(), f"{_PACKAGE}/__init__.py": b""}
    for layer in _LAYERS:
        for path in (_SOURCES / layer).rglob("*.py"):
            name = Path(_PACKAGE, path.relative_to(_SOURCES))
            files.setdefault((name.parent / "__init__.py").as_posix(), b"")
            files[name.as_posix()] = path.read_bytes()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for member, text in sorted(files.items()):
            archive.writestr(zipfile.ZipInfo(member), text)
    return content.getvalue()
