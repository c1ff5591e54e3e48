"""Which errors of an API server only follow from another error."""

from __future__ import annotations

from ....module_utils._model.findings import Finding, FindingCode
from ....module_utils._model.kubernetes.desired_endpoints import is_local_only
from ..hosts.world import Host, World
from ..tls import trust

# With these findings, the server cannot reach etcd.
_OF_ENDPOINTS: set[FindingCode] = {"apiserver-peer-port", "apiserver-stale", "apiserver-locked-out"}
OF_SERVERS: set[FindingCode] = {
    *_OF_ENDPOINTS,
    "unreadable-apiserver",
    "shadowed-manifest",
    "certificate-expiry",
    "apiserver-stopped",
    "apiserver-down",
}
# With these findings, the member on that host does not serve.
_OF_A_MEMBER: set[FindingCode] = {
    "certificate",
    "blocked-peer-port",
    "unstarted-voter",
    "lost-data",
    "moved",
    "removed-member",
    "foreign-data",
    "member-down",
}


def explains_server_error(world: World, cause: Finding, error: Finding, halts: bool) -> bool:
    """Whether an API server's `error` follows from `cause`.

    `halts` says that `cause` concerns the whole group, or that the cluster has no quorum.
    """
    if error.code in ("apiserver-stale", "apiserver-stopped"):
        return halts
    if error.code not in ("apiserver-locked-out", "apiserver-down"):
        return False
    host = next(server for server in world.servers if server.name == error.host)
    if halts or _has_lost_its_member(host, cause):
        return True
    if error.code == "apiserver-locked-out":
        return cause.code in ("blocked-client-port", "certificate")
    return _explains_outage(world, host, cause)


def _has_lost_its_member(host: Host, cause: Finding) -> bool:
    """Whether the member on the server's host is down, and the server uses no other or is away with its host."""
    if cause.host != host.name or cause.code not in _OF_A_MEMBER:
        return False
    return not host.seen or is_local_only(host.apiserver)


def _explains_outage(world: World, host: Host, cause: Finding) -> bool:
    server = host.apiserver
    if not host.seen:
        return False
    # A server must write to etcd before it gets ready.
    if cause.code == "alarm":
        return True
    if cause.code in ("blocked-client-port", "certificate", "member-down"):
        return any(server.are_all_dead(urls) for urls in server.endpoint_lists)
    if cause.host != host.name:
        return False
    if cause.code == "certificate-expiry":
        certificates = map(trust.first_of, server.own_certificates.values())
        return any(certificate and certificate.not_after <= world.now for certificate in certificates)
    return cause.code in (*_OF_ENDPOINTS, "shadowed-manifest")
