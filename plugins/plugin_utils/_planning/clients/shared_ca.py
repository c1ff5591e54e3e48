"""Keeping a cluster for Kubernetes' events on the main cluster's CA, without which an API server cannot use it."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.record import Rotation
from ..._analysis.core import pki
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.apiserver_lists import has_main_clusters_files
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host, World
from ..._analysis.tls.shared_ca import (
    ca_to_move_to,
    cas_of_other_clusters,
    cas_to_share,
    main_clusters_cas,
    shares_by_default,
)
from ..core.steps import Draft

_ONE_CA = "An API server has one CA file and one client certificate for all its etcd clusters."
_OWN_CA = "For a cluster with a CA of its own, set etcd_tls=generate."


def bundle_for_new_cluster(world: World) -> str:
    """Empty where the new cluster does not share a CA."""
    return pki.bundle_of(cas_to_share(world))


def check_new_cluster(draft: Draft) -> None:
    """A cluster that should share the main cluster's CA, and cannot, would be of no use to its API servers."""
    world = draft.world
    group = world.options.group
    if not shares_by_default(world):
        return
    if not main_clusters_cas(world):
        raise Refusal(
            f"{group}: The main cluster on these hosts has no mutual TLS, so its API servers have no certificate for "
            "this one. First run quorate.etcd.enable_tls on the main cluster, or create this one with "
            f"etcd_tls=disabled. {_OWN_CA}",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    if not cas_to_share(world):
        raise Refusal(
            f"{group}: {_ONE_CA} So this cluster needs the CA of the main cluster on these hosts, and no host has that "
            f"CA's key. Give it in etcd_ca_cert and etcd_ca_key. {_OWN_CA}",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    draft.warn(
        f"{group}: This cluster shares the CA of the main cluster on these hosts, so that an API server can use both. "
        "Every client of one can connect to the other."
    )


def ca_for_rotation(world: World, placement: Placement) -> pki.Certificate | None:
    """The CA that a rotation must move to. None where the cluster is free to choose."""
    if not cas_to_share(world):
        return None
    new = ca_to_move_to(world, placement)
    if not new:
        raise Refusal(
            f"{world.options.group}: This cluster shares the CA of the main cluster on these hosts. {_ONE_CA} First "
            f"begin the rotation there, and then run this again. {_OWN_CA}",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    return new


def require_ready_to_finish(placement: Placement, servers: Sequence[Host], rotation: Rotation) -> None:
    """The main cluster moves the API servers to the new CA. It must be the last to drop the old one."""
    for host in servers:
        if has_main_clusters_files(host, placement):
            _require_server_moved(host, rotation)
        else:
            _require_other_clusters_moved(placement, host, rotation)


def _require_server_moved(host: Host, rotation: Rotation) -> None:
    server = host.apiserver
    trusts_new_ca = set(pki.read_all(rotation.new)) <= set(pki.read_all(server.ca_pem))
    if not trusts_new_ca or not pki.issuer_of(server.cert_pem, rotation.new) or server.restart_owed:
        raise Refusal(
            f"{host.name}: This API server is not on the new CA yet, and gets its certificates from the cluster in "
            "--etcd-servers. First bring that cluster to the same CA with quorate.etcd.rotate_ca, or restart the "
            "server if its files have that CA already.",
            code=RefusalCode.UNFINISHED_WORK,
        )


def _require_other_clusters_moved(placement: Placement, host: Host, rotation: Rotation) -> None:
    late = [url for url, ca in cas_of_other_clusters(host, placement).items() if ca.fingerprint in rotation.old]
    if late:
        raise Refusal(
            f"{host.name}: This API server also uses the etcd cluster at {listed(late)}, which still has certificates "
            "from the old CA. First finish the rotation there: run quorate.etcd.rotate_ca with that cluster's "
            "etcd_service or etcd_group, and with etcd_rotate_ca_finish=true.",
            code=RefusalCode.UNFINISHED_WORK,
        )
