"""The CA that an API server's etcd clusters must share: the main one's, and those of its overrides."""

from __future__ import annotations

from ....module_utils._model.kubernetes.events_cluster import MAIN_CLUSTERS_CA
from ..core import pki
from ..core.pki import Certificate
from ..hosts.apiserver_lists import foreign_lists
from ..hosts.placement import Placement
from ..hosts.world import Host, World
from . import trust


def main_clusters_cas(world: World) -> str | None:
    """The main cluster's CAs, if this is a cluster for events beside one. Otherwise None.

    The text is empty if the main cluster has no TLS.
    """
    found = [
        host.node.certificates.pems[MAIN_CLUSTERS_CA]
        for host in world.seen
        if MAIN_CLUSTERS_CA in host.node.certificates.pems
    ]
    if not found:
        return None
    return pki.bundle_of(ca for text in found for ca in pki.read_all(text))


def shares_by_default(world: World) -> bool:
    """Whether this cluster takes the main cluster's CA. etcd_tls and etcd_ca_cert can each name another source."""
    return world.options.tls == "auto" and not world.options.ca_cert and main_clusters_cas(world) is not None


def cas_to_share(world: World) -> list[Certificate]:
    """The main cluster's CAs whose keys are on the hosts. During a rotation there, the new one comes last."""
    if not shares_by_default(world):
        return []
    return [ca for ca in pki.read_all(main_clusters_cas(world) or "") if trust.signer_for(ca, world)]


def ca_to_move_to(world: World, placement: Placement) -> Certificate | None:
    """The main cluster's newest CA, unless the members have their certificates from it already."""
    cas = cas_to_share(world)
    if cas and not all(pki.issuer_of(chain, cas[-1].pem) for chain in trust.server_chains(placement)):
        return cas[-1]
    return None


def cas_of_other_clusters(host: Host, placement: Placement) -> dict[str, Certificate]:
    """For each endpoint of the API server's other clusters, the CA in the server's CA file that signed it."""
    server = host.apiserver
    needed = {}
    for urls in foreign_lists(host, placement):
        for url in urls:
            issuer = pki.issuer_of(server.etcd_certificates.get(url, ""), server.ca_pem)
            if issuer:
                needed[url] = issuer
    return needed
