"""Sorting one cluster's backups into histories, and which of them a new backup may displace.

One backup may be all that keeps two histories apart, as when a member has taken it after a revert and another member
has taken all later ones. For each other history and each member with backups in it, retention keeps the newest backup
of the present history whose stamp contradicts that member's last one, and the newest that contradicts it in any way.
Usually the new backup is both. The short listing that a host sends to the controller has these backups too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, permutations

from .backups import Backup, backup_named
from .history import HistoryMarks, continues, contradicts, stamps_contradict

# A listing has this many backups of each history, as it travels with every task of a run.
_LISTED = 5


@dataclass(frozen=True)
class Retention:
    """What a new backup deletes. By default, nothing."""

    # How many stay, counting the new one. With 0, all do.
    keep: int = 0
    # For a backup whose plan has listed the deletions: no other backup is deleted.
    only: tuple[str, ...] | None = None

    def outdated(self, displaceable: Sequence[str]) -> list[str]:
        beyond = displaceable[self.keep - 1 :] if self.keep else ()
        return [name for name in beyond if self.only is None or name in self.only]


class _History:
    def __init__(self, newest: Backup) -> None:
        self.backups: list[Backup] = []
        # The oldest backup so far from each member. Only a member's own stamps can be compared.
        self._oldest: dict[str, Backup] = {}
        self.add(newest)

    def add(self, backup: Backup) -> None:
        self.backups.append(backup)
        self._oldest[_member(backup)] = backup

    def began_with(self, backup: Backup) -> bool:
        nearest = self._oldest.values()
        if any(_cannot_precede(backup, other) for other in nearest):
            return False
        return any(_precedes(backup, other) for other in (*nearest, self.backups[0]))


def histories(backups: Iterable[Backup]) -> list[list[Backup]]:
    """Each history's backups, the newest first. A backup from before a fork belongs to both histories.

    The order is that of the data and not of the names, as a host's clock may have been wrong.
    """
    return [history.backups for history in _sorted_into([], backups)]


def displaceable(backups: Iterable[Backup], new: Backup) -> list[str]:
    """The names of the backups that are of the new one's cluster, kind and history, and of no other history.

    Those that show the new one's history to differ from another are left out.
    """
    marked = [backup for backup in backups if backup.marks and backup.name != new.name]
    candidates = [backup for backup in marked if _kind(backup) == _kind(new) and _has_our_name(backup)]
    own, *others = _sorted_into([_History(new)], candidates)
    shared = {backup.name for history in others for backup in history.backups}
    unshared = [backup for backup in own.backups if backup.name not in shared]
    proofs = {proof.name for other in others for proof in _proofs(unshared, other.backups)}
    return [backup.name for backup in unshared[1:] if backup.name not in proofs]


def newest_of_each_history(backups: Iterable[Backup], cluster_id: str) -> list[Backup]:
    """Only backups that were taken with quorum count."""
    good = (backup for backup in backups if _kind(backup) == (cluster_id, True) and not is_unreadable(backup))
    return [history[0] for history in histories(good)]


def worth_listing(backups: Iterable[Backup], wanted: Collection[str]) -> tuple[Backup, ...]:
    """The newest few of each cluster, kind and history, those that keep two histories apart, and the wanted names."""
    kinds: dict[tuple[str, bool], list[Backup]] = {}
    for backup in backups:
        kinds.setdefault(_kind(backup), []).append(backup)
    listed = {}
    for found in map(histories, kinds.values()):
        needed = set(wanted)
        for history, other in permutations(found, 2):
            needed.update(backup.name for backup in (*_newest_of_each_member(history), *_proofs(history, other)))
        for history in found:
            for position, backup in enumerate(history):
                if position < _LISTED or backup.name in needed:
                    listed[backup.name] = backup
    return tuple(listed.values())


def is_unreadable(backup: Backup) -> bool:
    return bool(backup.path) and not backup.revision


def _proofs(history: Sequence[Backup], other: Sequence[Backup]) -> list[Backup]:
    """The newest backups of a history that cannot have grown out of the other. Without them the two may look like one.

    One is sought by its stamp as well, because the data may stop telling once it has grown and been compacted.
    """
    marked = [(backup, backup.marks) for backup in history if backup.marks]
    proofs: list[Backup] = []
    for last in filter(None, (backup.marks for backup in _newest_of_each_member(other))):
        for differs in (stamps_contradict, contradicts):
            proofs += islice((backup for backup, marks in marked if differs(last, marks)), 1)
    return proofs


def _newest_of_each_member(history: Sequence[Backup]) -> list[Backup]:
    return list({_member(backup): backup for backup in reversed(history)}.values())


def _member(backup: Backup) -> str:
    return backup.marks.stamp.member_id if backup.marks and backup.marks.stamp else ""


def _precedes(earlier: Backup, later: Backup) -> bool:
    if not earlier.marks or not later.marks:
        return earlier.revision <= later.revision and earlier.taken <= later.taken
    return continues(earlier.marks, later.marks)


def _cannot_precede(earlier: Backup, later: Backup) -> bool:
    if not earlier.marks or not later.marks:
        return not _precedes(earlier, later)
    return contradicts(earlier.marks, later.marks)


def _sorted_into(found: list[_History], backups: Iterable[Backup]) -> list[_History]:
    for backup in sorted(backups, key=_progress, reverse=True):
        fitting = [history for history in found if history.began_with(backup)]
        for history in fitting:
            history.add(backup)
        if not fitting:
            found.append(_History(backup))
    return found


def _progress(backup: Backup) -> tuple[int, int, int, float]:
    marks = backup.marks or HistoryMarks()
    return backup.revision, marks.index, marks.stamp.count if marks.stamp else 0, backup.taken


def _kind(backup: Backup) -> tuple[str, bool]:
    return backup.cluster_id, backup.with_quorum


def _has_our_name(backup: Backup) -> bool:
    """A copy that somebody has renamed, such as `etcd-ID-TIME.keep.db`, is never deleted."""
    return backup.name.endswith(("Z.db", "Z-no-quorum.db")) and backup_named(backup.name) is not None
