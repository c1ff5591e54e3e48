"""What can be done with a host's etcd. The planner asks this, and does not ask what runs the program."""

from __future__ import annotations

from dataclasses import dataclass

from .setups import is_stacked
from .world import Host


@dataclass(frozen=True)
class Abilities:
    # The collection may install the program, and choose its version.
    can_install: bool
    # A new, empty cluster may be created on this host.
    can_create_cluster: bool
    # kubeadm has written the name, the URLs and the paths, and writes them again at each upgrade.
    has_kubeadms_settings: bool
    # The CA and the certificates are kubeadm's.
    has_kubeadms_ca: bool
    # An edit of the settings restarts etcd, so they cannot be changed ahead of a restart.
    restarts_when_edited: bool
    # Something else may start etcd at any moment, and not only at boot.
    starts_by_itself: bool
    # The API server on this host uses this member, and stops when the member stops.
    has_own_apiserver: bool


_SYSTEMD_UNIT = Abilities(
    can_install=True,
    can_create_cluster=True,
    has_kubeadms_settings=False,
    has_kubeadms_ca=False,
    restarts_when_edited=False,
    starts_by_itself=False,
    has_own_apiserver=False,
)
_STATIC_POD = Abilities(
    can_install=False,
    can_create_cluster=False,
    has_kubeadms_settings=True,
    has_kubeadms_ca=True,
    restarts_when_edited=True,
    starts_by_itself=True,
    has_own_apiserver=True,
)


def abilities_of(host: Host) -> Abilities:
    """A host that has no etcd yet will get a systemd unit, and has the abilities of one."""
    return _STATIC_POD if is_stacked(host) else _SYSTEMD_UNIT
