"""Which host is which member, and what state each host is in."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

from ....module_utils._base.urls import Url, is_loopback, valid_urls, with_scheme
from ....module_utils._model.members.cluster import Cluster, Member
from ....module_utils._model.members.match import fits
from ....module_utils._model.record import Record, Removal, TlsMovePhase
from .candidates import CandidateCluster, find_candidates
from .health import judged
from .identity import address_of, answers_to, desired_name, inventory_address
from .world import Host, World

_KEPT_REMOVALS = 200


class State(Enum):
    # It holds its member's data, whether etcd runs or not.
    MEMBER = auto()
    # A member is registered for it that has never started, or is only a learner, and it has no data of that member.
    REGISTERED = auto()
    # It is a voter that has run, and the data is gone.
    LOST = auto()
    # It holds its member's data, and no longer has the member's address.
    MOVED = auto()
    OUTSIDE = auto()
    # It was not observed.
    AWAY = auto()


class StaleData(Enum):
    """Data on a host that is not that of its member."""

    NONE = auto()
    DISPOSABLE = auto()
    # It is the data of a member that this cluster has removed.
    FORMER = auto()
    FOREIGN = auto()


@dataclass(frozen=True)
class HostPlace:
    host: Host
    state: State
    member: Member | None = None
    stale_data: StaleData = StaleData.NONE


@dataclass(frozen=True)
class PlacedMember:
    """A host that holds its member's data."""

    host: Host
    member: Member


@dataclass(frozen=True)
class Placement:
    # It has no ID where the hosts know of no cluster.
    cluster: Cluster
    places: tuple[HostPlace, ...]
    record: Record
    rivals: tuple[CandidateCluster, ...] = ()
    # Clusters that a restore has replaced by this one, and that have a quorum all the same.
    returned: tuple[CandidateCluster, ...] = ()

    @property
    def members(self) -> tuple[PlacedMember, ...]:
        return tuple(
            PlacedMember(place.host, place.member)
            for place in self.places
            if place.member and place.state is State.MEMBER
        )

    @property
    def urls(self) -> tuple[str, ...]:
        """Every URL that is or was this cluster's."""
        entries: list[Member | Removal] = [*self.cluster.members, *self.record.removals]
        urls = [url for entry in entries for url in (*entry.client_urls, *entry.peer_urls)]
        if self.record.address_move:
            urls += (url for moved in self.record.address_move.members for url in moved.old_client_urls)
        return tuple(dict.fromkeys(urls))

    @property
    def with_moved_members(self) -> Placement:
        """This placement, in which a host that has its member's data is a member whatever its address."""
        places = (replace(one, state=State.MEMBER) if one.state is State.MOVED else one for one in self.places)
        return replace(self, places=tuple(places))

    def place_of(self, member: Member) -> HostPlace | None:
        return next((place for place in self.places if place.member and place.member.id == member.id), None)

    def where(self, member: Member) -> str:
        place = self.place_of(member)
        return place.host.name if place else member.label

    def removal_of(self, host: Host) -> Removal | None:
        """The removal that keeps `cluster` from bringing this host back."""

        def names_host(removal: Removal) -> bool:
            if removal.host:
                return removal.host == host.name
            return any(_is_at(host, url, ()) for url in valid_urls(removal.peer_urls))

        return next((removal for removal in reversed(self.record.removals) if names_host(removal)), None)


def place_hosts(world: World) -> Placement:
    found = find_candidates(world)
    candidate = found.chosen
    cluster = candidate.cluster if candidate else Cluster("", ())
    holders = {host.name for host in candidate.hosts} if candidate else set()
    cluster = judged(world, _without_false_answers(world, cluster, holders))
    record = _record(world, cluster.id)
    cluster = _as_clients_should_dial(cluster, record, candidate.hosts if candidate else ())
    members = _match(world, cluster, holders)
    places = tuple(_place(world, host, members.get(host.name), cluster, holders) for host in world.hosts)
    return Placement(cluster, places, record, found.rivals, found.returned)


def joined_removals(earlier: Iterable[Removal], later: Iterable[Removal]) -> tuple[Removal, ...]:
    """One entry for each member, or for each host where there was no member."""
    entries = {removal.id or removal.host: removal for removal in (*earlier, *later)}
    return tuple(entries.values())[-_KEPT_REMOVALS:]


def _record(world: World, cluster_id: str) -> Record:
    """The newest copy of the record, with the removals of all copies.

    If two hosts were away in turn, the newest copy may lack a removal that an older one has.
    """
    copies = [host.node.record for host in world.seen if host.node.record.cluster_id == cluster_id]
    newest = max(copies, key=lambda record: record.serial, default=Record(cluster_id))
    known = {removal.id or removal.host for removal in newest.removals}
    missed = [removal for copy in copies for removal in copy.removals if (removal.id or removal.host) not in known]
    removals = joined_removals(missed, newest.removals)
    return newest if removals == newest.removals else replace(newest, serial=newest.serial + 1, removals=removals)


def _as_clients_should_dial(cluster: Cluster, record: Record, hosts: Iterable[Host]) -> Cluster:
    """Between the two runs of `enable_tls` the members advertise http, for the clients that have no certificate yet."""
    serves_both = record.tls_move and record.tls_move.phase in (TlsMovePhase.BOTH, TlsMovePhase.FINISHING)
    if not serves_both or not all(host.node.setup.settings.get("ETCD_CERT_FILE") for host in hosts):
        return cluster
    members = (replace(member, client_urls=with_scheme(member.client_urls, "https")) for member in cluster.members)
    return replace(cluster, members=tuple(members))


def _without_false_answers(world: World, cluster: Cluster, holders: set[str]) -> Cluster:
    """Mark a member as down if another cluster answers in its place.

    A wiped founder that starts again as `new` gets its old IDs, and so looks like the member that it was.
    """

    def ids_on(hosts: Iterable[Host]) -> set[str]:
        return {host.node.data.member_id for host in hosts if host.node.data.cluster_id == cluster.id}

    outsiders = [host for host in world.seen if host.name not in holders and not host.node.data.disposable]
    only_outside = ids_on(outsiders) - ids_on(host for host in world.seen if host.name in holders)

    def corrected(member: Member) -> Member:
        if member.id not in only_outside:
            return member
        # A member on localhost shares its IDs with any other etcd on localhost, and the survey tells those apart.
        if any(url.is_loopback for url in valid_urls(member.peer_urls)):
            return member
        error = "another cluster answers in its place"
        return replace(member, healthy=False, reachable=False, unknown=False, error=error)

    return replace(cluster, members=tuple(map(corrected, cluster.members)))


def _match(world: World, cluster: Cluster, holders: set[str]) -> dict[str, Member]:
    """Match hosts to members: first by the ID on the host's disk, then by peer URL, then by exact name."""
    matched = {}
    for host in world.seen:
        member = cluster.member(host.node.data.member_id)
        if not member or host.node.data.cluster_id != cluster.id:
            continue
        if host.name in holders or not member.started:
            matched[host.name] = member

    def by_url(host: Host, member: Member) -> bool:
        return any(_is_at(host, url, resolved(world, url.host)) for url in valid_urls(member.peer_urls))

    def by_name(host: Host, member: Member) -> bool:
        # A healthy member at another address belongs to another host, which only has the same name.
        return fits(member, name=desired_name(host) or host.name) and not (member.healthy and host.seen)

    tests: tuple[Callable[[Host, Member], bool], ...] = (by_url, by_name)
    for test in tests:
        for host in world.hosts:
            if host.name in matched:
                continue
            found = [member for member in cluster.members if member not in matched.values() and test(host, member)]
            if len(found) == 1:
                matched[host.name] = found[0]
    return matched


def _place(world: World, host: Host, member: Member | None, cluster: Cluster, holders: set[str]) -> HostPlace:
    data = host.node.data
    if not host.seen:
        return HostPlace(host, State.AWAY, member)
    is_this_clusters = data.cluster_id == cluster.id and (host.name in holders or data.disposable)
    stale_data = _stale_data(host, is_this_clusters)
    if not member:
        return HostPlace(host, State.OUTSIDE, None, stale_data)
    # A member that has run cannot have empty data, even if the IDs are right.
    was_wiped = data.disposable and member.started
    if is_this_clusters and data.member_id == member.id and not was_wiped:
        state = State.MOVED if _has_moved(world, host, member) else State.MEMBER
        return HostPlace(host, state, member)
    state = State.LOST if member.started and not member.is_learner else State.REGISTERED
    return HostPlace(host, state, member, stale_data)


def _stale_data(host: Host, is_this_clusters: bool) -> StaleData:
    """What the host's data is, supposing that it is not the data of the host's member."""
    if not host.node.data.exists:
        return StaleData.NONE
    if host.node.data.disposable:
        return StaleData.DISPOSABLE
    return StaleData.FORMER if is_this_clusters else StaleData.FOREIGN


def _has_moved(world: World, host: Host, member: Member) -> bool:
    urls = [url for url in valid_urls(member.peer_urls) if not url.is_loopback and not url.is_wildcard]
    if not urls or any(url.host == host.options.address for url in urls):
        return False
    # A container's address is not its host's.
    if host.node.setup.unmanaged and (host.node.setup.own_network or not host.node.setup.pid):
        return False
    network = host.node.network
    if host.options.address:
        desired = network.own_address(host.options.address)
        return not desired or all(network.own_address(url.host) != desired for url in urls)
    sightings = sightings_by_others(world, host, member) or [member]
    # A member that answers while no etcd runs here is on another machine. A clone shares that machine's name.
    runs_elsewhere = not host.node.is_running and any(seen.is_identified for seen in sightings)
    if runs_elsewhere and not any(_is_found_at(world, host, url.host) for url in urls):
        return True
    if any(leads_to(world, host, url.host) for url in urls) or not address_of(host):
        return False
    if host.node.has_left_address or any(is_taken_from(world, host, url.host) for url in urls):
        return True
    # Behind NAT a host never owns its address. It has moved only if the other hosts cannot reach it there.
    # Where no etcd runs, whatever answers at the address is another machine.
    return not any(seen.reachable or (seen.unknown and host.node.setup.pid) for seen in sightings)


def leads_to(world: World, host: Host, name: str) -> bool:
    """Whether this host is found at the address or DNS name, or takes the name for its own."""
    # Debian maps a host's own name to 127.0.1.1.
    is_own_name = any(map(is_loopback, host.node.network.resolved.get(name, ())))
    return (is_own_name and name not in host.node.lost_listeners) or _is_found_at(world, host, name)


def _is_found_at(world: World, host: Host, name: str) -> bool:
    """Whether this host owns the address or DNS name, or the inventory says that it is reached there."""
    if name in host.node.lost_listeners:
        return False
    found = {name, *resolved(world, name)}
    if found & {inventory_address(host), *resolved(world, inventory_address(host))}:
        return True
    return answers_to(host, name, found)


def is_taken_from(world: World, host: Host, address: str) -> bool:
    """Whether this host has lost the address for certain: its etcd is set to listen there, or another host has it."""
    others = (other for other in world.seen if other is not host)
    return address in host.node.lost_listeners or any(address in other.node.network.addresses for other in others)


def sightings_by_others(world: World, host: Host, member: Member) -> list[Member]:
    views = [other.node.cluster for other in world.seen if other is not host and other.node.cluster]
    return [seen for seen in (view.member(member.id) for view in views) if seen]


def _is_at(host: Host, url: Url, addresses: tuple[str, ...]) -> bool:
    return answers_to(host, url.host, addresses) and host.options.peer_port in (0, url.port)


def resolved(world: World, name: str) -> tuple[str, ...]:
    """What any host's resolver gives for a DNS name."""
    return tuple(address for host in world.seen for address in host.node.network.resolved.get(name, ()))
