"""Finding the one member that somebody means: by ID, parsed peer URL or whole name, never by a part of one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from .._errors import QuorateError
from .._urls import same_urls
from .model import Member


def normal_id(text: str) -> str:
    """A member or cluster ID as etcd prints it."""
    found = re.fullmatch(r"(?:0x)?([0-9a-f]{1,16})", text.strip().lower())
    if not found:
        raise QuorateError(f"{text!r} is not an etcd ID. Give the hexadecimal form, as `etcdctl member list` shows it.")
    return format(int(found.group(1), 16), "x")


def share_url(one: Iterable[str], other: Sequence[str]) -> bool:
    return any(same_urls([mine], [theirs]) for mine in one for theirs in other)


def find_member(
    members: Iterable[Member], *, id: str = "", name: str = "", peer_urls: Sequence[str] = ()
) -> Member | None:
    """The member that the criteria point to. It is an error if they point to several.

    An ID that no member has finds nothing, whatever else is given: a member's successor keeps its name and URLs.
    """
    members = tuple(members)
    by_id = [member for member in members if id and member.id == normal_id(id)]
    if id and not by_id:
        return None
    by_url = [member for member in members if share_url(member.peer_urls, peer_urls)]
    by_name = [member for member in members if name and member.name == name]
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
