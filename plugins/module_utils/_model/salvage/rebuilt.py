"""What has come of rebuilding a cluster's data from its members' files."""

from __future__ import annotations

from dataclasses import dataclass

from .member_files import Revisions
from .recipes import BaseKind

# A key whose lease has no record would never expire. So a lost lease is made again, for this long.
LOST_LEASE_SECONDS = 3600


@dataclass(frozen=True)
class Prefix:
    # As it can be printed.
    text: str
    keys: int


@dataclass(frozen=True)
class Rebuilt:
    # A sentence for each way that was tried in vain. With no `kind`, all of them were.
    failures: tuple[str, ...] = ()
    kind: BaseKind | None = None
    # The database's path, or the backup's name.
    base: str = ""
    # The last log entry that the data includes, and as in a Recipe.
    reach: int = 0
    worth: int = 0
    # The hosts whose log entries were applied, and how many of those no log shows to be committed.
    log_hosts: tuple[str, ...] = ()
    uncommitted: int = 0
    # The logs do not show that the base belongs to their history.
    is_apart_from_logs: bool = False
    revision: int = 0
    keys: int = 0
    largest_prefixes: tuple[Prefix, ...] = ()
    # The writes up to this revision are taken from a database, which has no checksums for them.
    unchecked_revision: int = 0
    # The writes of these revisions may be missing, or may have had another effect.
    lost: tuple[Revisions, ...] = ()
    # The keys whose last write was found only on a free page or in a backup. They may have been deleted since.
    doubtful_keys: int = 0
    first_doubtful_keys: tuple[str, ...] = ()
    # The keys whose values end in a blank page of the database. They are kept, as the zeros may be real.
    blanked_keys: int = 0
    first_blanked_keys: tuple[str, ...] = ()
    # The keys whose last write the log should have, and has not. They are kept as the database has them.
    changed_keys: int = 0
    first_changed_keys: tuple[str, ...] = ()
    # So many writes of the database differed from a backup, and are taken from that.
    corrected_writes: int = 0
    has_lost_leases: bool = False
    has_lost_accounts: bool = False
    auth_enabled: bool = False
    # An interrupted run has built the new data already, so nothing was tried.
    was_staged: bool = False

    @property
    def has_holes(self) -> bool:
        return bool(self.lost) or self.has_lost_leases or self.has_lost_accounts
