"""The job `restart`: restart the members in turn."""

from __future__ import annotations

from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..clients import control_plane
from ..core.guards import left_out_members, require_observable, require_sound
from ..core.settings import identity_conflicts
from ..core.steps import Draft, Plan
from ..core.targets import members_to_restart
from ..declaration.job import Job
from ..roll import rolling


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_sound(world, placement)
    wanted = members_to_restart(world, placement)
    _require_whole_group(world, placement)
    reasons = identity_conflicts(placement)
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.BAD_INPUT)
    draft = Draft(world, placement.cluster, placement.record)
    members = [placed for placed in placement.members if placed.member in wanted]
    # A restart fixes a frozen process, so that comes before a member which may not start at all.
    members.sort(key=lambda placed: placed.host.node.failure != "frozen")
    rolling.restart(draft, placement, members)
    # kubeadm's ConfigMap is for all members, so it gets no setting that only some of them have.
    if len(members) == len(placement.members):
        control_plane.keep_settings(draft, placement)
    return draft.plan()


def _require_whole_group(world: World, placement: Placement) -> None:
    """Refuse a --limit that hides a live member's host, and say how to restart only some members instead."""
    hidden = [place.host.name for place in left_out_members(placement)]
    if not hidden:
        return
    meant = world.options.restart or [placed.host.name for placed in placement.members]
    way = "Run again with the whole group."
    if meant:
        again = command("restart", world, etcd_restart=",".join(meant))
        way += f" To restart only {listed(meant)}, run {again}."
    raise Refusal(
        f"{listed(hidden)}: Not in this play (--limit, serial, or an earlier failure). A restart needs the host of "
        f"every live member, to lock it and to keep the quorum. {way}",
        code=RefusalCode.HOST_MISSING,
    )


JOB = Job(plan)
