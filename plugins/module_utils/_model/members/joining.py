"""The pure side of a join: who may be registered, and the settings that a joiner starts with."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.urls import parse_url, same_urls, valid_urls
from ..releases import knows_learners
from .cluster import NAME_PATTERN, Cluster, Member
from .initial_cluster import initial_cluster
from .match import find_member, share_url
from .quorum import no_quorum, voter_add_refusal


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise QuorateError(f"{name!r} cannot be a member's name. Give one without spaces, commas or equals signs.")
    return name


def checked_peer_urls(texts: Sequence[str]) -> tuple[str, ...]:
    urls = tuple(dict.fromkeys(parse_url(text) for text in texts))
    if not urls:
        raise QuorateError("A member needs at least one peer URL. Give the URL at which the others reach it.")
    for url in urls:
        if url.is_wildcard:
            raise QuorateError(f"The peer URL {url} names no host. Give the address at which the others reach it.")
    return tuple(map(str, urls))


def has_learners(cluster: Cluster) -> bool:
    return all(knows_learners(member.version) for member in cluster.members)


def registered(cluster: Cluster, name: str, peer_urls: Sequence[str]) -> Member | None:
    """The joiner's entry if it has one. An entry that fits only in part is somebody else's, and an error."""
    member = find_member(cluster.members, peer_urls=peer_urls)
    if member and member.name not in ("", name):
        raise QuorateError(
            f"The member {member.name} already has the peer URL {', '.join(member.peer_urls)}. "
            f"Give {name} an address of its own, or remove {member.name} first."
        )
    for namesake in cluster.members:
        if namesake.name == name and not (member and member.started):
            raise QuorateError(
                f"The member {namesake.id} at {', '.join(namesake.peer_urls)} is already named {name}. "
                "Give the joiner another name, or remove that member first."
            )
    if member and not same_urls(member.peer_urls, peer_urls):
        raise QuorateError(
            f"{name} is registered with the peer URLs {', '.join(member.peer_urls)}, not {', '.join(peer_urls)}. "
            f"Give the registered ones, or change them by the member's ID, {member.id}."
        )
    return member


def join_refusal(cluster: Cluster, name: str, peer_urls: Sequence[str], *, learner: bool, allow_downtime: bool) -> str:
    if not cluster.has_quorum:
        return f"{name} cannot be added. {no_quorum(cluster)}"
    remote = not all(url.is_loopback for url in valid_urls(peer_urls))
    for member in cluster.members:
        if share_url(peer_urls, member.client_urls):
            return f"A peer URL of {name} is a client URL of {member.label}. Give the joiner's own peer port."
        if remote and all(url.is_loopback for url in valid_urls(member.peer_urls)):
            return (
                f"{member.label} is registered with the peer URL {', '.join(member.peer_urls)}, which {name} cannot "
                "reach. Give it its real address first, as the playbook quorate.etcd.cluster does."
            )
        if learner and member.is_learner:
            state = "is still a learner" if member.started else "was registered as a learner and has never started"
            return (
                f"{name} cannot join yet: {member.label} {state}, and etcd allows only one learner at a time. Promote "
                "or remove it."
            )
    if learner and not has_learners(cluster):
        return f"{name} cannot join as a learner, because etcd 3.3 has none. Add it as a voter, or upgrade first."
    return "" if learner or allow_downtime else voter_add_refusal(cluster)


def joiner_settings(cluster: Cluster, member: Member, name: str) -> dict[str, str]:
    """What `member` must first start with."""
    others = [other for other in cluster.members if other.id != member.id]
    return {
        "ETCD_NAME": name,
        "ETCD_INITIAL_CLUSTER": initial_cluster([replace(member, name=name), *others]),
        "ETCD_INITIAL_CLUSTER_STATE": "existing",
        "ETCD_INITIAL_ADVERTISE_PEER_URLS": ",".join(member.peer_urls),
    }
