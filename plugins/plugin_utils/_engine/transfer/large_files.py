"""Copying a large file to or from a host without SSH's compression.

Ansible's default options have `-C`, which passes about 30 MB a second. Over a fast link that takes eight times as long.
"""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError

# A smaller file is not worth another login.
_LARGE = 32_000_000
# If a command that does nothing takes longer, the host is far away, and there compression helps or does no harm.
_NEAR_SECONDS = 0.08
_TRIES = 2


def copy_file(connection: Any, size: int, copy: Callable[[], object]) -> None:
    """`copy` uses the connection. The shared SSH session is compressed for good, so a large file gets its own."""
    if size >= _LARGE and connection.transport == "ssh":
        usual = connection.get_option("ssh_args")
        words = shlex.split(usual or "")
        if "-C" in words and _is_near(connection):
            own_session = ["-o", "ControlPath=none"]
            if not connection.get_option("password"):
                own_session += ["-o", "BatchMode=yes"]
            connection.set_option("ssh_args", shlex.join([*own_session, *(word for word in words if word != "-C")]))
            # A second login may be refused, as when it needs a code. Then the shared session serves.
            try:
                with suppress(AnsibleError):
                    copy()
                    return
            finally:
                connection.set_option("ssh_args", usual)
    copy()


def _is_near(connection: Any) -> bool:
    for dummy in range(_TRIES):
        started = time.monotonic()
        connection.exec_command("true", sudoable=False)
        if time.monotonic() - started < _NEAR_SECONDS:
            return True
    return False
