"""Checking and granting a service user's access to its files."""

from __future__ import annotations

import json
import os
import pwd
import stat
import sys
from collections.abc import Mapping

from ..._base.command import run
from ..._base.errors import QuorateError
from ..._model.setup import Setup

# It becomes the user only after its imports, because that user may be unable to read this Python's files.
_ACCESS_CHECK = """
import json, os, sys
uid, gid, groups, needs = json.load(sys.stdin)
os.setgroups(groups)
os.setgid(gid)
os.setuid(uid)
print(json.dumps([path for path, use in needs.items() if not os.access(path, use)]))
"""


def set_owner(path: str, user: str) -> None:
    account = _account(user)
    os.chown(path, account.pw_uid, account.pw_gid)


def let_read(path: str, user: str) -> bool:
    """Hand the file over unless the user can read it already, and say whether that changed it."""
    account = _account(user)
    found = os.stat(path)
    by_group = found.st_mode & stat.S_IRGRP and found.st_gid in os.getgrouplist(account.pw_name, account.pw_gid)
    if account.pw_uid in (0, found.st_uid) or by_group or found.st_mode & stat.S_IROTH:
        return False
    set_owner(path, user)
    return True


def has_account(user: str) -> bool:
    try:
        _account(user)
    except QuorateError:
        return False
    return True


def unusable_files(setup: Setup, needs: Mapping[str, int]) -> list[str]:
    """The files that the service could not use, each in the way that it `needs`, such as `os.R_OK`.

    A child process asks the kernel as the service's user, so that ACLs and the folders above count too.
    """
    account = _account(setup.user)
    # Root can use every file, and only root can become another user to ask.
    if account.pw_uid == 0 or os.geteuid() != 0:
        return []
    groups = {*os.getgrouplist(account.pw_name, account.pw_gid), *_groups_of(setup.pid)}
    existing = {path: use for path, use in needs.items() if os.path.exists(path)}
    question = json.dumps([account.pw_uid, account.pw_gid, sorted(groups), existing])
    answer = run([sys.executable, "-I", "-S", "-c", _ACCESS_CHECK], stdin=question, check=False).stdout
    # If the child cannot become the user, nothing is concluded.
    return json.loads(answer or "[]")


def _groups_of(pid: int) -> list[int]:
    """A unit can give its process more groups than its user has."""
    try:
        with open(f"/proc/{pid}/status", encoding="ascii", errors="replace") as status:
            lines = [line for line in status if line.startswith(("Gid:", "Groups:"))]
    except OSError:
        return []
    return [int(number) for line in lines for number in line.split()[1:]]


def _account(user: str) -> pwd.struct_passwd:
    try:
        return pwd.getpwuid(int(user or 0)) if user.isdigit() or not user else pwd.getpwnam(user)
    except KeyError:
        raise QuorateError(f"The service runs as {user}, and there is no such user. Create it.") from None
