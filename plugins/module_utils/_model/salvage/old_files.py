"""What a host is told to rebuild a cluster's data from, beside its own member's files."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..backups.backups import Backup

# In the place of a revision, this means the end of the logs.
LATEST_REVISION = 0


@dataclass(frozen=True)
class OldFiles:
    # This host's name in the inventory. It is empty if its own files are not of the cluster that is meant.
    host: str = ""
    # The old cluster's IDs, where this host may have set its data aside already.
    set_aside_of: tuple[str, ...] = ()
    backups: tuple[Backup, ...] = ()
    # For each host that has lent its log, where the controller has put the file.
    lent_logs: dict[str, str] = field(default_factory=dict)
