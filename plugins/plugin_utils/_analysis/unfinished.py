"""Each kind of unfinished work: its phase, its hosts, how to go on, and how to cancel it.

The findings about unfinished work come from here, and `_planning/admission.py` says what each job does about it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Union

from ...module_utils._model.accounts import UNPROVED
from ...module_utils._model.findings import ERROR, WARNING, Finding, FindingCode
from ...module_utils._model.record import RotationPhase, TlsMovePhase
from .advice.advice import Advice, command, run
from .advice.rotation_advice import can_be_cancelled, to_go_on_rotating
from .advice.tls_advice import cancel_command, downtime_consent, finish_command
from .advice.upgrades import downgrade_command
from .core.wording import listed
from .hosts.downgrade import can_go_back, downgrade_under_way, enabled_downgrade
from .hosts.kubeadm import is_leaving_kubeadm, stacked_members
from .hosts.placement import Placement
from .hosts.recovery import unfinished_restore
from .hosts.world import World
from .restore_advice import has_set_aside, missed_the_cancellation, new_members, to_cancel_restore, to_end_restore
from .tls.trust import expired_cas


class RestorePhase(Enum):
    INTERRUPTED = "interrupted"
    # Some hosts have missed the cancellation, and still have their old data set aside.
    CANCELLING = "cancelling"


class TrialPhase(Enum):
    # The member's files may have the change, and its process does not.
    BEGUN = "begun"
    IN_FORCE = "in force"


class MaintenancePhase(Enum):
    # `maintain` has stopped the member, and has not seen it back.
    SUSPENDED = "suspended"


class AuthenticationPhase(Enum):
    # `access` was about to turn it on, or has turned it off again.
    OFF = "off"
    # It is on, and the clients have not been shown to get in.
    UNPROVED = "unproved"


class RemovalPhase(Enum):
    # The record has the removal, and the member list still has the member.
    NOTED = "noted"


class LeavingKubeadmPhase(Enum):
    # The cluster has stacked members and external ones.
    MIXED = "mixed"


class AddressMovePhase(Enum):
    # The members' files may still have addresses on which they cannot start.
    WITHOUT_QUORUM = "without quorum"
    WITH_QUORUM = "with quorum"


class DowngradePhase(Enum):
    # Only the record has it.
    NOTED = "noted"
    # etcd has it enabled, and ends that by itself.
    ENABLED = "enabled"


# Each enum is one kind of unfinished work. The members' record stores a rotation's phase, and that of a move to TLS.
# The others are observed.
Phase = Union[
    RestorePhase,
    RotationPhase,
    TlsMovePhase,
    TrialPhase,
    MaintenancePhase,
    AuthenticationPhase,
    RemovalPhase,
    LeavingKubeadmPhase,
    AddressMovePhase,
    DowngradePhase,
]


@dataclass(frozen=True)
class UnfinishedWork:
    phase: Phase
    code: FindingCode
    # The hosts that it concerns. Empty where it concerns the whole cluster.
    hosts: tuple[str, ...]
    cause: str
    go_on: Advice
    # A sentence that says how to cancel it. Empty where it cannot be cancelled, or where `go_on` says that too.
    cancel: str = ""
    severity: str = WARNING

    def as_finding(self, world: World) -> Finding:
        where = listed(self.hosts) or world.options.group
        remedy = f"{self.go_on.remedy} {self.cancel}".strip()
        return Finding(self.severity, self.code, where, self.cause, remedy, self.go_on.fix)


def find_unfinished(world: World, placement: Placement) -> list[UnfinishedWork]:
    found = list(_restore(world, placement))
    if not placement.cluster.id:
        return found
    kinds = (
        _address_move,
        _rotation,
        _tls_move,
        _leaving_kubeadm,
        _removals,
        _trials,
        _maintenance,
        _authentication,
        unfinished_downgrade,
    )
    for kind in kinds:
        found += kind(world, placement)
    return found


def _restore(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    record = unfinished_restore(world, placement)
    if record:
        cause = "A restore was interrupted."
        go_on = to_end_restore(world, placement, record)
        yield UnfinishedWork(RestorePhase.INTERRUPTED, "restore-unfinished", (), cause, go_on, severity=ERROR)
        return
    missed = []
    for host in missed_the_cancellation(world, placement):
        own = host.node.record
        if placement.cluster.id in own.old_cluster_ids and (has_set_aside(host, own) or new_members([host], own)):
            missed.append(host)
    if missed:
        cause = f"A restore was cancelled, but not yet on {listed(host.name for host in missed)}."
        go_on = Advice(to_cancel_restore(world, missed[0].node.record))
        yield UnfinishedWork(RestorePhase.CANCELLING, "restore-unfinished", (), cause, go_on, severity=ERROR)


def _address_move(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    if not placement.record.unfinished_address_move:
        return
    cause = "The move to new addresses is unfinished."
    go_on = run("readdress", world, "Finish it with {command}.")
    cancel = "To go back, set each host's etcd_address to its old address first."
    if placement.cluster.has_quorum:
        yield UnfinishedWork(AddressMovePhase.WITH_QUORUM, "readdress-unfinished", (), cause, go_on, cancel)
    else:
        yield UnfinishedWork(AddressMovePhase.WITHOUT_QUORUM, "readdress-unfinished", (), cause, go_on, severity=ERROR)


def _rotation(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    rotation = placement.record.unfinished_rotation
    if not rotation:
        return
    if rotation.phase == RotationPhase.REPLACING:
        cause = "The replacement of the expired CA was interrupted."
        go_on = run("rotate_ca", world, "Finish it with {command}.")
        yield UnfinishedWork(rotation.phase, "ca-expired", (), cause, go_on, severity=ERROR)
        return
    cause = "A CA rotation is under way."
    cancel = ""
    if rotation.phase == RotationPhase.CANCELLING:
        cause = "A CA rotation is being cancelled, and that run is unfinished."
    elif can_be_cancelled(rotation):
        cancel = _to_cancel("rotate_ca", world, placement)
    yield UnfinishedWork(rotation.phase, "rotation-unfinished", (), cause, to_go_on_rotating(world, placement), cancel)


def _tls_move(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    move = placement.record.tls_move
    if not move:
        return
    cancel = ""
    if move.phase in (TlsMovePhase.STARTING, TlsMovePhase.BOTH):
        cancel = _to_cancel("enable_tls", world, placement)
    if move.phase == TlsMovePhase.STARTING:
        cause = "The first run of enable_tls is unfinished. Clients still use HTTP."
        go_on = run("enable_tls", world, "Continue with {command}.")
    elif move.phase == TlsMovePhase.BOTH:
        cause = "The peers use TLS, and every member serves clients over both HTTP and HTTPS."
        export = command("export", world, etcd_export_for="application", etcd_export_dir="etcd-client")
        finish = finish_command("enable_tls", world, placement)
        go_on = Advice(
            f"Give each remaining client the files of {export}, and change its endpoints to https. Then turn HTTP "
            f"off with {finish}."
        )
    elif move.phase == TlsMovePhase.FINISHING:
        cause = "The finishing run of enable_tls is unfinished. Some members may still serve HTTP."
        go_on = run("enable_tls", world, "Continue with {command}.", etcd_enable_tls_finish="true")
    else:
        cause = "The move to TLS is being cancelled, and that run is unfinished."
        go_on = run("enable_tls", world, "Continue with {command}.", etcd_abandon="true")
    yield UnfinishedWork(move.phase, "tls-unfinished", (), cause, go_on, cancel)


def _to_cancel(job: str, world: World, placement: Placement) -> str:
    return f"To cancel it, run {cancel_command(job, world, placement)}."


def _leaving_kubeadm(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    if not is_leaving_kubeadm(placement):
        return
    stacked = tuple(place.host.name for place in stacked_members(placement))
    cause = "The move from kubeadm's stacked etcd to external hosts is unfinished."
    finish = command("remove", world, etcd_remove=",".join(stacked))
    go_on = Advice(f"Run no kubeadm join, reset or upgrade meanwhile. Once all new hosts have joined, run {finish}.")
    yield UnfinishedWork(LeavingKubeadmPhase.MIXED, "leaving-kubeadm", stacked, cause, go_on)


def _removals(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    noted = {removal.id for removal in placement.record.removals}
    for member in placement.cluster.members:
        if member.id in noted:
            hosts = (placement.where(member),)
            go_on = run("remove", world, etcd_remove=member.id)
            yield UnfinishedWork(RemovalPhase.NOTED, "removal-unfinished", hosts, "Its removal was interrupted.", go_on)


def _trials(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    for host in world.seen:
        trial = host.node.trial
        if trial:
            phase = TrialPhase.IN_FORCE if trial.in_force else TrialPhase.BEGUN
            cause = f"An interrupted run was trying {trial.change} here, and did not finish testing the change."
            go_on = run("cluster", world, "{command} tests the change, and keeps it or undoes it.")
            yield UnfinishedWork(phase, "change-unfinished", (host.name,), cause, go_on)


def _maintenance(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    for placed in placement.members:
        if not placed.host.node.suspended:
            continue
        cause = (
            "quorate.etcd.maintain has stopped this member, and has not seen it back. Its tasks on this host may be "
            "half done."
        )
        go_on = Advice("Unless that run is still at work, run it again with the same variables.")
        cancel = f"To bring the member back and leave the rest undone, run {command('cluster', world)}."
        hosts = (placed.host.name,)
        yield UnfinishedWork(MaintenancePhase.SUSPENDED, "maintenance-unfinished", hosts, cause, go_on, cancel)


def _authentication(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    """The marker is a role in etcd. Only `status`, `access` and `enable_tls` read the roles."""
    accounts = next((placed.host.node.accounts for placed in placement.members if placed.host.node.accounts), None)
    if not accounts or UNPROVED not in accounts.roles:
        return
    turn_off = command("access", world, etcd_auth_enabled="false")
    if accounts.enabled:
        phase = AuthenticationPhase.UNPROVED
        cause = "An interrupted run has turned authentication on, and has not tested that every client gets in."
        go_on = run("access", world, "{command} tests that, and turns authentication off again if one does not.")
        cancel = f"To turn it off now, run {turn_off}."
    else:
        phase = AuthenticationPhase.OFF
        cause = "A run that was to turn authentication on was interrupted, and authentication is off."
        go_on = Advice(f"Run {command('access', world, etcd_auth_enabled='true')} with the same login as before.")
        cancel = f"To leave it off, run {turn_off}."
    yield UnfinishedWork(phase, "authentication-unfinished", (), cause, go_on, cancel)


def unfinished_downgrade(world: World, placement: Placement) -> Iterator[UnfinishedWork]:
    downgrade = downgrade_under_way(placement)
    if not downgrade:
        return
    phase = DowngradePhase.NOTED
    cause = f"A downgrade to etcd {downgrade.target} is unfinished."
    if enabled_downgrade(placement):
        phase = DowngradePhase.ENABLED
        cause += " No member can join until it has ended."
    go_on = Advice(f"Finish it with {downgrade_command(world, downgrade.target, **downtime_consent(placement))}.")
    cancel = _to_cancel("upgrade", world, placement) if can_go_back(placement, downgrade) else ""
    yield UnfinishedWork(phase, "downgrade-unfinished", (), cause, go_on, cancel)


def is_replacing_expired_ca(world: World, placement: Placement) -> bool:
    """Whether `rotate_ca` would give all members a new CA at once, or go on with that."""
    rotation = placement.record.rotation
    if rotation and rotation.phase == RotationPhase.REPLACING:
        return True
    return has_expired_ca(world, placement)


def has_expired_ca(world: World, placement: Placement) -> bool:
    return any(expired_cas(world, placed) for placed in placement.members)
