"""The collection's code for hosts, as the archives in which it travels: for the steps, and for the backup timer."""

from __future__ import annotations

import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from ....module_utils._base.startup.code_cache import PACKAGE

_FOLDER = Path(__file__).parents[3] / "module_utils"
# Ansible loads an action plugin before it forks its workers. So this is read once, and is the same for a whole run.
_SOURCES = {path.relative_to(_FOLDER).as_posix(): path.read_bytes() for path in sorted(_FOLDER.rglob("*.py"))}
CODE_DIGEST = hashlib.sha256(
    b"".join(b"%b %d %b" % (name.encode(), len(text), text) for name, text in _SOURCES.items())
).hexdigest()
_TIMER_MAIN = f"from {PACKAGE}._backup.scheduled import main\n\nmain()\n"


def step_code() -> bytes:
    files = {f"{PACKAGE}/module_utils/{name}": text for name, text in _SOURCES.items()}
    return _archive(files, zipfile.ZIP_DEFLATED)


def timer_program() -> bytes:
    """One file that Python can run. The same sources give the same bytes on any controller, so it is not compressed."""
    files = {f"{PACKAGE}/{name}": text for name, text in _SOURCES.items() if not name.startswith("_operations/")}
    return _archive({"__main__.py": _TIMER_MAIN.encode(), **files}, zipfile.ZIP_STORED)


def _archive(files: Mapping[str, bytes], compression: int) -> bytes:
    """Each folder is made a package, and no entry has a date."""
    folders = {folder for name in files for folder in Path(name).parents if folder.name}
    packages = {f"{folder.as_posix()}/__init__.py": b"" for folder in folders}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in sorted({**packages, **files}.items()):
            archive.writestr(zipfile.ZipInfo(name), text, compression)
    return content.getvalue()
