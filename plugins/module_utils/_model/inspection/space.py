"""What fills a member's database. Sizes are in bytes. It has the names of keys, and never a value."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class GroupSpace:
    """The keys under one prefix, or the objects of one Kubernetes resource or namespace."""

    name: str
    keys: int
    live_values: int
    old_revisions: int

    @property
    def size(self) -> int:
        return self.live_values + self.old_revisions


@dataclass(frozen=True)
class ResourceSpace(GroupSpace):
    # The namespaces that have the most of it.
    namespaces: tuple[GroupSpace, ...] = ()


@dataclass(frozen=True)
class LargeKey:
    name: str
    size: int


@dataclass(frozen=True)
class RewrittenKey:
    name: str
    # How many old revisions of it the database still has, and their size.
    revisions: int
    size: int


@dataclass(frozen=True)
class Space:
    # The three parts add up to the size that etcd compares with its quota.
    free_pages: int = 0
    old_revisions: int = 0
    live_values: int = 0
    keys: int = 0
    # Each list has the largest first. A prefix includes the longer ones below it.
    prefixes: tuple[GroupSpace, ...] = ()
    resources: tuple[ResourceSpace, ...] = ()
    namespaces: tuple[GroupSpace, ...] = ()
    largest_keys: tuple[LargeKey, ...] = ()
    rewritten_keys: tuple[RewrittenKey, ...] = ()
    # The number of places in the file that are damaged. What they hide counts as free pages.
    unreadable: int = 0
    # Why nothing could be read.
    error: str = ""

    @property
    def size(self) -> int:
        return self.free_pages + self.old_revisions + self.live_values
