"""What a host's unit and settings mean for its member."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping

from ....module_utils._model.settings.setting_checks import is_forcing_new_cluster, uses_discovery
from ....module_utils._model.settings.value_checks import number_in
from ....module_utils._model.setup import in_force
from .world import Host

_DEFAULT_QUOTA = 2 << 30


def is_stacked(host: Host) -> bool:
    """Whether kubeadm runs this host's etcd, as a static pod."""
    return bool(host.node.setup.static_pod)


def keeps_member_list(host: Host) -> bool:
    """Whether ETCD_INITIAL_CLUSTER is to be kept up to date on this host.

    etcd refuses a member list together with discovery, and kubelet would restart a pod whose list is edited.
    """
    return not (is_stacked(host) or uses_discovery(host.node.setup.settings))


def other_data_dir(host: Host) -> str:
    """The data directory that the variables ask for, where the host's member has another."""
    desired = host.options.data_dir or host.options.settings.get("ETCD_DATA_DIR") or ""
    return desired if desired and posixpath.normpath(desired) != host.node.data.path else ""


def quota_of(host: Host) -> int:
    return quota_in(in_force(host.node.setup))


def quota_in(settings: Mapping[str, str]) -> int:
    """The quota in bytes, or 0 if it is turned off."""
    quota = number_in(settings.get("ETCD_QUOTA_BACKEND_BYTES") or "0")
    if quota is None or quota < 0:
        return 0
    return quota or _DEFAULT_QUOTA


def forces_new_cluster(host: Host) -> bool:
    return is_forcing_new_cluster(host.node.setup.settings)


def why_it_cannot_start(host: Host) -> tuple[str, str] | None:
    """The cause and the fix if etcd could not be started now. The member may be running all the same."""
    setup = host.node.setup
    if setup.unmanaged:
        # Another tool starts this etcd, and the collection cannot check that tool.
        return None
    if setup.kubelet_stopped:
        return "kubelet, which runs etcd here, is not running.", "Run `systemctl start kubelet` there."
    if is_stacked(host):
        return next(((problem.cause, problem.remedy) for problem in setup.problems), None)
    if setup.masked:
        return f"The service {setup.service} is masked.", f"Run `systemctl unmask {setup.service}` there."
    if not setup.unit_file:
        return "No systemd unit runs etcd here.", "Give it one, or name the one that it has in etcd_service."
    if setup.binary and not setup.wrapper and not host.node.software.binary:
        return f"{setup.unit_file} runs {setup.binary}, which is missing.", "Install it again."
    return None
