"""The folders that the collection uses on a managed host."""

from __future__ import annotations

# This folder is emptied by a reboot. It holds locks, and notes on running processes.
RUN_FOLDER = "/run/quorate-etcd"
# This folder holds the code of the steps, in a subfolder for each release.
CODE_FOLDER = f"{RUN_FOLDER}-code"
# This folder survives a reboot. It holds the members' record, and the API servers' rollback journals.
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


def progress_path(token: str) -> str:
    """Where a long step of the run with this token leaves its figures. The login user can read it."""
    return f"{RUN_FOLDER}-{token[:8]}.progress"


def suspension_path(service: str) -> str:
    """This file exists while `maintain` has the member stopped, so that no run takes the stop for a failure."""
    return f"{STATE_FOLDER}/suspended/{service}"


def relay_folder(service: str) -> str:
    """This folder exists while `readdress` runs the member behind a relay. etcd's user must be able to enter it."""
    return f"{RUN_FOLDER}-relay-{service}"
