"""How one kube-apiserver reaches etcd."""

from __future__ import annotations

from dataclasses import dataclass

from .._outcome import Problem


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
    # The process was started with other etcd flags than the file has now.
    restart_owed: bool = False
    # `stop` has stopped it and `start` has not yet been called.
    held: bool = False
    # The cluster that answers on `endpoints`, with this server's certificate. Empty when none does.
    cluster_id: str = ""
    # kubeadm's file or ConfigMap lists other endpoints than the server has.
    kubeadm_stale: bool = False
    problems: tuple[Problem, ...] = ()
