"""How the peer port tells a member from a client that has a certificate from the same CA."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._model.releases import PEER_HOSTNAME_CHECK, PEER_HOSTNAME_CHECK_IN_YAML
from ....module_utils._model.versions import parse_version
from ..hosts.world import Host

ALLOWED_HOSTNAME = "ETCD_PEER_CERT_ALLOWED_HOSTNAME"
ALLOWED_CN = "ETCD_PEER_CERT_ALLOWED_CN"
# Only peer certificates get this DNS name, which no host can have. A common name is not used for this, because etcd
# takes it as a user name, and the gateway refuses it once authentication is on.
PEER_NAME = "peer.etcd.invalid"
# kubeadm puts this name into the members' certificates, also at a join and at a renewal, and into no client's.
KUBEADM_PEER_NAME = "localhost"


def limits_peers(settings: Mapping[str, str | None]) -> bool:
    return bool(settings.get(ALLOWED_HOSTNAME) or settings.get(ALLOWED_CN))


def can_limit_peers(host: Host, version: str) -> bool:
    """Whether this etcd reads ALLOWED_HOSTNAME. A version that is not known yet counts as a current one."""
    first = PEER_HOSTNAME_CHECK_IN_YAML if host.node.setup.config_is_yaml else PEER_HOSTNAME_CHECK
    return not version or parse_version(version) >= first


def manages_peer_names(host: Host) -> bool:
    """Whether this collection issues the peer certificates, and the operator has not said whom the port admits."""
    if host.options.tls == "provided" or host.node.setup.settings.get(ALLOWED_CN):
        return False
    return not {ALLOWED_HOSTNAME, ALLOWED_CN} & set(host.options.settings)
