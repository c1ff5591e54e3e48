"""How one kube-apiserver reaches etcd."""

from __future__ import annotations

from dataclasses import dataclass, field

from .findings import Problem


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
    # The clusters in which it sees a quorum. An empty ID stands for its own word that its etcd works.
    sees_quorum: tuple[str, ...] = ()
    # kubeadm's file or ConfigMap lists other endpoints than the server has.
    kubeadm_stale: bool = False
    problems: tuple[Problem, ...] = ()
    # The cluster that answers for each of `overrides`. Empty where none does.
    override_cluster_ids: tuple[str, ...] = ()
    # Endpoints, also of overrides, that do not serve clients: silent, a peer port or a learner.
    dead: tuple[str, ...] = ()
    # What each of those that did not answer said instead.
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
