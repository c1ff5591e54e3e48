"""Taking this host's member out while the host is worked on, and bringing it back."""

from __future__ import annotations

from collections.abc import Sequence

from .._base.errors import QuorateError, refuse
from .._base.files import read_optional, write_file
from .._base.folders import suspension_path
from .._base.outcome import Outcome
from .._base.poll import attempts
from .._member.data.datadir import find_data
from .._member.service.other_members import find_other_members
from .._member.service.start_stop import runtime_of, start_etcd, stop_etcd
from .._model.operations.maintain import ResumeMember, SuspendMember
from .._model.operations.member import WaitUntilHealthy
from .._model.other_members import OtherMember, outage_refusals
from .._runtime.systemd import is_active
from .member import wait_until_healthy
from .restart import require_can_start_again, serve_both_schemes, step_down
from .step.context import Context
from .step.table import handles

_SECONDS_BETWEEN_LOOKS = 0.5


@handles(SuspendMember)
def suspend_member(context: Context, operation: SuspendMember) -> Outcome:
    setup = context.local.setup()
    others = find_other_members(context.local, setup)
    refuse(" ".join(outage_refusals(others, operation.member_id, operation.others_may_pause)))
    require_can_start_again(context, setup, operation.member_id)
    step_down(context, setup, operation.member_id, operation.allow_downtime)
    lines = [f"{_identity(other)} {other.where}\n" for other in others if other.is_healthy]
    write_file(suspension_path(setup.service), "".join(lines), mode=0o644)
    stop_etcd(setup)
    return Outcome(changed=True)


@handles(ResumeMember)
def resume_member(context: Context, operation: ResumeMember) -> Outcome:
    setup = context.local.setup()
    others = (read_optional(suspension_path(setup.service)) or "").splitlines()
    if find_data(setup).member_id != operation.member_id:
        raise QuorateError(
            "The member's data is no longer in its data directory, so etcd was not started. If its disk is not "
            "mounted, mount it and run again. If the data is lost, run quorate.etcd.status."
        )
    if setup.static_pod:
        # After a reboot, SSH may answer before kubelet runs.
        runtime = runtime_of(setup)
        refuse("" if any(not runtime.refusal() for dummy in attempts(context.wait, 0.25)) else runtime.refusal())
    start_etcd(setup)
    wait_until_healthy(context, WaitUntilHealthy(operation.member_id))
    serve_both_schemes(context, operation.member_id, operation.allow_downtime)
    _await_others(context, others)
    return Outcome(changed=True)


def _await_others(context: Context, lines: Sequence[str]) -> None:
    """`lines` are those of the suspension file: one for each other member that was healthy here."""
    missing: list[str] = []
    for dummy in attempts(context.wait, _SECONDS_BETWEEN_LOOKS):
        missing = _not_back(context, lines)
        if not missing:
            return
    raise QuorateError(
        f"The other etcd that ran here {' and '.join(missing)} has not come back healthy. Its cluster could lose its "
        "quorum if the run continued with the next host. Start it, or find out why it fails, and run again."
    )


def _not_back(context: Context, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    others = find_other_members(context.local, context.local.setup())
    healthy = {_identity(other) for other in others if other.is_healthy}
    missing = []
    for line in filter(None, lines):
        identity, dummy, where = line.partition(" ")
        if where and identity not in healthy:
            missing.append(where)
        # Release 1.1.0 wrote a unit's name alone.
        if not where and not is_active(line):
            missing.append(f"in {line}")
    return missing


def _identity(other: OtherMember) -> str:
    """It outlasts a reboot, and a new container."""
    return f"{other.cluster.id if other.cluster else ''}/{other.member_id}"
