"""Sparing the hosts the compilation of Ansible's modules, which they would otherwise repeat at every call."""

from __future__ import annotations

from pathlib import Path

from .templating import render

MOUNT_POINT = "/var/cache/lab-bytecode"


def share(layer: Path, folder: Path) -> None:
    """Have the Python of hosts with this settings layer keep bytecode in `folder`, which they see at MOUNT_POINT."""
    folder.chmod(0o777)
    path = layer / "etc/python3.11/sitecustomize.py"
    path.parent.mkdir(mode=0o755)
    path.write_text(render("sitecustomize.py", folder=MOUNT_POINT))
    path.chmod(0o644)
