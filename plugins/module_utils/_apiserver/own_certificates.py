"""The certificates without which nobody can use this host's API server, apart from those for etcd."""

from __future__ import annotations

from .._base.pem import certificate_blocks
from .._base.pem_files import certificates_in
from .._formats.flags import last_flag_value
from .kube_api import logins_in
from .source.flag_source import FlagSource

_SERVING_FLAG = "tls-cert-file"
# `kubeadm certs renew all` renews these too.
_KUBEADMS_FLAGS = ("kubelet-client-certificate", "proxy-client-cert-file")
_KUBEADMS_KUBECONFIGS = (
    "/etc/kubernetes/admin.conf",
    "/etc/kubernetes/controller-manager.conf",
    "/etc/kubernetes/scheduler.conf",
)


def own_certificates(source: FlagSource, by_kubeadm: bool) -> dict[str, str]:
    """Return the certificates by the path of their file. The result never holds a key."""
    flags = (_SERVING_FLAG, *_KUBEADMS_FLAGS) if by_kubeadm else (_SERVING_FLAG,)
    paths = (source.on_host(last_flag_value(source.args, flag)) for flag in flags)
    found = {path: readable_certificates(path) for path in paths}
    if by_kubeadm:
        for path in _KUBEADMS_KUBECONFIGS:
            pairs = "\n".join(login.client_pem for login in logins_in((path,)))
            found[path] = "\n".join(certificate_blocks(pairs))
    return {path: text for path, text in found.items() if text}


def serving_cert_file(source: FlagSource) -> str:
    return source.on_host(last_flag_value(source.args, _SERVING_FLAG))


def readable_certificates(path: str) -> str:
    try:
        return certificates_in(path)
    except (OSError, ValueError):
        return ""
