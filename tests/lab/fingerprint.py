"""What a run that changes nothing must leave as it found it."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from . import programs

_CONTENTS = ("etc", "usr/local", "opt")
_NAMES_ONLY = ("var/lib/etcd*", "data")
_NOISE = {programs.MOUNT_POINT, "/etc/hosts", "/etc/.pwd.lock", "/etc/.updated", "/etc/ld.so.cache"}


def take(root: Path) -> dict[str, str]:
    """One entry for each path and package, so that a failed comparison names what differs."""
    entries: dict[str, str] = {}
    for patterns, with_contents in ((_CONTENTS, True), (_NAMES_ONLY, False)):
        for top in (top for pattern in patterns for top in root.glob(pattern)):
            entries.update(_walk(root, top, with_contents))
    for record in (root / "var/lib/dpkg/status").read_text().strip().split("\n\n"):
        fields = dict(re.findall(r"^(Package|Status|Version): (.*)", record, re.MULTILINE))
        entries[f"package {fields['Package']}"] = f"{fields.get('Version')} {fields['Status']}"
    return entries


def _walk(root: Path, path: Path, with_contents: bool) -> Iterator[tuple[str, str]]:
    name = f"/{path.relative_to(root)}"
    if name in _NOISE or path.name == "__pycache__":
        return
    status = path.lstat()
    description = f"{stat.filemode(status.st_mode)} {status.st_uid}:{status.st_gid}"
    if stat.S_ISLNK(status.st_mode):
        description += f" {os.readlink(path)}"
    elif stat.S_ISREG(status.st_mode) and with_contents:
        description += f" {hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    yield name, description
    # A running etcd keeps changing the files below its member folder.
    if stat.S_ISDIR(status.st_mode) and (with_contents or path.name != "member"):
        for child in path.iterdir():
            yield from _walk(root, child, with_contents)
