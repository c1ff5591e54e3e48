"""Operations on a host that is, or was, a member."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ..record import Record
from .base import Operation


@dataclass(frozen=True)
class Configure(Operation):
    """Give etcd these settings, without restarting it. None removes a key."""

    runs_in_check_mode = True

    settings: Mapping[str, Any]
    # The file that a joiner's unit will read. Check mode needs it, as there is no unit yet.
    config_file: str = ""
    # The one file to edit, whichever service reads it.
    path: str = ""
    create: bool = False
    # A new file is closed to others until it has been given its mode.
    private: bool = False


@dataclass(frozen=True)
class EditManifest(Operation):
    """Give a stacked member these settings. kubelet restarts it for that, so this is for one that serves nobody."""

    runs_in_check_mode = True
    settings: Mapping[str, str | None]


@dataclass(frozen=True)
class WriteRecord(Operation):
    """Keep the members' record on this host."""

    service: str
    record: Record


@dataclass(frozen=True)
class StartMember(Operation):
    """Start etcd on its data. Waiting is a separate operation, as members that start together need each other."""

    member_id: str = ""
    # With these the start is watched. If etcd exits, it gets them and is started again.
    settings_if_it_exits: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class StopMember(Operation):
    """Stop etcd whatever becomes of quorum, for a member that serves nobody as it is."""


@dataclass(frozen=True)
class StopBeforeRemoval(Operation):
    """Stop a stacked member whose data is gone. It would exit at its removal, and kubelet would start it afresh."""

    member_id: str
    # It still serves, from files that have been deleted. So the quorum rule is checked, and a leader hands over.
    serves: bool


@dataclass(frozen=True)
class WaitUntilHealthy(Operation):
    """Wait until a member that has been started serves, and has caught up."""

    member_id: str


@dataclass(frozen=True)
class RestartMember(Operation):
    """Apply the settings and restart. If the member does not come back, the settings are rolled back."""

    runs_in_check_mode = True

    member_id: str
    settings: Mapping[str, str | None]
    allow_downtime: bool


@dataclass(frozen=True)
class RetireMember(Operation):
    """Stop and disable the service of a member that has been removed, and set its data aside."""

    # The members whose data may lie there. A service that fails over and over may have made its log only just now.
    member_ids: tuple[str, ...]
    # The cluster has left kubeadm, so a stacked member's manifest is set aside too.
    drop_manifest: bool = False
