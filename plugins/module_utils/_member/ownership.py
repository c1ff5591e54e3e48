"""Letting a service's user at its files."""

from __future__ import annotations

import os
import pwd
import stat
from collections.abc import Iterable

from .._base.errors import QuorateError


def hand_to(path: str, user: str) -> None:
    account = _account(user)
    os.chown(path, account.pw_uid, account.pw_gid)


def let_read(path: str, user: str) -> bool:
    """Hand the file over unless the user can read it already, and say whether that changed it."""
    account, found = _account(user), os.stat(path)
    by_group = found.st_mode & stat.S_IRGRP and found.st_gid in os.getgrouplist(account.pw_name, account.pw_gid)
    if account.pw_uid in (0, found.st_uid) or by_group or found.st_mode & stat.S_IROTH:
        return False
    hand_to(path, user)
    return True


def closed_to(user: str, paths: Iterable[str]) -> str:
    """The first of these files and folders that the user cannot both read and write, or an empty string."""
    account = _account(user)
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    for path in filter(os.path.exists, paths if account.pw_uid else ()):
        found = os.stat(path)
        bits = found.st_mode >> (6 if found.st_uid == account.pw_uid else 3 if found.st_gid in groups else 0)
        if bits & 0o6 != 0o6:
            return path
    return ""


def _account(user: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(int(user or 0)) if user.isdigit() or not user else pwd.getpwnam(user)
    except KeyError:
        raise QuorateError(f"The service runs as {user}, and there is no such user. Create it.") from None
