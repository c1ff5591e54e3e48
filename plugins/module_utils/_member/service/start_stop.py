"""Starting and stopping this host's etcd, as a systemd unit or as kubeadm's static pod.

kubeadm's manifest has no --initial-cluster-state, and after an upgrade lists its own member alone. On an empty data
directory such a pod creates a new cluster under the API server, and kubelet starts it whenever it can.
"""

from __future__ import annotations

import os
import shutil
import time
from contextlib import suppress

from ..._base.errors import QuorateError, refuse
from ..._base.folders import suspension_path
from ..._base.outcome import Outcome, did
from ..._base.process import end
from ..._model.settings.setting_checks import FORCES_NEW_CLUSTER, is_forcing_new_cluster
from ..._model.setup import Setup, stop_refusal
from ..._runtime.interface import Runtime
from ..._runtime.relay_units import stop_relayed_member
from ..._runtime.systemd import set_enabled
from ..._runtime.systemd_unit import SystemdUnit
from ..config.running import ETCD
from ..data.datadir import folders_of, read_data

_STATE = "ETCD_INITIAL_CLUSTER_STATE"


def runtime_of(setup: Setup) -> Runtime:
    if setup.static_pod:
        from ..._runtime.static_pod import StaticPod

        return StaticPod(setup.static_pod, ETCD)
    return SystemdUnit(setup.service, ETCD)


def start_etcd(setup: Setup) -> None:
    if is_forcing_new_cluster(setup.settings):
        raise QuorateError(f"{FORCES_NEW_CLUSTER} So it was not started. Take it out, and run again.")
    if setup.static_pod:
        require_no_new_cluster(setup)
    stop_relayed_member(setup.service)
    runtime_of(setup).start()
    with suppress(FileNotFoundError):
        os.unlink(suspension_path(setup.service))


def stop_etcd(setup: Setup) -> None:
    refuse(stop_refusal(setup))
    stop_relayed_member(setup.service)
    if setup.static_pod:
        _keep_image_programs(setup)
    if setup.exists:
        runtime_of(setup).stop()


def end_pod_process(setup: Setup) -> None:
    """kubelet keeps the pod and starts another process in it, which is much faster than a new pod."""
    _keep_image_programs(setup)
    runtime = runtime_of(setup)
    old = {process.identity for process in runtime.processes()}
    if not end(lambda: [process for process in runtime.processes() if process.identity in old]):
        raise QuorateError("etcd does not exit, even when it is killed. Reboot this host.")


def _keep_image_programs(setup: Setup) -> None:
    """Copy the programs while the container still runs, as etcdctl may be needed to check the member later."""
    from ..host.image_programs import copy_from_running_pod

    with suppress(QuorateError):
        copy_from_running_pod(setup)


def stop_before_moving_data(setup: Setup) -> None:
    """Stop etcd. A pod also gets the state `existing`, so that it cannot create a cluster if it is started."""
    stop_etcd(setup)
    if setup.static_pod:
        from ..config.manifest_edit import manifest_edits

        for edit in manifest_edits(setup.static_pod, {_STATE: "existing"}):
            edit.apply()


def set_starts_at_boot(setup: Setup, wanted: bool) -> None:
    """Enable or disable the unit. A pod needs nothing: it starts at boot unless it has been stopped."""
    if setup.unit_file:
        set_enabled(setup.service, wanted)


def require_no_new_cluster(setup: Setup) -> None:
    """Refuse if the static pod would create a new cluster, with its manifest and its data as they are now."""
    from ..config.static_pod import read_static_pod

    settings = read_static_pod(setup.static_pod).settings
    data = read_data(*folders_of(setup, settings))
    if settings.get(_STATE) != "existing" and not data.cluster_id:
        raise QuorateError(
            f"{data.path} holds no member's data, so a start would create an empty cluster under the API server. "
            "Run quorate.etcd.status, which shows the way forward."
        )


def set_manifest_aside(setup: Setup) -> Outcome:
    """Move a stopped pod's manifest away. From then on the host has no etcd."""
    (held,) = runtime_of(setup).files
    target = f"{os.path.dirname(os.path.dirname(held))}/{os.path.basename(held)}"
    target += time.strftime(".aside-%Y%m%dT%H%M%SZ", time.gmtime())
    shutil.move(held, target)
    with suppress(OSError):
        os.rmdir(os.path.dirname(held))
    return did(f"The manifest is now {target}.")
