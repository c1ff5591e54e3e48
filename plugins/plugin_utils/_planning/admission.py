"""What each job does about unfinished work: it runs, it settles that work first, or it is refused.

The table has no default. A new job or a new phase needs a decision in every row, and a test fails until it has one.

`cluster`, `remove` and `replace` run in the middle of a rotation or a move to TLS, because those need every member.
During a rotation, an API server keeps a CA for as long as any member serves it, or cannot be seen.

If the rollback of a trial would cost quorum because another member is down, only the files go back. The trial then
stays open until the job has mended the other member, and no joiner copies settings from the member on trial.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ...module_utils._model.record import RotationPhase, TlsMovePhase
from .._analysis.unfinished import (
    AddressMovePhase,
    AuthenticationPhase,
    DowngradePhase,
    LeavingKubeadmPhase,
    MaintenancePhase,
    Phase,
    RemovalPhase,
    RestorePhase,
    TrialPhase,
)


class Admission(Enum):
    RUN = "run"
    # The work is settled first, and a member that it has left stopped is started.
    SETTLE = "settle"
    # The work is settled first, and the job itself decides what becomes of a stopped member.
    SETTLE_WITHOUT_START = "settle without start"
    REFUSE = "refuse"


class InRestore(Enum):
    """What a restore does with the work."""

    # It is that restore, which goes on or is cancelled.
    GOES_ON = "goes on"
    # The hosts keep their files, so the restored cluster has the work as unfinished as it was.
    CARRIED_OVER = "carried over"
    # It belongs to a member that the restore replaces or leaves out.
    ENDED = "ended"
    # It is stored in etcd, so the restored data decides.
    FOLLOWS_THE_DATA = "follows the data"


@dataclass(frozen=True)
class Row:
    in_restore: InRestore
    run: tuple[str, ...] = ()
    settle: tuple[str, ...] = ()
    settle_without_start: tuple[str, ...] = ()
    refuse: tuple[str, ...] = ()

    @property
    def cells(self) -> list[tuple[str, Admission]]:
        return [
            *((job, Admission.RUN) for job in self.run),
            *((job, Admission.SETTLE) for job in self.settle),
            *((job, Admission.SETTLE_WITHOUT_START) for job in self.settle_without_start),
            *((job, Admission.REFUSE) for job in self.refuse),
        ]


# `rotate_ca` on an expired CA has a column of its own. The cluster is down, so it cannot wait for other work.
REPLACE_EXPIRED_CA = "rotate_ca on an expired CA"
# So has the reset of a lost password. Nothing can be settled without a login, so it comes first.
RESET_PASSWORD = "access with a lost password"

# These are needed on the worst day, so nothing keeps them from running.
_ALWAYS_NEEDED = ("status", "inspect", "verify_backup", "restore")
# Hosts can get new addresses in the middle of any other work, which then cannot go on without this job.
_MOVING = ("readdress",)
# These change no member.
_BESIDE_THE_MEMBERS = ("apiservers", "backup", "export", "undelete")
# A job of several runs needs every member, so a lost one must be mended or removed in the middle of it.
_MEMBERSHIP = ("cluster", "remove", "replace")
# These take one member out at a time, and leave its URLs and certificates as they are.
_ROLLS = ("defrag", "maintain", "restart", "upgrade")
# These change how clients get in.
_SECURING = ("access", RESET_PASSWORD, "enable_tls", "rotate_ca", REPLACE_EXPIRED_CA)

# Until it ends, the hosts hold two clusters, and only `restore` knows which one is meant.
_DURING_A_RESTORE = Row(
    InRestore.GOES_ON,
    run=_ALWAYS_NEEDED,
    refuse=(*_BESIDE_THE_MEMBERS, *_MEMBERSHIP, *_MOVING, *_ROLLS, *_SECURING),
)
# A rotation and a move to TLS both issue certificates and roll the members, each by its own phase.
_DURING_A_ROTATION = Row(
    InRestore.CARRIED_OVER,
    run=(
        *_ALWAYS_NEEDED,
        *_BESIDE_THE_MEMBERS,
        *_MOVING,
        *_MEMBERSHIP,
        *_ROLLS,
        "access",
        RESET_PASSWORD,
        "rotate_ca",
        REPLACE_EXPIRED_CA,
    ),
    refuse=("enable_tls",),
)
_DURING_A_MOVE_TO_TLS = Row(
    InRestore.CARRIED_OVER,
    run=(
        *_ALWAYS_NEEDED,
        *_BESIDE_THE_MEMBERS,
        *_MOVING,
        *_MEMBERSHIP,
        *_ROLLS,
        "access",
        RESET_PASSWORD,
        "enable_tls",
        REPLACE_EXPIRED_CA,
    ),
    refuse=("rotate_ca",),
)
# `cluster` would restart members one at a time, and none trusts another until all have the new CA.
_WHILE_AN_EXPIRED_CA_IS_REPLACED = Row(
    InRestore.CARRIED_OVER,
    run=(
        *_ALWAYS_NEEDED,
        *_BESIDE_THE_MEMBERS,
        *_MOVING,
        *_ROLLS,
        "remove",
        "replace",
        "access",
        RESET_PASSWORD,
        "rotate_ca",
        REPLACE_EXPIRED_CA,
    ),
    refuse=("cluster", "enable_tls"),
)
# The member on trial may shut clients out. No other is taken out meanwhile, and no joiner copies its settings.
_DURING_A_TRIAL = Row(
    InRestore.ENDED,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, REPLACE_EXPIRED_CA, RESET_PASSWORD),
    settle=("access", "defrag", "enable_tls", "restart", "rotate_ca", "upgrade"),
    settle_without_start=(*_MEMBERSHIP, *_MOVING),
    refuse=("maintain",),
)
# To the other jobs this is a member that is down, and the quorum rules cover that.
_DURING_MAINTENANCE = Row(
    InRestore.ENDED,
    run=(
        *_ALWAYS_NEEDED,
        *_BESIDE_THE_MEMBERS,
        *_MOVING,
        *_SECURING,
        "remove",
        "replace",
        "defrag",
        "restart",
        "upgrade",
    ),
    settle=("maintain",),
    settle_without_start=("cluster",),
)
# `access` goes on with it. Every other job has its own login tested before it changes anything.
_WHILE_AUTHENTICATION_IS_TURNED_ON = Row(
    InRestore.FOLLOWS_THE_DATA,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, *_MOVING, *_MEMBERSHIP, *_ROLLS, *_SECURING),
)
# The member is an ordinary one until it has left the member list.
_DURING_A_REMOVAL = Row(
    InRestore.ENDED,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, *_MOVING, *_MEMBERSHIP, *_ROLLS, *_SECURING),
)
# Only `kubeadm upgrade` changes a stacked member's version, and that would rewrite the API servers' endpoints.
_WHILE_LEAVING_KUBEADM = Row(
    InRestore.CARRIED_OVER,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, *_MOVING, *_MEMBERSHIP, *_SECURING, "defrag", "maintain", "restart"),
    refuse=("upgrade",),
)
# A member that is started on files with its old address would fail, or dial other machines.
_WHILE_MOVING_WITHOUT_QUORUM = Row(
    InRestore.ENDED,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, *_MOVING, REPLACE_EXPIRED_CA),
    refuse=(*_MEMBERSHIP, *_ROLLS, "access", RESET_PASSWORD, "enable_tls", "rotate_ca"),
)
# These two would change the URLs and the certificates of members that have two addresses.
_WHILE_MOVING_WITH_QUORUM = Row(
    InRestore.ENDED,
    run=(
        *_ALWAYS_NEEDED,
        *_BESIDE_THE_MEMBERS,
        *_MOVING,
        *_MEMBERSHIP,
        *_ROLLS,
        "access",
        RESET_PASSWORD,
        REPLACE_EXPIRED_CA,
    ),
    refuse=("enable_tls", "rotate_ca"),
)
# To the other jobs this is a cluster whose members run two versions.
_DURING_A_DOWNGRADE = Row(
    InRestore.ENDED,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, *_MOVING, *_MEMBERSHIP, *_ROLLS, *_SECURING),
)
# etcd lets no member join. `cluster` still starts one that is down, and refuses only a join.
_WHILE_A_DOWNGRADE_IS_ENABLED = Row(
    InRestore.FOLLOWS_THE_DATA,
    run=(*_ALWAYS_NEEDED, *_BESIDE_THE_MEMBERS, *_MOVING, *_ROLLS, *_SECURING, "cluster", "remove"),
    refuse=("replace",),
)

# The two stored enums share values, so the kind is part of the key.
TABLE: dict[type, dict[Phase, Row]] = {
    RestorePhase: {
        RestorePhase.INTERRUPTED: _DURING_A_RESTORE,
        RestorePhase.CANCELLING: _DURING_A_RESTORE,
    },
    RotationPhase: {
        RotationPhase.SPREADING: _DURING_A_ROTATION,
        RotationPhase.TRUSTED: _DURING_A_ROTATION,
        RotationPhase.FINISHING: _DURING_A_ROTATION,
        RotationPhase.CANCELLING: _DURING_A_ROTATION,
        RotationPhase.REPLACING: _WHILE_AN_EXPIRED_CA_IS_REPLACED,
    },
    TlsMovePhase: {
        TlsMovePhase.STARTING: _DURING_A_MOVE_TO_TLS,
        TlsMovePhase.BOTH: _DURING_A_MOVE_TO_TLS,
        TlsMovePhase.FINISHING: _DURING_A_MOVE_TO_TLS,
        TlsMovePhase.CANCELLING: _DURING_A_MOVE_TO_TLS,
    },
    TrialPhase: {
        TrialPhase.BEGUN: _DURING_A_TRIAL,
        TrialPhase.IN_FORCE: _DURING_A_TRIAL,
    },
    MaintenancePhase: {
        MaintenancePhase.SUSPENDED: _DURING_MAINTENANCE,
    },
    AuthenticationPhase: {
        AuthenticationPhase.OFF: _WHILE_AUTHENTICATION_IS_TURNED_ON,
        AuthenticationPhase.UNPROVED: _WHILE_AUTHENTICATION_IS_TURNED_ON,
    },
    RemovalPhase: {
        RemovalPhase.NOTED: _DURING_A_REMOVAL,
    },
    LeavingKubeadmPhase: {
        LeavingKubeadmPhase.MIXED: _WHILE_LEAVING_KUBEADM,
    },
    AddressMovePhase: {
        AddressMovePhase.WITHOUT_QUORUM: _WHILE_MOVING_WITHOUT_QUORUM,
        AddressMovePhase.WITH_QUORUM: _WHILE_MOVING_WITH_QUORUM,
    },
    DowngradePhase: {
        DowngradePhase.NOTED: _DURING_A_DOWNGRADE,
        DowngradePhase.ENABLED: _WHILE_A_DOWNGRADE_IS_ENABLED,
    },
}


def row_of(phase: Phase) -> Row:
    return TABLE[type(phase)][phase]


def admission_of(job: str, phase: Phase) -> Admission:
    """A job that the row does not name is refused."""
    return dict(row_of(phase).cells).get(job, Admission.REFUSE)
