"""Running the real kubeadm on a host."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from . import programs
from .etcd import Tls
from .host import Host

PKI = "/etc/kubernetes/pki"
ETCD_CLIENT = Tls(f"{PKI}/etcd/ca.crt", f"{PKI}/apiserver-etcd-client.crt", f"{PKI}/apiserver-etcd-client.key")
IMAGE_REPOSITORY = "images.lab.test"
API = "kubeadm.k8s.io/v1beta4"
CONFIG = "/root/kubeadm.yaml"


def phases(host: Host, cluster: Mapping[str, Any], *names: str) -> None:
    """Run ``kubeadm init`` phases with these fields of a ClusterConfiguration."""
    kubeadm = programs.on_host(programs.kubernetes() / "kubeadm")
    documents = [
        {"apiVersion": API, "kind": "InitConfiguration", "localAPIEndpoint": {"advertiseAddress": host.address}},
        {
            "apiVersion": API,
            "kind": "ClusterConfiguration",
            "kubernetesVersion": f"v{programs.KUBERNETES}",
            "imageRepository": IMAGE_REPOSITORY,
            **cluster,
        },
    ]
    host.write(CONFIG, "\n---\n".join(map(json.dumps, documents)))
    for name in names:
        host.run([kubeadm, "init", "phase", *name.split(), "--config", CONFIG])


def issue_etcd_certificates(host: Host, authority: Host | None = None) -> None:
    """Give a host kubeadm's etcd certificates. The CA's key stays on ``authority`` alone, which gets one if need be."""
    authority = authority or host
    key = f"{PKI}/etcd/ca.key"
    if not authority.exists(key):
        phases(authority, {}, "certs etcd-ca")
    if host is not authority:
        host.write(ETCD_CLIENT.ca, authority.read(ETCD_CLIENT.ca))
        host.write(key, authority.read(key), mode=0o600)
    names = [host.address, host.address6, host.fqdn]
    leaves = ("etcd-server", "etcd-peer", "etcd-healthcheck-client", "apiserver-etcd-client")
    cluster = {"etcd": {"local": {"serverCertSANs": names, "peerCertSANs": names}}}
    phases(host, cluster, *(f"certs {leaf}" for leaf in leaves))
    if host is not authority:
        host.run(["rm", key])
