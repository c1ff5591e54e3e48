"""Telling one deletion from another, and which of its keys come back in which state.

Writes carry no time. So the keys of one deletion are those whose revisions lie close together.
"""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..._formats.kubernetes_values import metadata_of
from ..._model.kubernetes.stored_keys import REGISTRY, key_of_namespace, object_key
from ..._model.undelete import Deletion, KeyGroup
from ..._storage.key_counts import printable
from .key_history import KeyHistory, KeyWrite

# A loop that deletes key by key leaves no more revisions than this to other clients in between.
_MOST_BETWEEN = 50
# The same for a namespace whose values are encrypted, and whose pods take their time to end.
_MOST_BETWEEN_IN_A_NAMESPACE = 2000
_NAMED_KEYS = 30
_NAMED_SKIPPED = 3

PRESENT = "exist again, and are left as they are"
ALREADY_BACK = "are back already"
_HAS_LEASE = "had a lease, and would never expire without it"
_HAS_OWNER = "had an owner, whose controller makes them again"
_WAS_BEING_DELETED = "were being deleted already"
_SHORT_LIVED = "are events or pods"


class Span(NamedTuple):
    first: int
    last: int


@dataclass(frozen=True)
class DeletedKey:
    key: bytes
    put: KeyWrite
    # Why it is not put back, or an empty string.
    skipped: str


def find_spans(history: KeyHistory) -> list[Span]:
    """The deletions, the newest first."""
    of_namespace = list(_spans_of_namespace(history))
    others = (span for span in _bursts(history, _MOST_BETWEEN) if not any(_overlap(span, one) for one in of_namespace))
    return sorted({*of_namespace, *others}, reverse=True)


def deleted_in(history: KeyHistory, span: Span) -> list[DeletedKey]:
    """The namespace's own key comes last, so that no controller fills it with new objects first."""
    found = []
    for key, writes in history.writes.items():
        deletion = next((one for one in writes if not one.database and span.first <= one.revision <= span.last), None)
        put = deletion and _state_before(history, key, span, deletion)
        if put:
            found.append(DeletedKey(key, put, _why_skipped(history, key, put)))
    namespace = key_of_namespace(history.selection.namespace).encode()
    return sorted(found, key=lambda deleted: (deleted.key == namespace, deleted.key))


def described(history: KeyHistory, span: Span, keys: list[DeletedKey], cluster_id: str) -> Deletion:
    """What is present now plays no part in the confirmation, so that an interrupted run can be repeated."""
    digest = hashlib.sha256(repr((cluster_id, [(one.key, one.put.revision) for one in keys])).encode()).hexdigest()
    inferred = [one.last_seen for key in keys for one in history.writes[key.key] if one.revision == span.last]
    groups: dict[str, list[bytes]] = {"": []}
    for one in keys:
        groups.setdefault(one.skipped, []).append(one.key)
    objects = (object_key(key.decode(errors="replace")) for key in groups[""])

    def as_group(reason: str, named: int) -> KeyGroup:
        return KeyGroup(reason, len(groups[reason]), tuple(map(printable, groups[reason][:named])))

    return Deletion(
        first=span.first,
        last=span.last,
        confirm=f"{span.first}-{span.last}-{digest[:8]}",
        is_inferred=any(inferred),
        to_put_back=as_group("", _NAMED_KEYS),
        skipped=tuple(as_group(reason, _NAMED_SKIPPED) for reason in groups if reason),
        resources=tuple(sorted({parsed.resource for parsed in objects if parsed})),
    )


def is_terminating(history: KeyHistory) -> bool:
    key = key_of_namespace(history.selection.namespace).encode()
    return history.is_present(key) and _is_being_deleted(history, key, history.writes[key][-1])


def _spans_of_namespace(history: KeyHistory) -> Iterator[Span]:
    """Each begins with the write that has marked the namespace, and ends with the deletion of its key."""
    key = key_of_namespace(history.selection.namespace).encode()
    writes = history.writes.get(key, []) if history.selection.namespace else []
    for number, write in enumerate(writes):
        if write.database or not number or not writes[number - 1].database:
            continue
        first = write.last_seen + 1 if write.last_seen else write.revision
        for earlier in reversed(writes[:number]):
            if not earlier.database or not _is_being_deleted(history, key, earlier):
                break
            first = earlier.revision
        if not write.last_seen and not metadata_of(history.value_of(key, writes[number - 1])):
            first = _start_of_encrypted(history, writes[:number], write.revision) or first
        yield Span(first, write.revision)


def _start_of_encrypted(history: KeyHistory, writes: list[KeyWrite], end: int) -> int:
    """The mark cannot be read, so it is taken to be the namespace's last write before its objects began to go."""
    start = end
    for span in sorted(_bursts(history, _MOST_BETWEEN_IN_A_NAMESPACE), reverse=True):
        if span.last <= end and start - span.last <= _MOST_BETWEEN_IN_A_NAMESPACE:
            start = span.first
    return max((write.revision for write in writes[1:] if write.revision < start), default=0)


def _bursts(history: KeyHistory, most_between: int) -> Iterator[Span]:
    """A key that had a lease may just have expired, and so begins no deletion."""
    sizes: Counter[int] = Counter()
    # For each revision that has deleted keys, the newest write of those.
    written: dict[int, int] = {}
    puts: set[int] = set()
    inferred = set()
    for key, writes in history.writes.items():
        puts.update(write.revision for write in writes if write.database)
        for before, write in zip(writes, writes[1:]):
            if write.last_seen:
                inferred.add(Span(write.last_seen + 1, write.revision))
            elif not write.database and before.database and not before.has_lease:
                sizes[write.revision] += 1
                if not _is_being_deleted(history, key, before):
                    written[write.revision] = max(written.get(write.revision, 0), before.revision)

    def goes_on(span: Span, revision: int) -> bool:
        if revision - span.last > most_between:
            return False
        # Kubernetes' controllers write while they delete.
        if history.selection.namespace:
            return True
        is_range = sizes[revision] > 1
        # Deleting a range is another act than deleting a key. A write in between shows that work went on as usual.
        if is_range != (sizes[span.last] > 1) or written.get(revision, 0) > span.first:
            return False
        return not (is_range and puts.intersection(range(span.last, revision)))

    spans: list[Span] = []
    for revision in sorted(sizes):
        if spans and goes_on(spans[-1], revision):
            spans[-1] = Span(spans[-1].first, revision)
        else:
            spans.append(Span(revision, revision))
    yield from (*inferred, *spans)


def _state_before(history: KeyHistory, key: bytes, span: Span, deletion: KeyWrite) -> KeyWrite | None:
    """The last put before the deletion began. Kubernetes marks an object some writes before it deletes it."""
    limit = deletion.revision if deletion.last_seen else span.first
    earlier = [write for write in history.writes[key] if write.revision < limit]
    if not earlier or not earlier[-1].database:
        return None
    if not history.selection.namespace:
        for write in reversed(earlier):
            if not write.database or not _is_being_deleted(history, key, write):
                return write if write.database else earlier[-1]
    return earlier[-1]


def _why_skipped(history: KeyHistory, key: bytes, put: KeyWrite) -> str:
    if put.has_lease and not history.selection.namespace:
        return _HAS_LEASE
    if history.selection.namespace:
        parsed = object_key(key.decode(errors="replace"))
        if parsed and not parsed.group and parsed.resource in ("events", "pods"):
            return _SHORT_LIVED
        if put.has_lease:
            return _HAS_LEASE
        metadata = metadata_of(history.value_of(key, put))
        if metadata and metadata.has_owner:
            return _HAS_OWNER
    if _is_being_deleted(history, key, put):
        return _WAS_BEING_DELETED
    if not history.is_present(key):
        return ""
    is_same = history.value_of(key, history.writes[key][-1]) == history.value_of(key, put)
    return ALREADY_BACK if is_same else PRESENT


def _is_being_deleted(history: KeyHistory, key: bytes, put: KeyWrite) -> bool:
    metadata = metadata_of(history.value_of(key, put)) if key.startswith(REGISTRY.encode()) else None
    return bool(metadata and metadata.is_being_deleted)


def _overlap(one: Span, other: Span) -> bool:
    return one.first <= other.last and other.first <= one.last
