"""The step that takes a snapshot."""

from __future__ import annotations

from ...module_utils._model.data_hashes import agreeing, disputed
from ...module_utils._model.operations.controller import FetchSnapshot
from ...module_utils._model.operations.maintenance import TakeSnapshot
from .._analysis.placement import Placement
from .._analysis.wording import listed
from .._analysis.world import Refusal, World
from .steps import Draft


def plan_snapshot(draft: Draft, placement: Placement) -> None:
    """On the first healthy voter's host, so that the files gather in one place. Else on the most advanced one."""
    require_no_v2_keys(draft.world, placement)
    voters = [placed for placed in placement.members if placed.member.reachable and not placed.member.is_learner]
    if not voters:
        raise Refusal(
            f"{draft.world.options.group}: No voter in the play answers, so none can give a snapshot. Start one."
        )
    if disputed(placement.cluster):
        raise Refusal(
            f"{listed(map(placement.where, disputed(placement.cluster)))}: Their data differs, and no majority shows "
            "which is right. A wrong snapshot would displace a good one. To take one all the same, set "
            "etcd_verify_data=false and another etcd_backup_dir."
        )
    source = next((s for s in voters if s.member.healthy), max(voters, key=lambda placed: placed.member.raft_index))
    # Any host can take the snapshot from any member.
    member = next(
        (one for one in (source.member, *agreeing(placement.cluster)) if one in agreeing(placement.cluster)),
        source.member,
    )
    options = source.host.options
    work = [
        TakeSnapshot(
            member_id=member.id,
            folder=options.backup_dir,
            keep=options.backup_keep,
            allow_v2_loss=options.allow_v2_loss,
        ),
        *([FetchSnapshot(folder=options.backup_fetch)] if options.backup_fetch else []),
    ]
    draft.add("Take a snapshot on {hosts}", [(source.host, work)])


def require_no_v2_keys(world: World, placement: Placement) -> None:
    holders = [placed.host for placed in placement.members if placed.host.node.v2_keys]
    if holders and not world.options.allow_v2_loss:
        raise Refusal(
            f"{listed(host.name for host in holders)}: The cluster holds {holders[0].node.v2_keys} keys in etcd's v2 "
            "store, which a snapshot omits and newer versions drop. Migrate them, or set etcd_allow_v2_loss=true."
        )
