"""Which of an API server's endpoint lists follow a cluster, and what they should hold. No I/O."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..._base.urls import Url, same_urls, schemes_of, valid_urls, with_scheme
from .apiserver import ApiServer


@dataclass(frozen=True)
class DesiredEndpoints:
    endpoints: tuple[str, ...]
    overrides: tuple[tuple[str, ...], ...]
    # --etcd-servers is a list of this cluster's members, or is to become one.
    follows: bool
    # It names another cluster, or one that cannot be told, and no override names this one.
    switches: bool


def desired_endpoints(
    server: ApiServer,
    *,
    endpoints: Sequence[str],
    cluster_id: str,
    member_urls: Sequence[str],
    switch: bool = False,
    scheme: str = "",
) -> DesiredEndpoints:
    """The lists after an update. `switch` also gives up a socket or an SQL address.

    A `scheme` is for every list that leads to this cluster, also through loopback or a load balancer.
    """
    known = (*member_urls, *endpoints)
    main, *others = _lists(server)
    switches = not uses_cluster(server, cluster_id=cluster_id, member_urls=known) and (switch or not main.is_opaque)
    follows = switches or main.follows(cluster_id, known, endpoints)

    def updated(one: _EndpointList) -> tuple[str, ...]:
        urls = one.updated(endpoints) if one.follows(cluster_id, known, endpoints) else one.urls
        return _in_scheme(urls, scheme) if scheme and one.names(cluster_id, known) else urls

    return DesiredEndpoints(
        tuple(endpoints) if switches else updated(main), tuple(map(updated, others)), follows, switches
    )


def needs_update(
    server: ApiServer, *, endpoints: Sequence[str], cluster_id: str, member_urls: Sequence[str], scheme: str = ""
) -> bool:
    """Whether `update` has work to do: a list to change, a restart to finish or kubeadm's copy to fix."""
    if not server.path:
        return False
    goal = desired_endpoints(server, endpoints=endpoints, cluster_id=cluster_id, member_urls=member_urls, scheme=scheme)
    ours = uses_cluster(server, cluster_id=cluster_id, member_urls=(*member_urls, *endpoints))
    edits = (goal.endpoints, goal.overrides) != (server.endpoints, server.overrides)
    owes_restart = ours and server.restart_owed
    kubeadm_is_stale = goal.follows and server.kubeadm_stale
    return edits or owes_restart or kubeadm_is_stale


def uses_cluster(server: ApiServer, *, cluster_id: str, member_urls: Sequence[str]) -> bool:
    """Whether --etcd-servers or an override names this cluster."""
    return any(item.names(cluster_id, member_urls) for item in _lists(server))


def uses_load_balancer(server: ApiServer, goal: DesiredEndpoints, cluster_id: str) -> bool:
    """Whether it reaches the cluster and keeps its endpoints. A loopback address that is meant as such counts too."""
    reaches_cluster = bool(cluster_id) and server.cluster_id == cluster_id
    return reaches_cluster and not goal.follows and goal.overrides == server.overrides


def is_local_only(server: ApiServer) -> bool:
    """Whether --etcd-servers has loopback addresses alone, as beside kubeadm's stacked etcd."""
    return bool(server.endpoints) and all(map(_is_loopback, server.endpoints))


def address(endpoint: str) -> Url | None:
    """The TCP address of an endpoint. etcd's client also takes one with no scheme."""
    return next(iter(valid_urls([endpoint if "://" in endpoint else f"http://{endpoint}"])), None)


def shares_address(endpoints: Iterable[str], member_urls: Iterable[str]) -> bool:
    """Whether an endpoint is a member's, whatever its scheme. A port registered on localhost counts on every host."""
    members = [url for url in map(address, member_urls) if url]
    hosts = {url.host for url in members}
    known = {(url.host, url.port) for url in members}
    known |= {(host, url.port) for url in members if url.is_loopback or url.is_wildcard for host in hosts}
    return any(url and (url.host, url.port) in known for url in map(address, endpoints))


@dataclass(frozen=True)
class _EndpointList:
    server: ApiServer
    urls: tuple[str, ...]
    cluster_id: str

    @property
    def is_opaque(self) -> bool:
        """A socket or an SQL address, behind which no member list can be told."""
        return bool(self.urls) and all("://" in url and not url.lower().startswith("http") for url in self.urls)

    def names(self, cluster_id: str, member_urls: Sequence[str]) -> bool:
        if self.cluster_id and cluster_id:
            return self.cluster_id == cluster_id
        return shares_address(self.urls, member_urls)

    def follows(self, cluster_id: str, member_urls: Sequence[str], endpoints: Sequence[str] = ()) -> bool:
        """A loopback address that a member also advertises is still a choice, unless it is among the `endpoints`."""
        remote = [self.resolved(url) for url in self.urls if not _is_loopback(url)]
        direct = shares_address(remote, member_urls) or shares_address(self.urls, endpoints)
        return self.names(cluster_id, member_urls) and (direct or set(self.urls) <= set(self.server.dead))

    def resolved(self, url: str) -> str:
        return self.server.aliases.get(url, url)

    def updated(self, endpoints: Sequence[str]) -> tuple[str, ...]:
        """Entries that stay keep their place and spelling. So does a working loopback address among the members."""
        kept = [url for url in self.urls if self.stays(url, endpoints)]
        urls = (*kept, *(endpoint for endpoint in endpoints if not any(self.reaches(url, endpoint) for url in kept)))
        # kube-apiserver uses the first endpoint's scheme for all of them.
        is_mixed = len(schemes_of(urls)) > 1 and len(schemes_of(endpoints)) == 1
        return with_scheme(urls, *schemes_of(endpoints)) if is_mixed else urls

    def stays(self, url: str, endpoints: Sequence[str]) -> bool:
        if any(self.reaches(url, endpoint) for endpoint in endpoints):
            return True
        if not _is_loopback(url) or any(map(_is_loopback, endpoints)):
            return False
        return bool(self.cluster_id) and url not in self.server.dead

    def reaches(self, url: str, endpoint: str) -> bool:
        return same_urls([url], [endpoint]) or same_urls([self.resolved(url)], [endpoint])


def _lists(server: ApiServer) -> list[_EndpointList]:
    lists = [_EndpointList(server, server.endpoints, server.cluster_id)]
    # A server that has not been probed has no cluster IDs for its overrides.
    cluster_ids = iter(server.override_cluster_ids)
    for urls in server.overrides:
        lists.append(_EndpointList(server, urls, next(cluster_ids, "")))
    return lists


def _in_scheme(urls: Sequence[str], scheme: str) -> tuple[str, ...]:
    """An endpoint with no scheme gets one: its meaning would change along with the server's certificate flags."""
    return with_scheme((url if "://" in url else f"{scheme}://{url}" for url in urls), scheme)


def _is_loopback(endpoint: str) -> bool:
    url = address(endpoint)
    return bool(url and url.is_loopback)
