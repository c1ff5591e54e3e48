"""The files in which a member keeps its backup schedule. They are a stored format.

The backup schedule, in `/var/lib/quorate-etcd/backup/SERVICE/`, consists of JSON files with `format` 1 that only root
can read. `schedule.json` is the schedule itself, and the copy with the highest `serial` is used. `member.json` and
`credentials.json` say how to reach etcd and the repository. `last-run.json` and `uploaded.json` hold results.
`backup.pyz` is the collection's code that the timer runs, and `backup.sh` finds a Python for it. `cluster` and `backup`
keep both up to date.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from .._base.files import read_optional, write_file
from .._base.folders import credentials_path, schedule_folder
from .._base.plain import to_plain
from .._base.stored import DamagedError, parse_stored
from .._member.service.local_member import LocalMember
from .._model.backups.backups import NONE, Backup, Schedule, ScheduledRun
from .._model.connection import Connection
from . import tags
from .restic import Repository

T = TypeVar("T")

FORMAT = 1
_PLACES = ("service", "config_file", "data_dir")
_CONNECTION = ("ca_cert", "client_cert", "client_key", "timeout", "patient", "transport")


@dataclass(frozen=True)
class Access:
    """How the timer's program reaches etcd and the repository."""

    local: LocalMember = field(default_factory=LocalMember)
    repository: Repository | None = None

    def with_given(self, local: LocalMember, repository: Repository | None) -> Access:
        """What a run's variables leave unset stays as it is."""
        usual = Connection()
        names = (*_CONNECTION, "user", "password")
        given = {}
        for name in names:
            value = getattr(local.given, name)
            if value != getattr(usual, name):
                given[name] = value
        places = {name: getattr(local, name) for name in _PLACES if getattr(local, name)}
        if not repository:
            repository = self.repository
        elif repository.location == NONE:
            repository = None
        return Access(replace(self.local, **places, given=replace(self.local.given, **given)), repository)


def given_repository(secrets: Mapping[str, str]) -> Repository | None:
    """The repository that this run's variables name, if any."""
    return Repository(**json.loads(secrets["repository"])) if secrets.get("repository") else None


def read_schedule(service: str) -> Schedule | None:
    return _read(_path(service, "schedule"), lambda stored: Schedule(**{**stored, "takers": tuple(stored["takers"])}))


def write_schedule(service: str, schedule: Schedule) -> bool:
    return _write(_path(service, "schedule"), to_plain(schedule))


def written_at(service: str) -> float:
    return os.path.getmtime(_path(service, "schedule"))


def read_access(service: str) -> Access | None:
    """Return None unless both member.json and credentials.json can be read."""

    def local_from(stored: dict[str, Any]) -> LocalMember:
        given = Connection(endpoints=(), **{name: stored[name] for name in _CONNECTION})
        return LocalMember(**{name: stored[name] for name in _PLACES}, given=given)

    local = _read(_path(service, "member"), local_from)
    return _read(credentials_path(service), lambda stored: _with_credentials(local, stored)) if local else None


def inherited_access(service: str, credentials: str) -> Access:
    """This member's access, with another member's credentials in place of its own."""
    return _with_credentials((read_access(service) or Access()).local, json.loads(credentials))


def write_access(service: str, access: Access) -> bool:
    """The passwords have a file of their own, as a joiner gets that one from another member."""
    local = access.local
    given = local.given
    member = {
        **{name: getattr(local, name) for name in _PLACES},
        **{name: getattr(given, name) for name in _CONNECTION},
    }
    credentials = {"user": given.user, "password": given.password, "repository": to_plain(access.repository)}
    member_changed = _write(_path(service, "member"), member)
    credentials_changed = _write(credentials_path(service), credentials)
    return member_changed or credentials_changed


def read_last_run(service: str) -> ScheduledRun:
    return _read(_path(service, "last-run"), lambda stored: ScheduledRun(**stored)) or ScheduledRun()


def write_last_run(service: str, run: ScheduledRun) -> None:
    _write(_path(service, "last-run"), to_plain(run))


def read_uploaded(service: str, repository: str) -> tuple[str, tuple[Backup, ...]]:
    """The name of the last good upload, and the newest backup of each history that the repository had then."""

    def build(stored: dict[str, Any]) -> tuple[str, tuple[Backup, ...]] | None:
        newest = (tags.backup_from({"id": "", "tags": one}) for one in stored.get("histories", ()))
        return (stored["name"], tuple(filter(None, newest))) if stored["repository"] == repository else None

    return _read(_path(service, "uploaded"), build) or ("", ())


def note_upload(service: str, repository: str, name: str, newest: Sequence[Backup]) -> None:
    """Only what goes into the schedule's repository is noted."""
    schedule = read_schedule(service)
    if schedule and schedule.repository == repository:
        histories = [tags.tags_of(backup) for backup in newest]
        _write(_path(service, "uploaded"), {"repository": repository, "name": name, "histories": histories})


def repository_to_use(service: str, secrets: Mapping[str, str]) -> Repository | None:
    """The repository that this run's variables name, or else the schedule's."""
    repository = given_repository(secrets) or (read_access(service) or Access()).repository
    return None if repository and repository.location == NONE else repository


def _with_credentials(local: LocalMember, stored: Mapping[str, Any]) -> Access:
    given = replace(local.given, user=stored["user"], password=stored["password"])
    return Access(replace(local, given=given), stored["repository"] and Repository(**stored["repository"]))


def _path(service: str, name: str) -> str:
    return f"{schedule_folder(service)}/{name}.json"


def _read(path: str, build: Callable[[dict[str, Any]], T]) -> T | None:
    """A damaged file counts as a missing one, which a run writes anew. It must not stop the work on a sick cluster."""
    try:
        return parse_stored(path, read_optional(path) or "", FORMAT, build)
    except DamagedError:
        return None


def _write(path: str, content: Mapping[str, Any]) -> bool:
    changed = write_file(path, json.dumps({"format": FORMAT, **content}, indent=2) + "\n", mode=0o600)
    os.chmod(os.path.dirname(path), 0o700)
    return changed
