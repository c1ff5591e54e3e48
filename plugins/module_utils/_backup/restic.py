"""Running restic on one repository. Its secrets go through the environment, and never into an argument or an error."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO, Any

from .._base.command import CommandTimeoutError, run, which
from .._base.errors import QuorateError
from .._base.masking import MASK, without_url_logins
from .._base.poll import attempts

# restic itself tries a silent store for a quarter of an hour.
_ANSWER_SECONDS = 45
_WORK_SECONDS = 6 * 3600
# Another cluster may be pruning the same repository, which shuts everybody else out.
_LOCK_SECONDS = 120
_INCOMPLETE = 3
# Each of these would win over the variable that is given.
_OVERRIDING = ("RESTIC_REPOSITORY_FILE", "RESTIC_PASSWORD_FILE", "RESTIC_PASSWORD_COMMAND")
# What restic says, what it means, and the way forward. The first that fits counts.
_FAILURES = (
    (r"wrong password", "does not open with this password", "Correct etcd_backup_password."),
    (
        r"no space left|quota exceeded|storage full|minimum free|insufficient storage",
        "cannot be used, as a disk is full",
        "Make room, or lower etcd_backup_keep.",
    ),
    (
        r"access key|signature|access ?denied|permission denied|forbidden|unauthorized|credential|host key",
        "denies access to this host",
        "Correct the login in etcd_backup_environment or, for SFTP, root's SSH key and known hosts.",
    ),
    (
        r"dial tcp|connection re|no route|no such host|timeout|timed out|unreachable|x509|unable to start",
        "cannot be reached",
        "Check etcd_backup_repository, the store, and the network path to it.",
    ),
    (
        r"already locked",
        "is locked",
        "Run again later: the lock of a dead host expires after 30 minutes. If nothing else uses the repository, you "
        "can run `restic unlock --remove-all` instead.",
    ),
    (
        r"ciphertext verification|does not match|not found in (?:repository|index)|invalid data",
        "is damaged",
        "Run `restic check` on it, and use another backup.",
    ),
    (r"Is there a repository", "does not exist", "Check etcd_backup_repository."),
)


@dataclass(frozen=True)
class Repository:
    location: str = field(repr=False)
    password: str = field(repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def shown(self) -> str:
        return without_url_logins(self.location)


class ResticError(QuorateError):
    def __init__(self, repository: Repository, said: str, status: int = 1) -> None:
        meaning, advice = next(
            (failure[1:] for failure in _FAILURES if re.search(failure[0], said, re.IGNORECASE)),
            ("cannot be used", "Fix this and run again."),
        )
        self.is_missing, self.is_locked = meaning == "does not exist", meaning == "is locked"
        # restic has made a backup that lacks a file.
        self.is_incomplete = status == _INCOMPLETE
        super().__init__(f"The repository {repository.shown} {meaning} ({_telling(said, repository)}). {advice}")


def install_restic() -> bool:
    """Whether it had to be installed."""
    if which("restic"):
        return False
    from .._member.install.packages import install_tool

    try:
        install_tool("restic")
    except QuorateError as error:
        raise QuorateError(
            "restic is missing, and its package did not install. Add a package source that has it, such as EPEL, or "
            f"put the program into /usr/local/bin, and run again: {error}"
        ) from None
    return True


def snapshots(repository: Repository, tag: str, *, create: bool = False) -> list[dict[str, Any]]:
    """restic's snapshots that have this tag. With `create`, a repository that does not exist is made."""
    try:
        # One small read first, which a store that works answers at once however much it holds.
        _call(repository, ["--no-lock", "cat", "config"], timeout=_ANSWER_SECONDS)
    except ResticError as error:
        if not (create and error.is_missing):
            raise
        _call(repository, ["init"], timeout=_ANSWER_SECONDS)
        return []
    return json.loads(_call(repository, ["--no-lock", "snapshots", "--json", "--tag", tag]) or "[]") or []


def dump(repository: Repository, restic_id: str, name: str, file: IO[bytes]) -> None:
    """It takes no lock, so that one which a dead host has left does not hold up a restore."""
    _call(repository, ["--no-lock", "dump", restic_id, f"/{name}"], output=file)


def change(repository: Repository, arguments: Sequence[str], cwd: str | None = None) -> str:
    """A command that locks the repository. It waits for a while for another's lock."""
    for left in attempts(_LOCK_SECONDS, 1):
        try:
            return _call(repository, arguments, cwd=cwd)
        except ResticError as error:
            if not error.is_locked or not left:
                raise
        with suppress(ResticError):
            # This removes only the locks that restic can tell are dead.
            _call(repository, ["unlock"])
    return _call(repository, arguments, cwd=cwd)


def _call(
    repository: Repository,
    arguments: Sequence[str],
    *,
    timeout: float = _WORK_SECONDS,
    cwd: str | None = None,
    output: IO[bytes] | None = None,
) -> str:
    environment = {
        **dict.fromkeys(_OVERRIDING, ""),
        **repository.environment,
        "RESTIC_REPOSITORY": repository.location,
        "RESTIC_PASSWORD": repository.password,
    }
    command = ["restic", "--no-cache", "--quiet", *arguments]
    try:
        done = run(command, check=False, env=environment, timeout=timeout, cwd=cwd, output=output)
    except CommandTimeoutError:
        raise ResticError(repository, f"it timed out after {timeout:g} s") from None
    if done.returncode:
        raise ResticError(repository, done.stderr, done.returncode)
    return done.stdout or ""


def _telling(said: str, repository: Repository) -> str:
    """The line that says most, without anything that may be a secret."""
    lines = [line.strip() for line in said.splitlines() if line.strip()] or ["restic printed no message"]
    # For SFTP the cause is in what ssh has said.
    telling = (line for mark in ("subprocess ssh:", "Fatal:") for line in reversed(lines) if mark in line)
    line = next(telling, lines[0]).replace("Fatal: ", "")
    for value in repository.environment.values():
        line = line.replace(value, MASK) if len(value) > 5 and not value.startswith("/") else line
    return without_url_logins(line.replace(repository.location, repository.shown))[:400]
