"""SELinux and fapolicyd, which can keep systemd from running a program that no package has brought."""

from __future__ import annotations

import re

from ..._base.command import run, which
from ..._runtime.systemd import is_active

# systemd says the first, and a shell in the unit's command the second.
_NOT_EXECUTED = re.compile(r"Failed at step EXEC|etcd: Operation not permitted")
_RULES = "/etc/fapolicyd/rules.d/29-etcd.rules"


def restore_label(path: str) -> None:
    """A new file takes its folder's SELinux label. Below /usr/local/lib that is lib_t, which no unit may run."""
    restorecon = which("restorecon")
    if restorecon:
        run([restorecon, path], check=False)


def note_on_fapolicyd(binary: str, journal: str) -> str:
    """What to add to the journal's words about a failed start. Empty unless fapolicyd may be the cause."""
    if not _NOT_EXECUTED.search(journal) or not is_active("fapolicyd"):
        return ""
    return (
        f" fapolicyd runs on this host, and trusts only what a package has brought. To let {binary} run, put the line "
        f"`allow perm=any all : path={binary}` into {_RULES}, and restart fapolicyd."
    )
