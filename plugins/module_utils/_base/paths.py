"""The same file under another folder, as a container and its host see it."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable


def rebased(path: str, old: str, new: str) -> str:
    """The path with the folder `new` in place of `old`, or an empty string if it is not in `old`."""
    if not f"{path}/".startswith(old.rstrip("/") + "/"):
        return ""
    return posixpath.normpath(posixpath.join(new, path[len(old) :].lstrip("/")))


def through_mounts(path: str, mounts: Iterable[tuple[str, str]]) -> str:
    """The path by the innermost of these pairs of an old and a new folder, or an empty string if it is in none."""
    innermost_first = sorted(mounts, key=lambda mount: -len(mount[0]))
    return next(filter(None, (rebased(path, old, new) for old, new in innermost_first)), "")
