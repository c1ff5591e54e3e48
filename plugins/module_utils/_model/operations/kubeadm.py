"""Operations on a control plane of kubeadm's. `path` is the API server's manifest, or empty to have it found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ..kubernetes.kubeadm_flags import StackedFlags
from .base import Operation


@dataclass(frozen=True)
class KeepFlagsInKubeadm(Operation):
    """Put etcd's flags into etcd.local.extraArgs of the ConfigMap kubeadm-config. None takes one out."""

    runs_in_check_mode = True
    path: str
    flags: Mapping[str, str | None]
    wait: float


@dataclass(frozen=True)
class DeclareEtcdExternal(Operation):
    """Replace etcd.local by etcd.external in that ConfigMap, with this API server's certificate files."""

    runs_in_check_mode = True
    path: str
    endpoints: tuple[str, ...]
    wait: float


@dataclass(frozen=True)
class DescribeStackedEtcd(Operation):
    """Make that ConfigMap, whatever it says now, describe the stacked members and their flags."""

    runs_in_check_mode = True
    path: str
    flags: StackedFlags
    data_dir: str
    member_urls: tuple[str, ...]
    wait: float


@dataclass(frozen=True)
class DescribeExternalEtcd(Operation):
    """Make that ConfigMap, whatever it says now, name this API server's endpoints and certificate files."""

    runs_in_check_mode = True
    path: str
    wait: float


@dataclass(frozen=True)
class RestartControllers(Operation):
    """Restart the scheduler, the controller manager and kubelet, whose caches are newer than restored data."""

    wait: float
