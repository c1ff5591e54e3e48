"""How etcd is set up on one host."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .findings import Problem
from .settings.tls_files import health_check_settings

# Why a static pod gets flags alone.
BY_VARIABLE = (
    "it is not a flag, but a variable of the container. Set it under `env` in the manifest, and in "
    "etcd.local.extraEnvs of the ConfigMap kubeadm-config"
)


@dataclass(frozen=True)
class Origin:
    """Where a setting's value comes from."""

    # env_file, environment (a unit's Environment= line), flag or yaml
    kind: str
    path: str
    line: int
    # Why the value cannot be edited safely, naming the form and the line to change. Empty when it can.
    locked: str = ""


@dataclass(frozen=True)
class Setup:
    """Settings are keyed by variable name (ETCD_NAME), whether a flag, a variable or YAML gives them."""

    service: str = "etcd"
    # Empty when systemd knows no such unit.
    unit_file: str = ""
    # The path of the manifest in kubelet's folder, where kubeadm runs etcd. It is the same while the pod is stopped.
    static_pod: str = ""
    binary: str = ""
    user: str = ""
    working_directory: str = "/"
    # Where a new key goes. It need not exist yet. Empty when the unit reads no file.
    config_file: str = ""
    config_is_yaml: bool = False
    # Every existing file that contributes: unit, drop-ins, env files, YAML.
    files: tuple[str, ...] = ()
    # What etcd would get if it started now. etcd's own defaults are not filled in.
    settings: dict[str, str] = field(default_factory=dict)
    origins: dict[str, Origin] = field(default_factory=dict)
    problems: tuple[Problem, ...] = ()
    enabled: bool = False
    # systemd's ActiveState
    state: str = "inactive"
    # The etcd process, also while the unit is still "activating". 0 when there is none.
    pid: int = 0
    # What that process was started with.
    running: dict[str, str] = field(default_factory=dict)
    # Keys on which `running` and `settings` differ, less those that etcd reads at its first start only.
    # ETCD_CONFIG_FILE stands for a YAML file that changed in an unknown way after the process started.
    restart_keys: tuple[str, ...] = ()
    drop_ins: tuple[str, ...] = ()
    masked: bool = False
    # The unit's files have changed since systemd read them: reload it before a start or a restart.
    reload_owed: bool = False
    # `script` or `container` where the unit does not call etcd itself. Only a static pod's paths are the host's.
    wrapper: str = ""
    # Keys given as both flag and variable. etcd 3.3 starts with them, and later versions do not.
    doubled_keys: tuple[str, ...] = ()
    # The service's variables that are no options of etcd, such as GOMAXPROCS and ETCDCTL_CERT.
    variables: dict[str, str] = field(default_factory=dict)
    # The names of what the administrator's own unit files set under [Service].
    unit_directives: tuple[str, ...] = ()
    # For a static pod: its image, and that no kubelet runs to start it.
    image: str = ""
    kubelet_stopped: bool = False
    # The units of other etcds that systemd stops together with this one.
    stopped_along: tuple[str, ...] = ()
    # Where neither a unit nor kubeadm runs etcd: how it runs, such as "in a container (process 812)". Such a member is
    # read, and never configured, started or stopped. `exists` is false for it, and its paths are the host's.
    unmanaged: str = ""
    # For such a member: its data directory as etcd knows it, and its network namespace if that is not the host's.
    inner_data_dir: str = ""
    own_network: bool = False
    own_addresses: tuple[str, ...] = ()
    # Where several such etcds could be meant: each of them, in words.
    unmanaged_choices: tuple[str, ...] = ()

    @property
    def exists(self) -> bool:
        """Whether a unit or a static pod is set up to run etcd."""
        return bool(self.unit_file or self.static_pod)


def stop_refusal(setup: Setup) -> str:
    """Why this etcd must not be stopped, or an empty string."""
    if setup.unmanaged and setup.pid:
        return f"etcd runs {setup.unmanaged}, with no systemd unit, so it cannot be stopped from here. Stop it by hand."
    if setup.stopped_along:
        return (
            f"Stopping {setup.service} would also stop another etcd, in {', '.join(setup.stopped_along)}, and leave it "
            "stopped. Replace the Requires=, BindsTo= or PartOf= that ties them with Wants=, run `systemctl "
            "daemon-reload`, and run again."
        )
    return ""


def in_force(setup: Setup) -> Mapping[str, str]:
    return setup.running if setup.pid and setup.running else setup.settings


def with_variables_in_force(setup: Setup) -> dict[str, str]:
    return {**{key: value for key, value in setup.variables.items() if value}, **in_force(setup)}


def with_client_files(setup: Setup) -> dict[str, str]:
    """All that names a certificate. kubeadm's for the health check counts as etcdctl's, which is what it is for."""
    settings = with_variables_in_force(setup)
    return {**health_check_settings(settings), **settings} if setup.static_pod else settings
