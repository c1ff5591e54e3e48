"""A real kube-apiserver on a host, as a systemd unit or as kubeadm's static pod."""

from __future__ import annotations

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from subprocess import CompletedProcess
from typing import Any

from . import kubeadm, kubelet, programs
from .host import Host
from .shell import LabError, wait_until
from .templating import render

UNIT = "/etc/systemd/system/kube-apiserver.service"
MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
KUBECONFIG = "/root/.kube/config"


@dataclass(frozen=True)
class ApiServer:
    host: Host
    path: str

    def kubectl(self, *args: object, check: bool = True, input: str | None = None) -> CompletedProcess[str]:
        return self.host.run(["kubectl", *args], check=check, input=input)

    def ready(self) -> bool:
        """Whether it is ready at this moment."""
        if not self.host.run(["ss", "--no-header", "--listening", "--tcp", "sport = 6443"]).stdout:
            return False
        return self.kubectl("get", "--raw=/readyz", "--request-timeout=5s", check=False).returncode == 0

    def wait_ready(self, timeout: float = 120) -> None:
        try:
            wait_until(self.ready, f"kube-apiserver on {self.host.name}", timeout, interval=0.25)
        except LabError as error:
            logs = "journalctl --no-pager -n 40 -u kube-apiserver -u kubelet; tail -n 20 /var/log/pods/*/*/*.log"
            raise LabError(f"{error}:\n{self.host.run(logs, check=False).stdout}") from None

    def apply(self, manifest: str) -> None:
        self.kubectl("apply", "--validate=false", "--filename=-", input=manifest)

    def create_configmap(self, name: str, data: Mapping[str, str] | None = None) -> None:
        """Create a ConfigMap, by default with ``{"name": name}`` as its data."""
        literals = [f"--from-literal={key}={value}" for key, value in (data or {"name": name}).items()]
        self.kubectl("create", "configmap", name, "--namespace=kube-system", *literals)

    def get_configmap(self, name: str) -> dict[str, str] | None:
        """Its data, or None if there is no such ConfigMap."""
        found = self.kubectl("get", "configmap", name, "--namespace=kube-system", "--ignore-not-found", "-o", "json")
        return json.loads(found.stdout).get("data", {}) if found.stdout else None

    def pid(self) -> int:
        """The newest kube-apiserver process on the host, or 0."""
        return int(self.host.run(["pgrep", "--newest", "--exact", "kube-apiserver"], check=False).stdout or 0)

    def etcd_servers(self) -> list[str]:
        """The endpoints that the running process was given."""
        words = self.host.read(f"/proc/{self.pid()}/cmdline").split("\0")
        parts = [part for word in words for part in word.split("=", 1)]
        values = [parts[index + 1] for index, part in enumerate(parts) if part == "--etcd-servers"]
        return ",".join(values).split(",")


def unit(
    host: Host, endpoints: Sequence[str], tls: tuple[str, str, str] | None = None, *, wait: bool = True
) -> ApiServer:
    """Start kube-apiserver.service. ``tls`` names etcd's CA, a client certificate and its key on that host."""
    link_programs(host)
    token = secrets.token_hex(16)
    host.write("/var/lib/kubernetes/tokens.csv", f"{token},admin,admin,system:masters\n", mode=0o600)
    host.run("openssl ecparam -name prime256v1 -genkey -noout -out /var/lib/kubernetes/service-account.key")
    host.write(KUBECONFIG, render("kubeconfig", address=host.address, token=token), mode=0o600)
    host.write(UNIT, render("kube-apiserver.service", address=host.address, endpoints=endpoints, tls=tls))
    host.run("systemctl enable --now kube-apiserver")
    return _started(ApiServer(host, UNIT), wait)


def static_pod(
    host: Host,
    endpoints: Sequence[str] = (),
    tls: tuple[str, str, str] | None = None,
    *,
    etcd: Mapping[str, Any] | None = None,
    api_server: Mapping[str, Any] | None = None,
    wait: bool = True,
) -> ApiServer:
    """Have kubeadm write the manifest, from endpoints or a ClusterConfiguration's ``etcd``, and a kubelet run it."""
    if etcd is None:
        files = dict(zip(("caFile", "certFile", "keyFile"), tls, strict=True)) if tls else {}
        etcd = {"external": {"endpoints": list(endpoints), **files}}
    link_programs(host)
    configuration = {"etcd": etcd, "apiServer": dict(api_server or {})}
    kubeadm.phases(host, configuration, "certs all", "kubeconfig super-admin", "control-plane apiserver")
    host.write(KUBECONFIG, host.read("/etc/kubernetes/super-admin.conf"), mode=0o600)
    kubelet.start(host)
    return _started(ApiServer(host, MANIFEST), wait)


def link_programs(host: Host) -> None:
    host.run(f"ln -sf {programs.on_host(programs.kubernetes())}/* /usr/local/bin")


def _started(server: ApiServer, wait: bool) -> ApiServer:
    if wait:
        server.wait_ready()
    return server
