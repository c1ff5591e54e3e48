"""The steps that give etcd_auth_user a new password without the old one."""

from __future__ import annotations

from .....module_utils._model.members.cluster import with_member
from .....module_utils._model.operations.controller import ResetPassword
from ...._analysis.core.refusal import DOWNTIME_CONSENT, Refusal, RefusalCode
from ...._analysis.core.steps_taken import StepKind, was_taken
from ...._analysis.findings.findings import find
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import World
from ...._analysis.lost_password import NO_WAY, PasswordReset, find_password_reset
from ...._analysis.tls.trust import Signer
from ...clients import apiservers
from ...core import signing
from ...core.guards import with_causes
from ...core.steps import Draft, Plan
from ...roll.rolling import check_restartable, require_valid_certificates


def is_reset_due(world: World, placement: Placement) -> bool:
    if not world.options.auth_reset_password:
        return False
    if not world.options.auth_user:
        raise Refusal(
            f"{world.options.group}: etcd_auth_reset_password needs the new login. Set etcd_auth_user=root, and "
            "etcd_auth_password to the password that root is to have.",
            code=RefusalCode.BAD_INPUT,
        )
    # If the login is still rejected after a reset, the cause is another one, which a second reset would not fix.
    return bool(placement.cluster.denied) and not was_taken(world.taken, StepKind.RESET_PASSWORD)


def plan_reset(world: World, placement: Placement) -> Plan:
    """The rest of the job needs the login, and so follows in the next round."""
    _require_one_cluster(world, placement)
    reset = find_password_reset(world, placement)
    if not reset:
        raise Refusal(f"{world.options.group}: {NO_WAY}", code=RefusalCode.UNSUPPORTED)
    draft = Draft(world, placement.cluster, placement.record)
    if reset.signer:
        _reset_with_ca(draft, reset.placed, reset.signer)
    else:
        _reset_with_own_listener(draft, placement, reset)
    return draft.plan(more=True)


def _require_one_cluster(world: World, placement: Placement) -> None:
    """With two clusters in the group, the password of the wrong one could be reset."""
    findings = find(world, placement)
    codes = ("two-clusters", "duplicate-host") if placement.rivals else ("duplicate-host",)
    blocking = [finding for finding in findings if finding.code in codes]
    if blocking:
        raise Refusal(*with_causes(blocking, findings), code=RefusalCode.UNHEALTHY)


def _reset_with_ca(draft: Draft, placed: PlacedMember, signer: Signer) -> None:
    host = placed.host
    signing.borrow(draft, [signer])
    work = ResetPassword(placed.member.id, draft.world.clocks[host.name], signer.ca.pem, signer.chain)
    title = f"Reset the password of {host.options.auth_user} from {{hosts}}, with a certificate that lasts minutes"
    draft.add(title, [(host, [work])], kind=StepKind.RESET_PASSWORD)


def _reset_with_own_listener(draft: Draft, placement: Placement, reset: PasswordReset) -> None:
    world = draft.world
    placed = reset.placed
    host = placed.host
    check_restartable(host)
    require_valid_certificates(world, [placed])
    # The permission counts in a cluster of any size, because no member that is down can be replaced without a login.
    if reset.pause and not world.options.allow_downtime:
        raise Refusal(
            f"{host.name}: The reset restarts this member, and the others have no quorum without it, so writes would "
            f"pause. Accept that with {DOWNTIME_CONSENT}=true.",
            code=RefusalCode.DOWNTIME,
            consent=DOWNTIME_CONSENT,
        )
    apiservers.give_all_endpoints(draft, placement, [placed])
    work = ResetPassword(placed.member.id, world.clocks[host.name], allow_downtime=bool(reset.pause))
    title = f"Reset the password of {host.options.auth_user} through a private listener on {{hosts}}, and restart etcd"
    if reset.pause:
        title += "; writes pause meanwhile"
    draft.add(title, [(host, [work])], then=with_member(draft.cluster, placed.member), kind=StepKind.RESET_PASSWORD)
