"""Whether a member that was not found is really gone, or is only named in a way that does not find it."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.errors import QuorateError
from ..._base.network.dns import resolve
from ..._base.urls import Url, is_ip, valid_urls
from ..._model.members.cluster import Cluster, Member
from ..._model.members.match import means, spelled_id
from ..._model.members.quorum import no_quorum


def require_gone(cluster: Cluster, member_id: str, name: str, peer_urls: Sequence[str]) -> None:
    """Raise if a member nearly fits what was given, so that nobody takes that member for removed."""
    asked = " and ".join(filter(None, (member_id, name, ", ".join(peer_urls))))
    for member in cluster.members:
        doubt = _near_miss(member, member_id, name, peer_urls)
        if doubt:
            raise QuorateError(
                f"No member fits {asked} exactly, but the member {member.id} at {', '.join(member.peer_urls)} {doubt}. "
                f'Nothing was removed. If you mean that one, give id: "{member.id}" alone. If not, give the ID of the '
                "one that you mean, alone."
            )
    if cluster.quorum != "yes":
        raise QuorateError(f"No member fits {asked}, but the member list may be out of date. {no_quorum(cluster)}")


def _near_miss(member: Member, member_id: str, name: str, peer_urls: Sequence[str]) -> str:
    only_name_given = bool(name) and not member_id and not peer_urls
    if only_name_given and not member.started:
        return "has not started, so etcd does not know its name yet"
    if name and _is_like_name(member, name.strip()):
        return f"is named {member.name}" if member.started else "has that address or ID"
    if member_id and _is_like_id(member, member_id.strip()):
        return "has nearly that ID"
    # A member with another name may share the host, or have taken over the address.
    if not (name and member.started) and any(_is_like_url(member, url) for url in valid_urls(peer_urls)):
        return "is on that host"
    return ""


def _is_like_name(member: Member, name: str) -> bool:
    given = name.casefold()
    own = member.name.casefold()
    differs_by_domain = given.startswith(f"{own}.") or own.startswith(f"{given}.")
    if own and (given == own or differs_by_domain):
        return True
    # A short word is often one member's name and another member's host.
    if any(url.host == given for url in valid_urls(member.peer_urls)) and "." not in given and not is_ip(given):
        return False
    return means(name, member)


def _is_like_id(member: Member, member_id: str) -> bool:
    """Whether the text is the member's ID cut short, or written in decimal."""
    given = spelled_id(member_id)
    if len(given) >= 6 and (given in member.id or member.id in given):
        return True
    return member_id == str(int(member.id, 16))


def _is_like_url(member: Member, url: Url) -> bool:
    """Whether the URL is the member's but for its scheme, its port, or a name in place of the address."""
    for own in valid_urls((*member.peer_urls, *member.client_urls)):
        # On the loopback only the port tells members apart.
        if url.is_loopback and own.port != url.port:
            continue
        if own.host == url.host or set(resolve(own.host)) & set(resolve(url.host)):
            return True
    return False
