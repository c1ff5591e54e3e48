"""Taking this host's member out while the host is worked on, and bringing it back."""

from __future__ import annotations

import os
from contextlib import suppress

from .._base.errors import refuse
from .._base.files import write_file
from .._base.folders import suspension_path
from .._base.outcome import Outcome
from .._base.poll import attempts
from .._member.start_stop import runtime_of, start_etcd, stop_etcd
from .._model.operations.maintain import ResumeMember, SuspendMember
from .._model.operations.member import WaitUntilHealthy
from .context import Context
from .member import step_down, wait_until_healthy
from .table import handles


@handles(SuspendMember)
def suspend_member(context: Context, operation: SuspendMember) -> Outcome:
    setup = context.local.setup()
    step_down(context, setup, operation.member_id, operation.allow_downtime)
    write_file(suspension_path(setup.service), "quorate.etcd.maintain has stopped this member.\n", mode=0o644)
    stop_etcd(setup)
    return Outcome(changed=True)


@handles(ResumeMember)
def resume_member(context: Context, operation: ResumeMember) -> Outcome:
    setup = context.local.setup()
    if setup.static_pod:
        # After a reboot, SSH may answer before kubelet runs.
        runtime = runtime_of(setup)
        refuse("" if any(not runtime.obstacle() for _ in attempts(context.wait, 0.25)) else runtime.obstacle())
    start_etcd(setup)
    wait_until_healthy(context, WaitUntilHealthy(operation.member_id))
    with suppress(FileNotFoundError):
        os.unlink(suspension_path(setup.service))
    return Outcome(changed=True)
