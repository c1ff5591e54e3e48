"""Finding the one member that somebody means: by ID, parsed peer URL or whole name, never by a part of one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..._base.errors import QuorateError
from ..._base.urls import normal_host, same_urls, valid_urls
from ..record import Removal
from .cluster import Cluster, Member


def spelled_id(text: str) -> str:
    """A member or cluster ID as etcd prints it. Empty where the text is no ID."""
    found = re.fullmatch(r"(?:0x)?([0-9a-f]{1,16})", text.strip().lower())
    return format(int(found.group(1), 16), "x") if found else ""


def normal_id(text: str) -> str:
    if not spelled_id(text):
        raise QuorateError(f"{text!r} is not an etcd ID. Give the hexadecimal form, as `etcdctl member list` shows it.")
    return spelled_id(text)


def share_url(one: Iterable[str], other: Sequence[str]) -> bool:
    return any(same_urls([mine], [theirs]) for mine in one for theirs in other)


def fits(entry: Member | Removal, *, id: str = "", name: str = "", peer_urls: Sequence[str] = ()) -> bool:
    """Whether any of the criteria that are given is the entry's own."""
    if id and entry.id == id:
        return True
    if name and entry.name == name:
        return True
    return share_url(entry.peer_urls, peer_urls)


def means(word: str, entry: Member | Removal) -> bool:
    """Whether a word that somebody typed is the entry's name, ID, peer URL or address."""
    address = ""
    with suppress(QuorateError):
        address = normal_host(word)
    at_address = any(url.host == address for url in valid_urls(entry.peer_urls))
    # YAML reads a bare 0xa003 as a number, and etcd's JSON prints IDs in decimal too.
    in_decimal = bool(spelled_id(entry.id)) and word == str(int(entry.id, 16))
    return at_address or in_decimal or fits(entry, id=spelled_id(word), name=word, peer_urls=[word])


def find_member(
    members: Iterable[Member], *, id: str = "", name: str = "", peer_urls: Sequence[str] = ()
) -> Member | None:
    """The member that the criteria point to. It is an error if they point to several.

    An ID that no member has finds nothing, whatever else is given: a member's successor keeps its name and URLs.
    """
    members = tuple(members)
    by_id = [member for member in members if id and fits(member, id=normal_id(id))]
    if id and not by_id:
        return None
    by_url = [member for member in members if fits(member, peer_urls=peer_urls)]
    by_name = [member for member in members if fits(member, name=name)]
    matches = [found for found in (by_id, by_url, by_name) if found]
    if not matches:
        return None
    chosen = [member for member in matches[0] if all(member in found for found in matches)]
    if len(chosen) == 1 and len(by_url) <= 1:
        return chosen[0]
    asked = " and ".join(filter(None, (id, name, ", ".join(peer_urls))))
    rivals = "; ".join(
        f"{member.name or 'unstarted'} with ID {member.id} at {', '.join(member.peer_urls)}"
        for member in members
        if any(member in found for found in matches)
    )
    raise QuorateError(f"More than one member fits {asked}: {rivals}. Name the one you mean by its ID alone.")


def existing(cluster: Cluster, member_id: str) -> Member:
    member = cluster.member(normal_id(member_id))
    if member is None:
        known = ", ".join(f"{other.id} ({other.name or 'unstarted'})" for other in cluster.members)
        raise QuorateError(f"The cluster {cluster.id} has no member {member_id}. Its members are {known}.")
    return member


def find_exact_member(cluster: Cluster, member_id: str, name: str, urls: Sequence[str]) -> Member | None:
    """The member that fits everything that was given. One that fits only a part may well be the wrong one."""
    member = find_member(cluster.members, id=member_id, name=name, peer_urls=urls)
    if not member:
        return None
    has_other_name = name and member.name not in ("", name)
    has_other_urls = urls and not share_url(urls, member.peer_urls)
    if has_other_name or has_other_urls:
        raise QuorateError(
            f"The member {member.id} is {member.name or 'unstarted'} at {', '.join(member.peer_urls)}, which fits only "
            "a part of what was given. Correct the options, or name the member by one of them."
        )
    return member
