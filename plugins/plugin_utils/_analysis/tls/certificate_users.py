"""The clients that can be seen from the hosts, and that etcd's authentication knows by their certificates."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ....module_utils._model.settings.tls_files import TlsFiles
from ....module_utils._model.settings.value_checks import is_true
from ....module_utils._model.setup import in_force
from ..core import pki
from ..hosts.placement import Placement
from ..hosts.world import Host
from . import trust
from .apiserver_trust import is_plain

# kubeadm's join, reset and upgrade change the member list with this certificate, for which they need the role root.
_HEALTH_CHECK = "kube-etcd-healthcheck-client"


@dataclass(frozen=True)
class CertificateUser:
    host: Host
    # The certificate's common name.
    name: str
    # The program that uses the certificate.
    client: str
    # Empty for an API server, whose files are found by its flags.
    files: TlsFiles = field(default_factory=TlsFiles)


def certificate_users(placement: Placement, servers: Sequence[Host]) -> list[CertificateUser]:
    found = [CertificateUser(host, _common_name(host.apiserver.cert_pem), "kube-apiserver") for host in servers]
    if names_are_users(placement):
        for placed in placement.members:
            found += _users_on_member(placed.host, placed.member.peer_urls, trust.client_bundle(placement))
    return [user for user in found if user.name]


def cannot_log_in(placement: Placement, server: Host) -> tuple[str, str] | None:
    """The cause and the fix if this API server cannot log in as any user. Otherwise None."""
    if is_plain(server, placement):
        return "it reaches etcd over HTTP, where it cannot log in", "First move the cluster to TLS with {enable_tls}."
    if not names_are_users(placement):
        cause = "the members do not use a certificate's common name as the user name"
        return cause, "First turn that on with {client_cert_auth}."
    if not _common_name(server.apiserver.cert_pem):
        cause = "its client certificate has no common name, which etcd needs as the user name"
        return cause, "Give it the files of quorate.etcd.export with etcd_export_allow_used=true."
    return None


def names_are_users(placement: Placement) -> bool:
    """Whether every member takes a certificate's common name as the user name.

    With a trusted CA alone, etcd asks for a certificate but does not read the user from it.
    """
    values = (in_force(placed.host.node.setup).get("ETCD_CLIENT_CERT_AUTH", "") for placed in placement.members)
    return all(map(is_true, values))


def own_user(host: Host) -> str:
    """The user as which this host's requests run."""
    return host.options.auth_user or _common_name(host.node.certificates.pems.get(host.node.access.cert_file, ""))


def _users_on_member(host: Host, peer_urls: Sequence[str], bundle: str) -> Iterator[CertificateUser]:
    files = host.node.certificates
    key_files = {leaf.cert_file: leaf.key_file for leaf in trust.member_leaves(host, peer_urls) if leaf.is_for_etcdctl}
    beside = (path for path, text in files.beside.items() if _common_name(text) == _HEALTH_CHECK)
    key_files.update({path: f"{posixpath.splitext(path)[0]}.key" for path in beside})
    for path, key_file in key_files.items():
        chain = files.pems.get(path) or files.beside[path]
        client = "kubeadm" if _common_name(chain) == _HEALTH_CHECK else "etcdctl"
        if pki.issuer_of(chain, bundle):
            yield CertificateUser(host, _common_name(chain), client, TlsFiles("", path, key_file))


def _common_name(chain: str) -> str:
    certificate = trust.first_of(chain)
    return certificate.common_name if certificate else ""
