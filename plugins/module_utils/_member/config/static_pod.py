"""kubeadm's stacked etcd, which is read and never changed."""

from __future__ import annotations

from ..._model.setting_keys import is_option, key_of, needs_restart
from ..._model.setting_values import without_secrets
from ..._model.setup import Origin, Setup
from ..._runtime.static_pod import StaticPod
from .reading import flag_value
from .running import ETCD, shown_by


def read_static_pod(path: str) -> Setup:
    locked = f"kubeadm owns the static pod in {path}. Change it through kubeadm"
    pod = StaticPod(path, ETCD)
    manifest = pod.manifest
    settings = {name: text.value for name, text in manifest.variables.items()}
    origins = {name: Origin("environment", path, text.line, locked) for name, text in manifest.variables.items()}
    for flag in manifest.flags:
        settings[key_of(flag.name)] = flag_value(flag)
        origins[key_of(flag.name)] = Origin("flag", path, flag.words[0].text.line, locked)
    settings = {key: value for key, value in settings.items() if is_option(key) and value}
    process = next(iter(pod.processes()), None)
    running = shown_by(process) if process else {}
    # The image brings variables of its own, so only the manifest's keys are compared.
    differing = (key for key in settings if process and running.get(key) != settings[key])
    return Setup(
        static_pod=path,
        files=(path,),
        settings={key: without_secrets(key, value) for key, value in settings.items()},
        origins={key: origins[key] for key in settings},
        enabled=True,
        state="active" if process else "inactive",
        pid=process.pid if process else 0,
        running={key: without_secrets(key, value) for key, value in running.items()},
        restart_keys=tuple(sorted(filter(needs_restart, differing))),
        wrapper="container",
    )
