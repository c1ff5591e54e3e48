"""Taking this host's member out while the host is worked on, and bringing it back."""

from __future__ import annotations

from .._base.errors import QuorateError, refuse
from .._base.files import read_optional, write_file
from .._base.folders import suspension_path
from .._base.outcome import Outcome
from .._base.poll import attempts
from .._base.process import find_processes
from .._member.datadir import find_data
from .._member.start_stop import runtime_of, start_etcd, stop_etcd
from .._model.operations.maintain import ResumeMember, SuspendMember
from .._model.operations.member import WaitUntilHealthy
from .._runtime.systemd import is_active
from .context import Context
from .member import wait_until_healthy
from .restart import serve_both_schemes, step_down
from .table import handles


@handles(SuspendMember)
def suspend_member(context: Context, operation: SuspendMember) -> Outcome:
    setup = context.local.setup()
    others = sorted({process.unit for process in find_processes("etcd") if process.pid != setup.pid and process.unit})
    step_down(context, setup, operation.member_id, operation.allow_downtime)
    write_file(suspension_path(setup.service), "".join(f"{unit}\n" for unit in others), mode=0o644)
    stop_etcd(setup)
    warning = "This host also runs another etcd, in {}. A reboot stops that too, and its quorum is not checked."
    return Outcome(True, warnings=tuple(map(warning.format, others)))


@handles(ResumeMember)
def resume_member(context: Context, operation: ResumeMember) -> Outcome:
    setup = context.local.setup()
    others = (read_optional(suspension_path(setup.service)) or "").split()
    if find_data(setup).member_id != operation.member_id:
        raise QuorateError(
            "The member's data is no longer in its data directory, so etcd was not started. If its disk is not "
            "mounted, mount it and run again. If the data is lost, run quorate.etcd.status."
        )
    if setup.static_pod:
        # After a reboot, SSH may answer before kubelet runs.
        runtime = runtime_of(setup)
        refuse("" if any(not runtime.obstacle() for _ in attempts(context.wait, 0.25)) else runtime.obstacle())
    start_etcd(setup)
    wait_until_healthy(context, WaitUntilHealthy(operation.member_id))
    serve_both_schemes(context, operation.member_id, operation.allow_downtime)
    for unit in (unit for unit in others if not any(is_active(unit) for _ in attempts(context.wait, 0.25))):
        raise QuorateError(
            f"{unit}, which runs another etcd here, has not come back. That cluster could lose its quorum if the run "
            "continued with the next host. Start it and run again."
        )
    return Outcome(changed=True)
