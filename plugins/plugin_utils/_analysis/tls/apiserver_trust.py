"""Whether an API server and the members trust each other's certificates."""

from __future__ import annotations

import itertools

from ....module_utils._model.kubernetes.desired_endpoints import shares_address
from ....module_utils._model.record import RotationPhase
from ..core import pki
from ..hosts.placement import Placement
from ..hosts.world import Host, World
from . import trust

# The phases of a rotation in which clients are to use the new CA.
_ON_NEW_CA = (RotationPhase.TRUSTED, RotationPhase.FINISHING, RotationPhase.REPLACING)


def own_endpoints_of(host: Host, placement: Placement) -> list[str]:
    """The API server's endpoints, also of its overrides, that lead to this cluster."""
    server = host.apiserver
    # An override's cluster ID may be unknown.
    cluster_ids = itertools.chain([server.cluster_id], server.override_cluster_ids, itertools.repeat(""))
    own: list[str] = []
    for urls, cluster_id in zip((server.endpoints, *server.overrides), cluster_ids):
        if cluster_id == placement.cluster.id or shares_address(urls, placement.urls):
            own += urls
    return own


def is_plain(host: Host, placement: Placement) -> bool:
    """Whether it reaches this cluster over HTTP. An endpoint with no scheme uses TLS if there are files for it."""
    has_files = host.apiserver.ca_file or host.apiserver.cert_file
    for url in own_endpoints_of(host, placement):
        if url.lower().startswith("http:"):
            return True
        if "://" not in url and not has_files:
            return True
    return False


def lacks_trust(placement: Placement, host: Host) -> bool:
    """Whether its CA file fails a member's certificate, or does not suit the phase of a rotation."""
    bundle = host.apiserver.ca_pem
    rotation = placement.record.rotation
    has = {ca.fingerprint for ca in pki.read_all(bundle)}
    coming = (
        {ca.fingerprint for ca in pki.read_all(rotation.new)} if rotation and rotation.phase in _ON_NEW_CA else set()
    )
    if not coming <= has or has & cas_that_leave_clients(placement):
        return True
    return any(not pki.issuer_of(chain, bundle) for chain in trust.server_chains(placement))


def client_faults(world: World, placement: Placement, host: Host) -> list[str]:
    server = host.apiserver
    rotation = placement.record.rotation
    bundle = rotation.new if rotation and rotation.phase in _ON_NEW_CA else staying_cas(placement)
    return trust.faults(server.cert_pem, bundle, world.now, key_matches=server.key_matches, usages=["clientAuth"])


def staying_cas(placement: Placement) -> str:
    gone = trust.dropped_cas(placement.record.rotation)
    return pki.bundle_of(ca for ca in pki.read_all(trust.client_bundle(placement)) if ca.fingerprint not in gone)


def cas_that_leave_clients(placement: Placement) -> set[str]:
    """The fingerprints of the dropped CAs that no member serves any more. A client still needs the others."""
    dropped = set(trust.dropped_cas(placement.record.rotation))
    if not dropped:
        return dropped
    seen = {placed.member.id for placed in placement.members}
    # A member that cannot be seen may serve a certificate from any CA.
    if any(member.started and member.id not in seen for member in placement.cluster.members):
        return set()
    bundle = trust.client_bundle(placement)
    issuers = (pki.issuer_of(chain, bundle) for chain in trust.server_chains(placement))
    return dropped - {issuer.fingerprint for issuer in issuers if issuer}
