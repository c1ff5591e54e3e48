"""Running restic on one repository. Its secrets go through the environment, and never into an argument or an error."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from subprocess import CompletedProcess
from typing import IO, Any

from .._base.command import CommandStoppedError, run_watched, which
from .._base.errors import QuorateError
from .._base.masking import MASK, without_url_logins
from .._base.poll import attempts
from . import restic_causes as causes

# restic itself tries a silent store for a quarter of an hour.
_ANSWER_SECONDS = 45
_WORK_SECONDS = 6 * 3600
# Another cluster may be pruning the same repository, which shuts everybody else out.
_LOCK_SECONDS = 120
# From 0.17 restic tries most requests again for a quarter of an hour. The first request gets only so many tries.
_FIRST_REQUEST_TRIES = 3
_INCOMPLETE = 3
# restic's messages give this much of a snapshot's ID.
_SHORT_ID = 8
# An error names at most so many unreadable snapshots, as it travels with every task of a run.
_NAMED = 10
# Each of these would win over the variable that is given.
_OVERRIDING = ("RESTIC_REPOSITORY_FILE", "RESTIC_PASSWORD_FILE", "RESTIC_PASSWORD_COMMAND")


@dataclass(frozen=True)
class Repository:
    location: str = field(repr=False)
    password: str = field(repr=False)
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def shown(self) -> str:
        return without_url_logins(self.location)


class ResticError(QuorateError):
    def __init__(self, repository: Repository, stderr: str, status: int = 1, cause: causes.Cause | None = None) -> None:
        self.cause = cause or causes.cause_of(stderr, repository.location)
        self.is_missing = self.cause == causes.MISSING
        self.is_locked = self.cause == causes.LOCKED
        # restic has made a backup that lacks a file.
        self.is_incomplete = status == _INCOMPLETE
        super().__init__(
            f"The repository {repository.shown} {self.cause.meaning} ({_most_useful_line(stderr, repository)}). "
            f"{self.cause.fix}"
        )


class UnreadableSnapshotsError(ResticError):
    """The repository opens, but some of restic's snapshots in it do not. Nothing says which backups they were."""

    def __init__(self, repository: Repository, stderr: str, ids: Sequence[str]) -> None:
        files = ", ".join(f"snapshots/{restic_id}" for restic_id in ids[:_NAMED])
        if len(ids) > _NAMED:
            files += f" and {len(ids) - _NAMED} more"
        # Neither `restic forget` nor `restic repair snapshots --forget` removes a snapshot that it cannot read.
        fix = (
            f"restic cannot read these snapshots, and one of them may be the newest backup: {files}. Put a good copy "
            "of each file back. If you have none, move the file out of the repository with the store's own tools, "
            "which gives up that backup. Until then, you can restore another backup by its name."
        )
        super().__init__(repository, stderr, cause=causes.Cause(causes.DAMAGED.meaning, fix))


def install_restic() -> bool:
    """Install restic if it is missing, and return whether it was."""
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


def snapshots(
    repository: Repository, tag: str, *, create: bool = False, skip_unreadable: bool = False
) -> list[dict[str, Any]]:
    """restic's snapshots that have this tag. With `create`, a repository that does not exist is made.

    A snapshot that cannot be read raises UnreadableSnapshotsError, unless `skip_unreadable` leaves it out.
    """
    try:
        _open(repository)
    except ResticError as error:
        if not (create and error.is_missing):
            raise
        _call(repository, ["init"], is_first=True)
        return []
    readable = _read_snapshots(repository, skip_unreadable=skip_unreadable)
    return [snapshot for snapshot in readable if tag in (snapshot.get("tags") or ())]


def _open(repository: Repository) -> None:
    """One small read, which a store that works answers at once however much it holds."""
    for number in range(1, _FIRST_REQUEST_TRIES + 1):
        try:
            _call(repository, ["--no-lock", "cat", "config"], is_first=True)
            return
        except ResticError as error:
            # restic sometimes ends before it has passed on what ssh said, and only ssh knows the cause.
            if error.cause != causes.NO_SFTP_SESSION or number == _FIRST_REQUEST_TRIES:
                raise


def _read_snapshots(repository: Repository, *, skip_unreadable: bool) -> list[dict[str, Any]]:
    """restic leaves out a snapshot that it cannot read. It names it on stderr, and still exits with 0."""
    done = _call(repository, ["--no-lock", "snapshots", "--json"])
    readable: list[dict[str, Any]] = json.loads(done.stdout or "[]") or []
    if skip_unreadable or not done.stderr.strip():
        return readable
    # Another host may have added or deleted a snapshot meanwhile. Neither is damage.
    stored = set(_call(repository, ["--no-lock", "list", "snapshots"]).stdout.split())
    left_out = stored - {snapshot["id"] for snapshot in readable}
    unreadable = sorted(restic_id for restic_id in left_out if restic_id[:_SHORT_ID] in done.stderr)
    if unreadable:
        raise UnreadableSnapshotsError(repository, done.stderr, unreadable)
    return readable


def dump(repository: Repository, restic_id: str, name: str, file: IO[bytes]) -> None:
    """It takes no lock, so that one which a dead host has left does not hold up a restore."""
    _call(repository, ["--no-lock", "dump", restic_id, f"/{name}"], output=file)


def change(repository: Repository, arguments: Sequence[str], cwd: str | None = None) -> str:
    """A command that locks the repository. It waits for a while for another's lock."""
    if arguments[0] == "backup":
        # Without this, restic looks for an earlier snapshot to compare with, and fails at any that it cannot read.
        arguments = ["backup", "--force", *arguments[1:]]
    try:
        return _call_when_unlocked(repository, arguments, cwd).stdout
    except ResticError as error:
        if error.cause == causes.DAMAGED:
            # If an unreadable snapshot is the cause, this raises the error that says how to repair it.
            _read_snapshots(repository, skip_unreadable=False)
        raise


def _call_when_unlocked(repository: Repository, arguments: Sequence[str], cwd: str | None) -> CompletedProcess[str]:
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
    is_first: bool = False,
    cwd: str | None = None,
    output: IO[bytes] | None = None,
) -> CompletedProcess[str]:
    """With `is_first`, nothing has shown yet that the store works, and restic gets little time."""
    environment = {
        **dict.fromkeys(_OVERRIDING, ""),
        **repository.environment,
        "RESTIC_REPOSITORY": repository.location,
        "RESTIC_PASSWORD": repository.password,
    }
    command = ["restic", "--no-cache", "--quiet", *arguments]
    timeout = _ANSWER_SECONDS if is_first else _WORK_SECONDS
    should_stop = partial(_cannot_open if is_first else _cannot_write, repository)
    try:
        done = run_watched(command, should_stop, env=environment, timeout=timeout, cwd=cwd, output=output)
    except CommandStoppedError as stopped:
        last_failure = "".join(causes.retries(stopped.stderr)[-1:])
        raise ResticError(repository, last_failure or f"it timed out after {timeout:g} s") from None
    if done.returncode:
        raise ResticError(repository, done.stderr, done.returncode)
    return done


def _cannot_open(repository: Repository, stderr: str) -> bool:
    """Whether more tries of the first request are a waste of time."""
    failures = causes.retries(stderr)
    if not failures:
        return False
    is_lasting = causes.cause_of(failures[-1], repository.location) in (causes.DENIED, causes.MISSING)
    return is_lasting or len(failures) >= _FIRST_REQUEST_TRIES


def _cannot_write(repository: Repository, stderr: str) -> bool:
    """Whether the store refuses a new file for a cause that stays. Other failures are left to restic's own tries."""
    failures = causes.retries(stderr)
    if not failures or not failures[-1].startswith("Save("):
        return False
    return causes.cause_of(failures[-1], repository.location) in (causes.DENIED, causes.FULL)


def _most_useful_line(stderr: str, repository: Repository) -> str:
    """The line that says most, without anything that may be a secret."""
    lines = causes.last_words(stderr) or ["restic printed no message"]
    # For SFTP the cause is in what ssh has said.
    marked = (line for mark in ("subprocess ssh:", "Fatal:") for line in reversed(lines) if mark in line)
    line = next(marked, lines[0]).replace("Fatal: ", "")
    for value in repository.environment.values():
        may_be_secret = len(value) > 5 and not value.startswith("/")
        if may_be_secret:
            line = line.replace(value, MASK)
    return without_url_logins(line.replace(repository.location, repository.shown))[:400]
