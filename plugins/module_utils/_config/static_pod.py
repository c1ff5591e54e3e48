"""kubeadm's stacked etcd, which is read and never changed."""

from __future__ import annotations

from .._text.files import read_text
from .._text.flags import find_command
from .._text.masking import masked_value
from .._text.words import Word
from .._text.yaml_scan import scan
from .keys import is_option, needs_restart
from .model import Origin, Setup
from .reading import flag_value, flags_by_key
from .running import find_in_container, shown_by


def read_static_pod(path: str) -> Setup:
    locked = f"kubeadm owns the static pod in {path}. Change it through kubeadm"
    settings, origins = {}, {}
    for root in scan(read_text(path), path)[:1]:
        for container in root.elements("spec", "containers"):
            nodes = (*container.elements("command"), *container.elements("args"))
            command = find_command([Word.of(node.value) for node in nodes], ("etcd",), {})
            if command is None:
                continue
            for variable in container.elements("env"):
                settings[variable.text("name")] = variable.text("value")
                origins[variable.text("name")] = Origin("environment", path, variable.line, locked)
            for key, flags in flags_by_key(command.arguments).items():
                lines = (node.line for node in nodes if flags[-1].words[0].value in node.value)
                settings[key] = flag_value(flags[-1])
                origins[key] = Origin("flag", path, next(lines, container.line), locked)
    settings = {key: value for key, value in settings.items() if is_option(key) and value}
    process = find_in_container(settings)
    running = shown_by(process) if process else {}
    # The image brings variables of its own, so only the manifest's keys are compared.
    differing = (key for key in settings if process and running.get(key) != settings[key])
    return Setup(
        static_pod=path,
        files=(path,),
        settings={key: masked_value(key, value) for key, value in settings.items()},
        origins={key: origins[key] for key in settings},
        enabled=True,
        state="active" if process else "inactive",
        pid=process.pid if process else 0,
        running={key: masked_value(key, value) for key, value in running.items()},
        restart_keys=tuple(sorted(filter(needs_restart, differing))),
        wrapper="container",
    )
