"""What `undelete` says of the deletions that it has found, and of the one that it has undone."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.undelete import Deletion, KeyGroup, Undeleted
from ..core.wording import counted

# Writing to etcd passes by the API server, which would have checked or allocated these.
_CAUTIONS = {
    "services": "A Service gets its old address and ports, which another may have taken since.",
    "persistentvolumeclaims": "A volume's claim comes back, and its data does not if the volume was deleted.",
}


def deletion_lines(deletion: Deletion) -> Iterator[str]:
    coming = deletion.to_put_back
    yield f"{when_deleted(deletion)} {counted(coming.count, 'key')} would come back:"
    yield from (f"  {name}" for name in coming.names)
    if coming.count > len(coming.names):
        yield f"  and {coming.count - len(coming.names)} more"
    yield from map(_skipped_line, deletion.skipped)
    if deletion.is_inferred:
        yield (
            f"No history shows this deletion itself. The keys are as they were at the revision {deletion.first - 1}, "
            "and some of them may have been deleted on purpose."
        )
    yield from (caution for resource, caution in _CAUTIONS.items() if resource in deletion.resources)


def when_deleted(deletion: Deletion) -> str:
    before = f"The revision just before it is {deletion.first - 1}."
    if deletion.first == deletion.last:
        return f"A deletion at the revision {deletion.first}. {before}"
    where = "somewhere in" if deletion.is_inferred else "over"
    return f"A deletion {where} the revisions {deletion.first} to {deletion.last}. {before}"


def undone_lines(undeleted: Undeleted) -> Iterator[str]:
    if undeleted.confirmed:
        yield f"Put back {counted(undeleted.written, 'key')}."
        yield from map(_skipped_line, undeleted.confirmed.skipped)


def _skipped_line(group: KeyGroup) -> str:
    more = ", and others" if group.count > len(group.names) else ""
    return f"Skipped {counted(group.count, 'key')} of those that {group.reason}: {', '.join(group.names)}{more}."
