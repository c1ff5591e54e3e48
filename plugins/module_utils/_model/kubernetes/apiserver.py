"""How one kube-apiserver reaches etcd."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ..findings import Problem

# The states of a server that does not serve. NOT_STARTED means that systemd or kubelet should start it, and has not.
STOPPED = "stopped"
EXITING = "exiting"
NOT_STARTED = "not started"
NOT_READY = "not ready"


@dataclass(frozen=True)
class Outage:
    state: str
    # The most informative line in the log of its last start.
    last_words: str = ""
    # The age of a process that is not ready, in seconds, and what its /readyz says.
    running_for: float = 0
    failed_checks: str = ""
    # How a person starts it, as full sentences.
    start_hint: str = ""


@dataclass(frozen=True)
class ApiServer:
    # Where --etcd-servers is written. Empty when the host has no API server.
    path: str = ""
    # static_pod, unit, env_file, args_file or k3s
    form: str = ""
    endpoints: tuple[str, ...] = ()
    # Every URL in --etcd-servers-overrides, one tuple for each resource.
    overrides: tuple[tuple[str, ...], ...] = ()
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    running: bool = False
    # The process has other etcd flags than the file, is older than its CA file, or was never seen ready after an edit.
    restart_owed: bool = False
    # A restore has stopped it, and has not started it again.
    kept_stopped: bool = False
    # The cluster that answers on `endpoints`, with this server's certificate. Empty when none does.
    cluster_id: str = ""
    # The clusters in which it sees a quorum. An empty ID means that only its own /readyz shows that its etcd works.
    sees_quorum: tuple[str, ...] = ()
    # kubeadm's file or ConfigMap lists other endpoints than the server has.
    kubeadm_stale: bool = False
    problems: tuple[Problem, ...] = ()
    # The cluster that answers for each of `overrides`. Empty where none does.
    override_cluster_ids: tuple[str, ...] = ()
    # Endpoints, also of overrides, that do not serve clients: silent, a peer port or a learner.
    dead: tuple[str, ...] = ()
    # The error of each endpoint that did not answer.
    refusals: dict[str, str] = field(default_factory=dict)
    # Endpoints that reach one member under another name, each with the client URL that the member advertises.
    aliases: dict[str, str] = field(default_factory=dict)
    # The certificates in `ca_file` and `cert_file`. Never a key.
    ca_pem: str = ""
    cert_pem: str = ""
    # `key_file` holds the key of the certificate in `cert_file`.
    key_matches: bool = False
    # No other flag names that certificate, and the server sees it when the file is replaced.
    cert_is_own: bool = False
    # Who has to read those files: the unit's User= or the pod's runAsUser. Empty for root.
    user: str = ""
    # That of Kubernetes, such as 1.34.3. Empty where the server does not tell it.
    version: str = ""
    # etcd.local.extraArgs in kubeadm's ConfigMap, if that was read.
    kubeadm_etcd_args: dict[str, str] | None = None
    # etcd.external.endpoints in that ConfigMap, if it was read. Empty where it describes a stacked etcd.
    kubeadm_endpoints: tuple[str, ...] | None = None
    # None while it serves. A host can have one and no `path`, as when the manifest has been moved away.
    outage: Outage | None = None
    made_by_kubeadm: bool = False
    # Its --secure-port.
    port: str = "6443"
    # Its --advertise-address, and the path of its serving certificate.
    advertise_address: str = ""
    serving_cert_file: str = ""
    # Its serving certificate and, with kubeadm, the control plane's client certificates, by the path of their file.
    own_certificates: dict[str, str] = field(default_factory=dict)
    # The certificate that each endpoint shows. They are read only for a server that has overrides.
    etcd_certificates: dict[str, str] = field(default_factory=dict)

    @property
    def endpoint_lists(self) -> tuple[tuple[str, ...], ...]:
        """--etcd-servers, and then each override. The server needs a working endpoint in every one."""
        return tuple(urls for urls in (self.endpoints, *self.overrides) if urls)

    def are_all_dead(self, urls: Iterable[str]) -> bool:
        return set(urls) <= set(self.dead)
