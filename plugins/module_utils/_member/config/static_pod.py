"""Reading the manifest of kubeadm's stacked etcd. Paths are given as the host has them."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.process import Process
from ..._model.settings.setting_keys import is_option, key_of, needs_restart
from ..._model.settings.setting_values import without_secrets
from ..._model.settings.tls_files import TLS_FILE_KEYS
from ..._model.setup import BY_VARIABLE, Origin, Setup
from ..._runtime.static_pod import StaticPod
from ..host.image_programs import known_etcd
from .probes import probe_problems
from .reading import flag_value
from .running import ETCD, shown_by

# A restore by hand often leaves the data in another folder of the host than the one that etcd sees.
PATH_KEYS = ("ETCD_DATA_DIR", "ETCD_WAL_DIR", *TLS_FILE_KEYS)


def read_static_pod(path: str) -> Setup:
    pod = StaticPod(path, ETCD)
    manifest = pod.manifest
    path = pod.path
    settings = {name: text.value for name, text in manifest.variables.items()}
    origins = {name: Origin("environment", path, text.line, BY_VARIABLE) for name, text in manifest.variables.items()}
    for flag in manifest.flags:
        settings[key_of(flag.name)] = flag_value(flag)
        origins[key_of(flag.name)] = Origin("flag", path, flag.words[0].text.line)
    settings = {key: value for key, value in settings.items() if is_option(key) and value}
    process = next(iter(pod.processes()), None)
    running = shown_by(process) if process else {}
    # The image brings variables of its own, so only the manifest's keys are compared.
    differing = (key for key in settings if process and running.get(key) != settings[key])
    image = manifest.container.text("image")
    return Setup(
        static_pod=pod.name,
        binary=known_etcd(image, process),
        user=manifest.user,
        files=(path,),
        settings=_shown(pod, settings),
        origins={key: origins[key] for key in settings},
        problems=(*pod.problems(), *probe_problems(path, manifest.container, settings)),
        enabled=not pod.kept_stopped,
        state=_state_of(pod, process),
        pid=process.pid if process else 0,
        running=_shown(pod, running),
        restart_keys=tuple(sorted(filter(needs_restart, differing))),
        wrapper="container",
        variables=_shown(pod, {name: text.value for name, text in manifest.variables.items() if not is_option(name)}),
        image=image,
        kubelet_stopped=bool(pod.refusal()),
    )


def _state_of(pod: StaticPod, process: Process | None) -> str:
    """Give the pod's state in the words that systemd has for a unit's."""
    if process:
        return "active"
    return "inactive" if pod.kept_stopped else "activating"


def _shown(pod: StaticPod, settings: Mapping[str, str]) -> dict[str, str]:
    return {
        key: pod.on_host(value) if key in PATH_KEYS else without_secrets(key, value) for key, value in settings.items()
    }
