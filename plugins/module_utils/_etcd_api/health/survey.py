"""Looking at a cluster from this host, without changing it."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, as_completed, wait
from typing import Any

from ..._base.background import in_background
from ..._base.errors import QuorateError
from ..._base.urls import valid_urls
from ..._model.connection import Connection
from ..._model.members.cluster import CORRUPT, DEFAULT_MEMBER_ID, Alarm, Cluster, Member
from ..._model.releases import STATUS_HAS_ALARMS
from ..._model.versions import minor
from ..client.connect import connect
from ..client.replies import Listing
from ..wire.errors import EtcdError
from ..wire.web import MAX_BODY, fetch
from .evidence import Evidence, gather_evidence
from .listing import find_listing
from .peer_port import ask_peer_port, has_only_a_peer_port
from .probe import Probe, probe

PROBE_SECONDS = 2
# A healthy cluster's probes are done by then.
_HEAD_START = 0.5


def survey(
    connection: Connection,
    *,
    peer_urls: Sequence[str] = (),
    peer_connection: Connection | None = None,
    alarms: bool = True,
    thorough: bool = True,
    blame: bool = True,
) -> Cluster:
    """The members and how each one is.

    `peer_urls` are asked, with the certificates of `peer_connection`, if no endpoint gives the member list. That is
    the only place where a member answers that was started without quorum.

    etcd 3.3 reports its alarms only through an entry in the raft log, which changes no key. `alarms=False` avoids that
    entry. With `blame=False`, a member that a CORRUPT alarm names still counts as healthy, because a corrupt leader
    accuses the others. `thorough=False` is for polling: as long as the others have quorum, it does not find out why a
    member gives no status.
    """
    connection = _with_short_timeout(connection)
    peer_connection = _with_short_timeout(peer_connection or connection.for_peers)
    found = find_listing(connection, peer_urls, peer_connection)
    listing = found.listing
    connection = _for_listed(connection, listing)
    probes = {url: Probe(url, error=error) for url, error in found.silent.items()}
    probing = in_background(functools.partial(_probe_members, connection, listing, probes, skip=listing.member_id))
    evidence: dict[str, Future[Evidence]] = {}

    def look_closer() -> None:
        for member in listing.members:
            if member.started and member.id not in evidence and not _sightings(listing, member, dict(probes)):
                evidence[member.id] = in_background(
                    functools.partial(gather_evidence, member, connection, peer_connection)
                )

    # A member that keeps its probe waiting costs one time-out, not two.
    if not wait([probing], _HEAD_START).done and thorough:
        look_closer()
    probing.result()
    # The first list may come from a member that lags, or that was removed. A healthy voter's is current.
    seen = (sighting for member in listing.members for sighting in _sightings(listing, member, probes))
    current = [sighting.listing.members for sighting in seen if sighting.listing]
    if current and listing.members not in current:
        listing = dataclasses.replace(listing, members=current[0])
        connection = _for_listed(connection, listing)
    _probe_members(connection, listing, probes)
    cluster = _cluster(connection, listing, probes, alarms, blame)
    elsewhere = [member for member in cluster.members if not member.reachable and has_only_a_peer_port(member)]
    cluster = _with_peer_ports(cluster, elsewhere, connection, peer_connection)
    if cluster.has_quorum and not thorough:
        return cluster
    look_closer()
    unseen = [member.id for member in cluster.members if member.started and not member.reachable]
    unseen = [one for one in unseen if all(one != member.id for member in elsewhere)]
    return _with_evidence(
        cluster, {one: evidence[one].result() for one in unseen if not _is_displaced(listing, one, probes)}
    )


def v2_keys(connection: Connection, endpoint: str) -> int | None:
    """How many keys and empty directories the v2 API lists: 0 if it is off, None if that cannot be found out."""
    try:
        page = fetch(connection, endpoint, "/v2/keys/?recursive=true")
        if len(page.body) == MAX_BODY:  # The top level is enough to show that there are some.
            page = fetch(connection, endpoint, "/v2/keys/")
        if page.status == 404:
            return 0
        return sum(_leaves(node) for node in json.loads(page.body)["node"].get("nodes", ()))
    except (QuorateError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def untouched(connection: Connection, endpoint: str) -> bool | None:
    """Whether this is a one-node cluster that nobody has ever stored anything in. None if that cannot be shown."""
    try:
        with connect(connection, endpoint) as client:
            if client.auth_enabled() or len(client.members().members) != 1:
                return False
            if client.revision() != 1 or client.holds_accounts_or_leases():
                return False
    except QuorateError:
        return None
    keys = v2_keys(connection, endpoint)
    return None if keys is None else keys == 0


def _with_short_timeout(connection: Connection) -> Connection:
    if connection.patient:
        return connection
    return dataclasses.replace(connection, timeout=min(connection.timeout, PROBE_SECONDS))


def _for_listed(connection: Connection, listing: Listing) -> Connection:
    return connection.for_members(listing.cluster_id, (member.id for member in listing.members))


def _leaves(node: Mapping[str, Any]) -> int:
    return sum(_leaves(child) for child in node.get("nodes", ())) or 1


def _probe_members(connection: Connection, listing: Listing, probes: dict[str, Probe], skip: str = "") -> None:
    """Fill `probes` until every member has been seen or every URL has been asked.

    `skip` is a member that one of the endpoints is known to reach.
    """

    def unseen() -> list[Member]:
        return [member for member in listing.members if member.started and not _sightings(listing, member, probes)]

    if probes and not unseen():
        return
    advertised = [str(url) for member in unseen() if member.id != skip for url in valid_urls(member.client_urls)]
    futures = [
        in_background(functools.partial(probe, connection, url, listing.cluster_id))
        for url in dict.fromkeys((*connection.endpoints, *advertised))
        if url not in probes
    ]
    for future in as_completed(futures):
        probes[future.result().url] = future.result()
        if not unseen():
            return


def _sightings(listing: Listing, member: Member, probes: Mapping[str, Probe]) -> list[Probe]:
    """The probes that reached this very member, the healthy ones first."""
    seen = [found for found in probes.values() if _is_member(listing, member, found)]
    return sorted(seen, key=lambda found: not found.healthy)


def _is_member(listing: Listing, member: Member, found: Probe) -> bool:
    if not found.status or found.status.member_id != member.id:
        return False
    if found.status.cluster_id not in ("", listing.cluster_id):
        return False
    # A founder with default settings has the same IDs as a stray etcd on this host. Only the member list differs.
    alone = found.listing is not None and len(found.listing.members) == 1 and len(listing.members) > 1
    on_this_host = any(url.is_loopback or url.is_wildcard for url in valid_urls([found.url]))
    return not (alone and on_this_host and member.id == DEFAULT_MEMBER_ID)


def _cluster(
    connection: Connection, listing: Listing, probes: Mapping[str, Probe], ask_alarms: bool, blame: bool
) -> Cluster:
    best = {member.id: next(iter(_sightings(listing, member, probes)), None) for member in listing.members}
    seen = [found for found in best.values() if found]
    statuses = [found.status for found in seen if found.healthy and found.status]
    leader = max(statuses, key=lambda status: (bool(status.leader), status.raft_term)).leader if statuses else ""
    alarms = _alarms(connection, seen, ask_alarms)
    members = tuple(_member(member, best[member.id], probes, alarms if blame else ()) for member in listing.members)
    denied = next((found.denied for found in seen if found.denied), "")
    downgrade_target = max((status.downgrade_target for status in statuses), default="")
    cluster = Cluster(listing.cluster_id, members, leader, alarms, denied, downgrade_target=downgrade_target)
    return cluster if cluster.has_quorum else dataclasses.replace(cluster, leader="")


def _alarms(connection: Connection, seen: Sequence[Probe], ask: bool) -> tuple[Alarm, ...]:
    sources = [found for found in seen if found.healthy] or seen
    statuses = [found.status for found in sources if found.status and minor(found.status.version) >= STATUS_HAS_ALARMS]
    alarms: Sequence[Alarm] = ()
    if statuses:
        alarms = max(statuses, key=lambda status: (bool(status.cluster_id), status.raft_applied_index)).alarms
    elif ask and sources and sources[0].healthy:
        try:
            with connect(connection, sources[0].url) as client:
                alarms = client.alarms()
        except EtcdError:
            alarms = ()
    return tuple(sorted(alarms, key=lambda alarm: (alarm.kind, alarm.member_id)))


def _member(member: Member, found: Probe | None, probes: Mapping[str, Probe], alarms: Sequence[Alarm]) -> Member:
    if not (found and found.status):
        return dataclasses.replace(member, error=_why_unseen(member, probes))
    status = found.status
    corrupt = Alarm(member.id, "CORRUPT") in alarms
    return dataclasses.replace(
        member,
        reachable=True,
        healthy=found.healthy and not corrupt,
        error=CORRUPT if corrupt else found.error,
        version=status.version,
        db_size=status.db_size,
        db_size_in_use=status.db_size_in_use,
        raft_term=status.raft_term,
        raft_index=status.raft_index,
        raft_applied_index=status.raft_applied_index,
        revision=status.revision,
        endpoint=found.url,
        unknown=found.unknown,
    )


def _is_displaced(listing: Listing, member_id: str, probes: Mapping[str, Probe]) -> bool:
    """Whether another etcd answers at the member's URL, whose health says nothing of the member's."""
    urls = [str(url) for member in listing.members if member.id == member_id for url in valid_urls(member.client_urls)]
    return any(probes[url].status for url in urls if url in probes)


def _with_peer_ports(
    cluster: Cluster, members: Sequence[Member], connection: Connection, peer_connection: Connection
) -> Cluster:
    ask = functools.partial(ask_peer_port, connection, peer_connection, cluster)
    asking = {member.id: in_background(functools.partial(ask, member)) for member in members}
    answers = {member_id: future.result() for member_id, future in asking.items()}

    def judged(member: Member) -> Member:
        answer = answers.get(member.id)
        if not answer:
            return member
        error = f"it advertises {', '.join(member.client_urls)}, which no other host can use, and {answer.remark}"
        return dataclasses.replace(member, unknown=answer.may_run, silent=answer.silent, error=error)

    voting = tuple(member_id for member_id, answer in answers.items() if answer.votes)
    return dataclasses.replace(cluster, members=tuple(map(judged, cluster.members)), voting_unseen=voting)


def _with_evidence(cluster: Cluster, evidence: Mapping[str, Evidence]) -> Cluster:
    def judged(member: Member) -> Member:
        found = evidence.get(member.id)
        if not found:
            return member
        error = f"{member.error.rstrip('.')}. {found.remark}" if found.remark else member.error
        return dataclasses.replace(member, unknown=member.unknown or found.unknown, silent=found.silent, error=error)

    shown = [found.quorum for found in evidence.values() if found.quorum]
    shown += [f"{voter.name} has a leader" for voter in cluster.voters if voter.reachable and voter.unknown]
    members = tuple(map(judged, cluster.members))
    return dataclasses.replace(
        cluster, members=members, quorum_evidence=shown[0] if shown and not cluster.has_quorum else ""
    )


def _why_unseen(member: Member, probes: Mapping[str, Probe]) -> str:
    if not member.started:
        return "it has never started"
    causes = []
    for found in (probes[url] for url in map(str, valid_urls(member.client_urls)) if url in probes):
        other = found.status
        if other:
            identity = f"member {other.member_id}, cluster {other.cluster_id or '?'}"
            causes.append(f"{found.url}: another etcd answers there ({identity}).")
        else:
            causes.append(found.error)
    return " ".join(causes) or "it does not answer at any client URL that this host can use"
