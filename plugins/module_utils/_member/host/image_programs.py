"""etcd's programs on a host that has them only in the image of kubeadm's static pod.

They are copied out of a container, which works with every container runtime, and run on the host like any others.
"""

from __future__ import annotations

import json
import os
import shutil
from contextlib import suppress
from urllib.parse import quote

from ..._base.errors import QuorateError
from ..._base.files import write_file
from ..._base.folders import STATE_FOLDER
from ..._base.poll import attempts
from ..._base.process import Process, end, find_processes, read_process, without_links
from ..._model.setup import Setup
from ..._runtime.kubelet import NOT_RUNNING, kubelet_process, restart_kubelet

_FOLDER = f"{STATE_FOLDER}/image-programs"
_PROGRAMS = ("etcd", "etcdctl", "etcdutl")
_HELPER = "quorate-etcd-programs"
_HELPER_SECONDS = 20


def known_etcd(image: str, process: Process | None) -> str:
    """Return the image's etcd if that needs no copying: an earlier copy, or else the file in the running container."""
    copy = f"{_folder_of(image)}/etcd"
    if os.path.isfile(copy):
        return copy
    return _in_container(process, "etcd") if process else ""


def etcd_program(setup: Setup) -> str:
    """Return the path of an etcd that outlasts any container, and has its tools in the same folder."""
    if not setup.static_pod:
        return setup.binary
    folder = _folder_of(setup.image)
    with suppress(QuorateError):
        copy_from_running_pod(setup)
    if not os.path.isdir(folder):
        _copy_from_helper_pod(setup)
    return f"{folder}/etcd"


def copy_from_running_pod(setup: Setup) -> None:
    process = read_process(setup.pid) if setup.pid else None
    if process and not os.path.isdir(_folder_of(setup.image)):
        _copy(process, setup.image)


def _copy_from_helper_pod(setup: Setup) -> None:
    """The image has no shell, so the pod's one process is an etcdctl that waits for a socket which does not exist."""
    if not kubelet_process():
        raise QuorateError(NOT_RUNNING)
    # A name is never used again, as kubelet may still hold the pod of an earlier run.
    name = f"{_HELPER}-{os.urandom(4).hex()}"
    command = ["etcdctl", f"--endpoints=unix:///{name}", "--dial-timeout=5m", "--command-timeout=5m", "get", name]
    container = {"name": "programs", "image": setup.image, "imagePullPolicy": "IfNotPresent", "command": command}
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"containers": [container], "hostNetwork": True, "restartPolicy": "Never"},
    }

    def helpers() -> list[Process]:
        return [process for process in find_processes("etcdctl") if name in process.argv]

    def appears() -> bool:
        return any(helpers() for dummy in attempts(_HELPER_SECONDS, 0.1))

    path = f"{os.path.dirname(setup.static_pod)}/{_HELPER}.json"
    write_file(path, json.dumps(pod), mode=0o600)
    try:
        if not appears():
            restart_kubelet()
        if not appears():
            raise QuorateError(
                f"kubelet starts no container from {setup.image}, so etcd's programs cannot be copied from it. Check "
                "that the image is there with `crictl images`, read `journalctl -u kubelet`, and run again."
            )
        _copy(helpers()[0], setup.image)
    finally:
        os.unlink(path)
        end(helpers)


def _copy(process: Process, image: str) -> None:
    """The folder appears whole or not at all. Only the present image's programs are kept."""
    shutil.rmtree(_FOLDER, ignore_errors=True)
    unfinished = f"{_FOLDER}/unfinished"
    try:
        os.makedirs(STATE_FOLDER, exist_ok=True)
        os.makedirs(unfinished, 0o700)
        for program in _PROGRAMS:
            source = _in_container(process, program)
            if source:
                shutil.copy(source, f"{unfinished}/{program}")
        if not read_process(process.pid) or not os.path.exists(f"{unfinished}/etcd"):
            raise QuorateError(f"The container of {image} has ended, or has no etcd. Run again.")
        os.sync()
        os.rename(unfinished, _folder_of(image))
    except OSError as error:
        raise QuorateError(f"etcd's programs cannot be copied to {_FOLDER}: {error}. Fix this and run again.") from None
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)


def _in_container(process: Process, program: str) -> str:
    root = f"/proc/{process.pid}/root"
    for folder in (process.environment or {}).get("PATH", "").split(":"):
        path = without_links(process.pid, f"{folder}/{program}")
        if os.path.isfile(root + path):
            return root + path
    return ""


def _folder_of(image: str) -> str:
    return f"{_FOLDER}/{quote(image, safe='')[-200:]}"
