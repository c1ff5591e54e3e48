"""The job `readdress`: give members the addresses that their hosts now have, or that etcd_address names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._model.findings import FindingCode
from ...._analysis.advice.advice import command
from ...._analysis.hosts.move import Move
from ...._analysis.hosts.moves import find_moves
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import World
from ...core.guards import require_observable, require_sound
from ...core.steps import Draft, Plan
from ...declaration.job import Job
from ...declaration.job_results import ClientEndpoints, MemberTable
from ...joiner.member_list import sync_member_list
from ...membership import repair
from .preparation import prepare
from .with_quorum import move_with_quorum
from .without_quorum import regain_quorum

# No certificate can be issued under an expired CA, and the other would make a started member drop its peers.
_BLOCKING: tuple[FindingCode, ...] = ("ca-expired", "force-new-cluster")


def plan(world: World, placement: Placement) -> Plan:
    """Every round works out anew what each member lacks, so a run goes on from wherever an earlier one has ended."""
    require_observable(world)
    require_sound(world, placement, *_BLOCKING)
    moves = find_moves(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    if placement.cluster.has_quorum:
        moves = _without_learners(draft, moves)
    if not any(move.is_due for move in moves) and not placement.record.unfinished_address_move:
        return _nothing_to_move(draft, placement)

    prepare(draft, placement, moves)
    members = replace(placement.with_moved_members, record=draft.record)
    if not placement.cluster.has_quorum:
        regain_quorum(draft, members, moves)
        return draft.plan(more=True)
    if not move_with_quorum(draft, members, moves):
        return draft.plan(more=True)
    if draft.record.address_move:
        draft.change_record(address_move=replace(draft.record.address_move, finished=True))
    sync_member_list(draft, members.members)
    return draft.plan()


def _without_learners(draft: Draft, moves: Sequence[Move]) -> list[Move]:
    """Most releases of etcd make a voter of a learner whose peer URLs change."""
    learners = [move for move in moves if move.member.is_learner and not move.is_registered]
    for move in learners:
        rejoin = command("replace", draft.world, etcd_replace=move.host.name)
        draft.leave_undone(f"{move.host.name}: A learner's peer URL cannot be changed. Join it again with {rejoin}.")
    return [move for move in moves if move not in learners]


def _nothing_to_move(draft: Draft, placement: Placement) -> Plan:
    world = draft.world
    require_sound(world, placement, "no-quorum")
    repair.readdress(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    # The last step of an interrupted run may have reached some hosts only.
    if world.taken or any(placed.host.node.record.unfinished_address_move for placed in placement.members):
        sync_member_list(draft, placement.members)
    elif not draft.undone:
        draft.warn(f"{world.options.group}: Every member is at its host's address. To move one, set its etcd_address.")
    return draft.plan()


JOB = Job(plan, result=(MemberTable(with_servers=True), ClientEndpoints()))
