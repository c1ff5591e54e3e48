"""Running a program on the managed host, never through a shell."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from typing import IO

from .architecture import architecture_environment
from .errors import QuorateError

_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class CommandTimeoutError(QuorateError):
    pass


def which(name: str, *folders: str) -> str:
    """The program's path, looked for in `folders` first, or an empty string. sudo often shortens PATH."""
    return shutil.which(name, path=os.pathsep.join(filter(None, (*folders, os.getenv("PATH"), _SYSTEM_PATH)))) or ""


def run(
    argv: Sequence[str],
    *,
    check: bool = True,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    timeout: float | None = 120,
    cwd: str | None = None,
    output: IO[bytes] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Run `argv`. etcd's options are not inherited: its tools refuse one that repeats a flag."""
    program = which(argv[0])
    if not program:
        raise QuorateError(f"The program {argv[0]} is missing. Install it and run again.")
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(("ETCD_", "ETCDCTL_"))}
    try:
        done = subprocess.run(
            [program, *argv[1:]],
            input=stdin,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            encoding="utf-8",
            errors="replace",
            env={**inherited, **architecture_environment(), "LC_ALL": "C.UTF-8", **(env or {})},
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        raise CommandTimeoutError(f"`{' '.join(argv)}` did not end within {timeout} s.") from None
    except OSError as error:
        raise QuorateError(f"{program} cannot be run: {error.strerror}.") from None
    if check and done.returncode:
        raise QuorateError(f"`{' '.join(argv)}` failed: {(done.stderr or done.stdout or '').strip()[-2000:]}")
    return done
