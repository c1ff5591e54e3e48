"""Whether an API server and the members trust each other's certificates."""

from __future__ import annotations

from . import pki, trust
from .placement import Placement
from .world import Host, World

# The phases of a rotation in which clients are to use the new CA.
_ON_NEW_CA = ("trusted", "finishing", "replacing")


def lacks_trust(placement: Placement, host: Host) -> bool:
    """Whether its CA file fails a member's certificate, or does not suit the phase of a rotation."""
    bundle, rotation = host.apiserver.ca_pem, placement.record.rotation
    has = {ca.fingerprint for ca in pki.read_all(bundle)}
    coming = (
        {ca.fingerprint for ca in pki.read_all(rotation.new)} if rotation and rotation.phase in _ON_NEW_CA else set()
    )
    if not coming <= has or has & set(trust.dropped_cas(rotation)):
        return True
    return any(not pki.issuer_of(chain, bundle) for chain in trust.server_chains(placement))


def client_faults(world: World, placement: Placement, host: Host) -> list[str]:
    server, rotation = host.apiserver, placement.record.rotation
    bundle = rotation.new if rotation and rotation.phase in _ON_NEW_CA else staying_cas(placement)
    return trust.faults(server.cert_pem, bundle, world.now, key_matches=server.key_matches, usages=["clientAuth"])


def staying_cas(placement: Placement) -> str:
    gone = trust.dropped_cas(placement.record.rotation)
    return pki.bundle_of(ca for ca in pki.read_all(trust.client_bundle(placement)) if ca.fingerprint not in gone)
