"""The job `maintain`: take each member out in turn, run the user's tasks on its host, and bring it back."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.members.cluster import rolling_order
from ....module_utils._model.operations.controller import EndMaintenance, RunUserTasks
from ....module_utils._model.operations.maintain import SuspendMember
from ....module_utils._model.other_members import loses_quorum, outage_refusals
from ....module_utils._model.versions import minor, parse_version
from ..._analysis.advice.advice import command
from ..._analysis.advice.upgrades import upgrade_variables
from ..._analysis.core.refusal import DOWNTIME_CONSENT, Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind, was_taken
from ..._analysis.core.wording import listed
from ..._analysis.findings.findings import find
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import World
from ..clients import apiservers
from ..core.guards import INCOMPLETE, require_every_member, require_observable, require_sound
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_inputs import UserTaskFile
from ..joiner.member_list import sync_member_list
from ..roll import rolling
from ..roll.pause import pause_for
from ..roll.resume import resume
from ..roll.trial import ask_clients


def plan(world: World, placement: Placement) -> Plan:
    """Each member has a round of its own, so the cluster is observed again after the user's tasks."""
    options = world.options
    draft = Draft(world, placement.cluster, placement.record)
    if not (options.maintain_tasks or options.maintain_reboot):
        raise Refusal(
            f"{options.group}: There is nothing to do on the hosts. Name a task file in etcd_maintain_tasks, or set "
            f"etcd_maintain_reboot=true. To restart etcd alone, run {command('restart', world)}.",
            code=RefusalCode.BAD_INPUT,
        )
    require_observable(world)
    # A host may not come back from its reboot, so no other member may be in trouble.
    require_sound(world, placement, *INCOMPLETE, "member-down", "restart-owed")
    # Such an endpoint is left out of the proofs, and an earlier run may be the one that broke it.
    locked_out = [one for one in find(world, placement, with_servers=True) if one.code == "apiserver-locked-out"]
    if locked_out:
        raise Refusal(*map(str, locked_out), code=RefusalCode.UNHEALTHY)
    require_every_member(placement)
    due = [one for one in placement.members if not was_taken(world.taken, StepKind.END_MAINTENANCE, one.host.name)]
    due.sort(key=lambda placed: rolling_order(placement.cluster, placed.member))
    for placed in due:
        rolling.check_restartable(placed.host)
    rolling.require_valid_certificates(world, due)
    if options.maintain_reboot:
        require_sound(world, placement, "data-in-memory")
    if due:
        _require_one_minor_version(world, placement)
    _protect_other_clusters(draft, due)
    # A host that boots without its data disk must not create a cluster.
    sync_member_list(draft, placement.members)
    apiservers.give_all_endpoints(draft, placement, due)
    # Check mode has no later rounds, so it shows every member's turn.
    this_round = due if world.check_mode else due[:1]
    for placed in this_round:
        _take_out_and_bring_back(draft, placement, placed)
    return draft.plan(more=len(due) > 1 and not world.check_mode)


def _require_one_minor_version(world: World, placement: Placement) -> None:
    """Tasks that update all packages may bring a new etcd. Once every member runs that, no older one can join."""
    # A container's version changes only on purpose, as by `kubeadm upgrade` among the tasks.
    members = [placed for placed in placement.members if placed.host.node.setup.wrapper != "container"]
    members = [placed for placed in members if abilities_of(placed.host).can_install]
    found = {placed.host.name: placed.host.node.software.version or placed.member.version for placed in members}
    versions = [*found.values(), *(placed.member.version for placed in members)]
    if len({minor(version) for version in versions}) <= 1:
        return
    newest = max(versions, key=parse_version)
    ahead = listed(name for name, version in found.items() if minor(version) == minor(newest)) or world.options.group
    raise Refusal(
        f"{ahead}: etcd {newest} is installed here, and not every member runs that minor version. Going on could "
        "upgrade the cluster with no check and no snapshot. First run "
        f"{command('upgrade', world, **upgrade_variables(world, newest))}, or put the old version back and hold "
        "its package.",
        code=RefusalCode.UNSUPPORTED,
    )


def _protect_other_clusters(draft: Draft, due: Sequence[PlacedMember]) -> None:
    """All hosts are judged at once, so that a run which could not finish does not begin."""
    reasons = []
    for placed in due:
        name = placed.host.name
        others = placed.host.node.other_members
        refusals = outage_refusals(others, placed.member.id, draft.world.options.allow_downtime)
        reasons += [f"{name}: {refusal}" for refusal in refusals]
        for other in others:
            if other.cluster and loses_quorum(other.cluster, others, placed.member.id):
                draft.warn(f"{name}: The cluster of the other etcd, {other.where}, takes no writes while that is down.")
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.DOWNTIME, consent=DOWNTIME_CONSENT)


def _take_out_and_bring_back(draft: Draft, placement: Placement, placed: PlacedMember) -> None:
    world = draft.world
    host = placed.host
    reboot = world.options.maintain_reboot
    may_pause, remark = pause_for(draft, placed)
    suspending = SuspendMember(placed.member.id, may_pause, others_may_pause=world.options.allow_downtime)
    draft.add(f"Stop etcd on {{hosts}}{remark}", [(host, [suspending])])
    if not world.task_file:
        title = "Reboot {hosts}"
    elif reboot:
        title = "Run your tasks on {hosts}, and reboot it"
    else:
        title = "Run your tasks on {hosts}"
    draft.add(title, [(host, [RunUserTasks(world.task_file, reboot)])])
    resume(draft, placed, "Start etcd on {hosts}, and wait until it has caught up")
    ask_clients(draft, placement, placed)
    # The next host's turn would otherwise leave two API servers out at once.
    for server in (server for server in world.servers if server.name == host.name and server.apiserver.running):
        apiservers.await_ready_again(draft, server, host)
        if reboot and apiservers.only_one_runs(world):
            draft.warn(
                f"{host.name}: This is the only API server that runs, so the API is unavailable during the reboot."
            )
    draft.add("Go on only if all went well on {hosts}", [(host, [EndMaintenance()])], kind=StepKind.END_MAINTENANCE)


JOB = Job(plan, details=("others",), inputs=(UserTaskFile(),))
