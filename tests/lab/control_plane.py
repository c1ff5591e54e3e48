"""Whole control planes with stacked etcd, from the real `kubeadm init` and `kubeadm join --control-plane`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from . import kube, kubeadm, kubelet, programs
from .etcd import Tls
from .host import Host
from .kube import ApiServer
from .shell import in_parallel
from .templating import render

ETCD_MANIFEST = "/etc/kubernetes/manifests/etcd.yaml"
HEALTH_CHECK = Tls(
    *(f"{kubeadm.PKI}/etcd/{name}" for name in ("ca.crt", "healthcheck-client.crt", "healthcheck-client.key"))
)
_CONFIG = "/root/lab-kubeadm.yaml"
_TOKEN = "abcdef.0123456789abcdef"
_CERTIFICATE_KEY = "5" * 64
_NODE = {"ignorePreflightErrors": ["all"], "imagePullPolicy": "Never"}


def cluster(
    hosts: Sequence[Host],
    etcd: str = programs.DEFAULT,
    *,
    etcd_args: Mapping[str, str] | None = None,
    api_server: Mapping[str, Any] | None = None,
) -> list[ApiServer]:
    """The first host is also the control plane's endpoint. `api_server` is that field of a ClusterConfiguration."""
    kubelet.images()
    kubelet.control_plane_images(etcd)
    in_parallel(lambda host: _install(host, etcd), hosts)
    first = _init(hosts[0], etcd, etcd_args or {}, api_server or {})
    return [first, *(_join(host, hosts[0]) for host in hosts[1:])]


def join(host: Host, via: Host, etcd: str = programs.DEFAULT) -> ApiServer:
    _install(host, etcd)
    return _join(host, via)


def cluster_configuration(server: ApiServer) -> str:
    """What the ConfigMap kubeadm-config holds."""
    return (server.get_configmap("kubeadm-config") or {})["ClusterConfiguration"]


def rendered(server: ApiServer, phase: str, manifest: str) -> list[str]:
    """The command that this phase of `kubeadm init` would write from the ConfigMap, as an upgrade does."""
    host = server.host
    host.write("/root/lab-render.yaml", f"{json.dumps(_local(host, 'Init'))}\n---\n{cluster_configuration(server)}")
    host.run("rm -rf /root/lab-render && mkdir /root/lab-render")
    folder = "KUBEADM_INIT_DRYRUN_DIR=/root/lab-render"
    host.run(["env", folder, "kubeadm", "init", "phase", *phase.split(), "--dry-run", "--config=/root/lab-render.yaml"])
    (path,) = host.run(["find", "/root/lab-render", "-name", manifest]).stdout.split()
    return list(_from_yaml(host.read(path))["spec"]["containers"][0]["command"])


def _from_yaml(text: str) -> Any:
    # Imported here, so that set-up can fill the cache while pip is still at work.
    import yaml

    return yaml.safe_load(text)


def _install(host: Host, etcd: str) -> None:
    kube.link_programs(host)
    kubelet.install(host, kubelet.images(), kubelet.control_plane_images(etcd), for_kubeadm=True)


def _init(host: Host, etcd: str, etcd_args: Mapping[str, str], api_server: Mapping[str, Any]) -> ApiServer:
    extra_args = [{"name": name, "value": value} for name, value in etcd_args.items()]
    first = {"bootstrapTokens": [{"token": _TOKEN}], "certificateKey": _CERTIFICATE_KEY, "skipPhases": ["addon"]}
    configuration = {
        "apiVersion": kubeadm.API,
        "kind": "ClusterConfiguration",
        "kubernetesVersion": f"v{programs.KUBERNETES}",
        "imageRepository": kubeadm.IMAGE_REPOSITORY,
        "controlPlaneEndpoint": f"{host.address}:6443",
        "etcd": {"local": {"imageTag": kubelet.etcd_image_tag(etcd), "extraArgs": extra_args}},
        "apiServer": dict(api_server),
    }
    node = {**_from_yaml(render("kubelet.yaml")), "enforceNodeAllocatable": ["none"], "cgroupDriver": "cgroupfs"}
    return _kubeadm(host, ["init", "--upload-certs"], {**_local(host, "Init"), **first}, configuration, node)


def _join(host: Host, via: Host) -> ApiServer:
    local = _local(host, "Join")
    token = {"apiServerEndpoint": f"{via.address}:6443", "token": _TOKEN, "unsafeSkipCAVerification": True}
    control_plane = {"localAPIEndpoint": local.pop("localAPIEndpoint"), "certificateKey": _CERTIFICATE_KEY}
    return _kubeadm(host, ["join"], {**local, "discovery": {"bootstrapToken": token}, "controlPlane": control_plane})


def _local(host: Host, kind: str) -> dict[str, Any]:
    return {
        "apiVersion": kubeadm.API,
        "kind": f"{kind}Configuration",
        "localAPIEndpoint": {"advertiseAddress": host.address},
        "nodeRegistration": {**_NODE, "kubeletExtraArgs": [{"name": "node-ip", "value": host.address}]},
    }


def _kubeadm(host: Host, words: list[str], *documents: Mapping[str, Any]) -> ApiServer:
    host.write(_CONFIG, "\n---\n".join(map(json.dumps, documents)))
    host.run(["kubeadm", *words, "--config", _CONFIG], timeout=600)
    own = re.sub(r"server: \S+", f"server: https://{host.address}:6443", host.read("/etc/kubernetes/admin.conf"))
    host.write(kube.KUBECONFIG, own, mode=0o600)
    host.tls = HEALTH_CHECK
    server = ApiServer(host, kube.MANIFEST)
    server.wait_ready()
    return server
