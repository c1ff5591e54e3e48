"""What a rollback of this member's trial needs. The file outlives the run, so that the next run can end the trial.

The trial journal, `/var/lib/quorate-etcd/trials/SERVICE.json`, exists from the start of a change until that change is
kept or rolled back. It is JSON with `format` 1, and only root can read it. It holds the `change`, the `member_id`, the
`process` that ran before the change, whether the change `restarts` etcd, and whether the host `reached_itself` at an
advertised URL. The keys `settings`, `running`, `files` and `version` hold what a rollback needs. A newer format is
refused.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field

from ..._base.errors import QuorateError
from ..._base.files import read_text, write_file
from ..._base.folders import STATE_FOLDER
from ..._base.plain import to_plain
from ..._base.process import read_process
from ..._base.stored import DamagedError, parse_stored
from ..._model.setup import Setup
from ..._model.trial import Trial

_FORMAT = 1


@dataclass(frozen=True)
class TrialJournal:
    change: str
    member_id: str
    restarts: bool
    # The identity of the process that ran before the change. Empty if none did.
    process: str
    # The old values in the files. None stands for a key that was not there.
    settings: dict[str, str | None] = field(default_factory=dict)
    # The values that the process had, where somebody had edited the files since it started.
    running: dict[str, str | None] = field(default_factory=dict)
    # The old text of each file.
    files: dict[str, str] = field(default_factory=dict)
    version: str = ""
    # This host could connect to a URL that the member advertises. Behind NAT it may never be able to.
    reached_itself: bool = True

    @property
    def can_roll_back(self) -> bool:
        return any((self.settings, self.running, self.files, self.version))

    def has_restarted(self, setup: Setup) -> bool:
        """Also true while the old process is gone and no new one runs."""
        return self.restarts and process_of(setup) != self.process


def process_of(setup: Setup) -> str:
    process = read_process(setup.pid) if setup.pid else None
    return process.identity if process else ""


def read_trial(setup: Setup, member_id: str) -> Trial | None:
    """A journal that an earlier member on this host has left is ignored."""
    journal = read_journal(setup.service)
    if not journal or journal.member_id != member_id:
        return None
    return Trial(journal.change, bool(setup.pid) and (journal.has_restarted(setup) or not journal.restarts))


def read_journal(service: str) -> TrialJournal | None:
    path = _path(service)
    if not os.access(path, os.R_OK):
        return None
    try:
        return parse_stored(path, read_text(path), _FORMAT, lambda stored: TrialJournal(**stored))
    except DamagedError as error:
        raise QuorateError(f"{error} Move it away, and run quorate.etcd.status.") from None


def write_journal(service: str, journal: TrialJournal) -> None:
    """Only root may read the journal, because a certificate's file may hold its key too."""
    write_file(_path(service), json.dumps({"format": _FORMAT, **to_plain(journal)}, indent=2) + "\n", mode=0o600)


def end_journal(service: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_path(service))


def _path(service: str) -> str:
    return f"{STATE_FOLDER}/trials/{service}.json"
