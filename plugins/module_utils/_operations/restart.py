"""Restarting this host's member under the quorum rule, and rolling back a change that keeps it down."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

from .._base.errors import QuorateError, refuse
from .._etcd_api.health.survey import survey
from .._etcd_api.membership import membership
from .._member.data.datadir import find_data
from .._member.data.disk_space import read_disks
from .._member.service.both_schemes import without_plain_grpc
from .._member.service.service import StartWatch
from .._member.service.start_stop import end_pod_process, require_no_new_cluster, runtime_of, start_etcd, stop_etcd
from .._member.state.trial_journal import end_journal, read_journal
from .._model.members.data_hashes import disagree
from .._model.members.quorum import restart_refusal
from .._model.settings.corruption_checks import has_initial_check
from .._model.settings.setting_checks import is_forcing_new_cluster
from .._model.setup import Setup, in_force
from .step.context import Context

_STARTS = 4


def restart_with_rollback(
    context: Context,
    setup: Setup,
    member_id: str,
    allow_downtime: bool,
    rollback: Callable[[], object] | None,
    change: Callable[[], object] | None = None,
    is_final: bool = False,
) -> None:
    """The one restart that all maintenance shares. `rollback` reverts what the restart was meant to bring in.

    kubelet acts on an edit at once, so a pod gets its `change` while it is stopped. A change that `is_final` is
    rolled back only if etcd exits on it.
    """
    is_pod = runtime_of(setup).follows_files
    if change and not is_pod:
        change()
    try:
        if is_pod:
            refuse(runtime_of(setup).refusal())
            require_no_new_cluster(setup)
        require_can_start_again(context, setup, member_id)
        step_down(context, setup, member_id, allow_downtime)
    except QuorateError:
        if rollback:
            rollback()
        raise
    if is_pod and setup.pid and not change:
        end_pod_process(setup)
    else:
        stop_etcd(setup)
    watch = StartWatch(setup)
    try:
        if change and is_pod:
            change()
        start_as_edited(context, setup)
        await_member(context, member_id, watch)
        serve_both_schemes(context, member_id, allow_downtime)
    except QuorateError as error:
        cause = watch.explain(error)
        if is_final and context.local.setup().pid:
            rollback = None
        raise QuorateError(
            f"The member did not come back. {cause} {_recover(context, setup, member_id, rollback)}The rolling "
            "restart stopped here. Fix the cause and run again."
        ) from None


def with_trial_rollback(
    context: Context, setup: Setup, member_id: str, rollback: Callable[[], object] | None
) -> Callable[[], object] | None:
    """Add the open trial's rollback, which also covers CA files, a package, and edits that were made by hand."""
    journal = read_journal(setup.service)
    if not journal or journal.member_id != member_id or not journal.can_roll_back:
        return rollback

    def roll_back_both() -> str:
        from .._member.service.rollback import roll_back_trial

        if rollback:
            rollback()
        note = roll_back_trial(context.local.setup(), journal)
        end_journal(setup.service)
        return note

    return roll_back_both


def require_can_start_again(context: Context, setup: Setup, member_id: str) -> None:
    """Refuse to stop a member that would not start again, because its disk is full or its data differs.

    The plan cannot know that: earlier steps write to the same disk, and most jobs compare no data.
    """
    if not setup.pid:
        return
    require_space_to_start(context, setup)
    if not has_initial_check(setup.settings):
        return
    from .._etcd_api.health.compare import with_data_hashes

    connection = context.connection(setup)
    cluster = with_data_hashes(connection, survey(connection))
    member = cluster.member(member_id)
    others = [voter.label for voter in cluster.voters if member and disagree(member, voter)]
    if others:
        raise QuorateError(f"{data_differs(others)} Run quorate.etcd.status, and fix that first.")


def require_space_to_start(context: Context, setup: Setup) -> None:
    for disk in read_disks(find_data(setup, context.local.data_dir), setup.user):
        if disk.shortage:
            raise QuorateError(f"{disk.shortage} etcd would not start again, so it was not stopped. Free some space.")


def data_differs(others: Sequence[str]) -> str:
    return (
        f"The data of this member differs from that of {' and '.join(others)}. etcd's initial corruption check can "
        "keep it from starting again, so it was not stopped."
    )


def step_down(context: Context, setup: Setup, member_id: str, allow_downtime: bool) -> None:
    """Check the quorum rule once more, and pass on leadership. A member that does not run has nothing to lose."""
    if setup.masked:
        raise QuorateError(f"The service {setup.service} has been masked, so it would not start. Unmask it.")
    if not setup.pid:
        return
    connection = context.connection(setup)
    cluster = survey(connection)
    member = cluster.member(member_id)
    if cluster.id != context.cluster_id or not member:
        raise QuorateError(f"The member {member_id} is no longer in the cluster {context.cluster_id}. Run again.")
    refusal = restart_refusal(cluster, member)
    if refusal and not allow_downtime:
        raise QuorateError(refusal)
    if cluster.leader == member_id and len(cluster.working_voters) > 1:
        membership.hand_over(connection, member_id=member_id)


def serve_both_schemes(context: Context, member_id: str, allow_downtime: bool) -> None:
    """Restart the member until its port serves gRPC over both schemes.

    Older releases sometimes lose a race when they start, and only another start fixes that.
    """
    setup = context.local.setup()
    for tries_left in reversed(range(_STARTS)):
        url = without_plain_grpc(in_force(setup))
        if not url:
            return
        if tries_left:
            step_down(context, setup, member_id, allow_downtime)
            stop_etcd(setup)
            start_etcd(setup)
            await_member(context, member_id, StartWatch(setup))
    raise QuorateError(
        f"It serves no gRPC client at {url} beside https, also after {_STARTS} starts. etcd before 3.4.25 and 3.5.8 "
        "has this fault, most of all with one CPU. Run quorate.etcd.upgrade first."
    )


def start_as_edited(context: Context, setup: Setup) -> None:
    """`setup` is from before an edit, which may have taken out the one setting that forbids a start."""
    start_etcd(context.local.setup() if is_forcing_new_cluster(setup.settings) else setup)


def await_member(context: Context, member_id: str, watch: StartWatch) -> None:
    membership.wait_caught_up(
        context.connection(starting=True),
        member_id=member_id,
        cluster_id=context.cluster_id,
        wait=context.wait,
        alive=watch,
    )


def _recover(context: Context, setup: Setup, member_id: str, rollback: Callable[[], object] | None) -> str:
    if not rollback:
        return ""
    stop_etcd(setup)
    note = rollback() or ""
    with suppress(QuorateError):
        start_as_edited(context, setup)
        await_member(context, member_id, StartWatch(setup))
        return f"The change was rolled back, and the member is healthy again. {note}"
    return f"The change was rolled back, but the member is still down. {note}"
