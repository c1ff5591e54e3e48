"""Making this checkout visible as the collection quorate.etcd."""

from __future__ import annotations

import hashlib
from pathlib import Path

from . import cache

ROOT = Path(__file__).resolve().parents[2]


def collections_path() -> Path:
    """A folder for ANSIBLE_COLLECTIONS_PATH. It lies outside the checkout, so that no walk meets a loop."""

    def link(folder: Path) -> None:
        namespace = folder / "ansible_collections" / "quorate"
        namespace.mkdir(parents=True)
        (namespace / "etcd").symlink_to(ROOT)

    return cache.folder("checkouts/" + hashlib.sha256(bytes(ROOT)).hexdigest()[:12], link)
