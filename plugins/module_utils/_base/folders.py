"""The folders that the collection uses on a managed host."""

from __future__ import annotations

# What ends with a reboot: locks, and notes on running processes.
RUN_FOLDER = "/run/quorate-etcd"
# What must outlive one: the members' record, and the API servers' rollback journals.
STATE_FOLDER = "/var/lib/quorate-etcd"
# Where kubeadm puts its static pods.
MANIFEST_FOLDER = "/etc/kubernetes/manifests"
# While a pod is kept stopped, its manifest is in a folder of that name beside kubelet's.
PARKED_SUFFIX = ".held"


def schedule_folder(service: str) -> str:
    """The backup schedule's settings, passwords and program, for root alone."""
    return f"{STATE_FOLDER}/backup/{service}"


def credentials_path(service: str) -> str:
    return f"{schedule_folder(service)}/credentials.json"
