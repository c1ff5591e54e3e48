"""Throw-away hosts with real systemd, SSH, etcd and kube-apiserver. README.md describes the interface."""

from . import programs
from .host import Host
from .laboratory import Lab
from .playbook import PlaybookFailed, Run, RunningPlaybook
from .shell import LabError, wait_until

__all__ = ["Host", "Lab", "LabError", "PlaybookFailed", "Run", "RunningPlaybook", "programs", "wait_until"]
