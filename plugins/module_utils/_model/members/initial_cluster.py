"""ETCD_INITIAL_CLUSTER: writing it for a member list, reading it, and comparing the two."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ..._base.urls import same_urls, split_list
from .cluster import NAME_PATTERN, Member


def initial_cluster(members: Iterable[Member]) -> str:
    return ",".join(sorted(f"{name}={url}" for name, member in _listed_names(members) for url in member.peer_urls))


def listed_peers(text: str) -> tuple[tuple[str, str], ...]:
    """Each entry's name and peer URL."""
    return tuple((name, url) for name, dummy, url in (entry.partition("=") for entry in split_list(text)))


def lists_members(text: str, members: Sequence[Member]) -> bool:
    """Whether the text is the live list, in any order. A member with no name of its own may be listed under any."""
    entries = listed_peers(text)
    names = Counter(member.name for member in members)
    live = [
        (name if names[member.name] == 1 and name == member.name else "", url)
        for name, member in _listed_names(members)
        for url in member.peer_urls
    ]
    return len(entries) == len(live) and all(
        any(name in ("", listed) and same_urls([url], [listed_url]) for listed, listed_url in entries)
        for name, url in live
    )


def _listed_names(members: Iterable[Member]) -> list[tuple[str, Member]]:
    """etcd compares the list by peer URLs alone, but merges entries that share a name. The first keeps its own."""
    named: list[tuple[str, Member]] = []
    for member in members:
        usable = re.fullmatch(NAME_PATTERN, member.name) and all(member.name != name for name, dummy in named)
        named.append((member.name if usable else f"member-{member.id}", member))
    return named
