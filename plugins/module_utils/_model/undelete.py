"""Which deleted keys are sought, and what has been found of them. Nothing here holds a value."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Selection:
    """It has either prefixes or a Kubernetes namespace."""

    prefixes: tuple[str, ...] = ()
    namespace: str = ""


@dataclass(frozen=True)
class KeyGroup:
    # What its keys have in common, as the end of a sentence.
    reason: str
    count: int
    # The first few, as they can be printed.
    names: tuple[str, ...]


@dataclass(frozen=True)
class Deletion:
    """Keys that were deleted together."""

    first: int
    last: int
    # The value of etcd_undelete_confirm that means these very keys, as they then were.
    confirm: str
    # No history shows the deletion itself. The keys are in an older state of the data, and not in a newer one.
    is_inferred: bool
    to_put_back: KeyGroup
    skipped: tuple[KeyGroup, ...] = ()
    # The kinds of Kubernetes object among those to put back.
    resources: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredObject:
    """A Kubernetes object that has been put back."""

    key: str
    revision: int


@dataclass(frozen=True)
class Undeleted:
    # The newest first.
    deletions: tuple[Deletion, ...] = ()
    # Sentences on where the keys were sought, and on what could not be used.
    notes: tuple[str, ...] = ()
    # This host's log does not have every write since a backup, and another member's may.
    lacks_log: bool = False
    # The namespace is still being deleted, so its controller would delete its objects again.
    is_terminating: bool = False
    # The deletion that was confirmed, and how many of its keys this run has written.
    confirmed: Deletion | None = None
    written: int = 0
    # For a namespace: these, and those that an earlier run has written.
    objects: tuple[StoredObject, ...] = ()


@dataclass(frozen=True)
class UnreadableObject:
    stored: StoredObject
    cause: str


@dataclass(frozen=True)
class ReadBack:
    unreadable: tuple[UnreadableObject, ...] = ()
    # The keys of objects that a controller has deleted again at once.
    deleted_again: tuple[str, ...] = ()
