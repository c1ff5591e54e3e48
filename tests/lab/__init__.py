"""Throw-away hosts with real systemd, SSH, etcd and kube-apiserver. README.md describes the interface."""

from . import control_plane, etcd, handbuilt, kube, kubeadm, programs
from .etcd import Tls
from .host import Host
from .laboratory import Lab
from .playbook import PlaybookFailed, Run, RunningPlaybook
from .shell import LabError, wait_until

__all__ = [
    "Host",
    "Lab",
    "LabError",
    "PlaybookFailed",
    "Run",
    "RunningPlaybook",
    "Tls",
    "control_plane",
    "etcd",
    "handbuilt",
    "kube",
    "kubeadm",
    "programs",
    "wait_until",
]
