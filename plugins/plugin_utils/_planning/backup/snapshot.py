"""The step that takes a snapshot."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.backups.backups import NONE, Schedule
from ....module_utils._model.backups.retention import Retention
from ....module_utils._model.members.data_hashes import disputed, trusted_source
from ....module_utils._model.operations.backup import BackUpOffSite
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import FetchSnapshot
from ....module_utils._model.operations.maintenance import TakeSnapshot
from ..._analysis.backups.backups import has_ca_key, newest_schedule
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import World
from ..clients.control_plane_files import with_control_plane_files
from ..core.steps import Draft
from .pruning import deletions_of, retention_in_folder, retention_in_repository


def plan_snapshot(draft: Draft, placement: Placement, *, is_backup: bool = False, keeps_v2: bool = False) -> None:
    """Add the step that takes a snapshot, as a backup or as another job's precaution.

    A precaution stays on its host, so that a repository that is down cannot delay that job. It deletes no older backup.
    With `keeps_v2` that job leaves the keys of the v2 API alone, so it is no loss that a snapshot omits them.
    """
    world = draft.world
    schedule = newest_schedule(placement)
    if not keeps_v2:
        require_no_v2_keys(world, placement)
    voters = [placed for placed in placement.members if placed.member.reachable and not placed.member.is_learner]
    if not voters:
        raise Refusal(
            f"{world.options.group}: No voter in the play answers, so none can give a snapshot. Start one.",
            code=RefusalCode.UNHEALTHY,
        )
    if disputed(placement.cluster):
        raise Refusal(
            f"{listed(map(placement.where, disputed(placement.cluster)))}: Their data differs, and no majority shows "
            "which is right. A snapshot of wrong data could replace a good backup. To take one anyway, set "
            "etcd_verify_data=false, etcd_backup_repository=none and another etcd_backup_dir.",
            code=RefusalCode.DATA_AT_RISK,
        )
    repository = _repository(world, schedule) if is_backup else ""
    source = _source(voters, schedule, repository)
    options = source.host.options
    # Any host can take the snapshot from any member.
    member_id = trusted_source(placement.cluster, source.member).id
    folder = options.backup_dir or schedule.folder
    allow_v2_loss = options.allow_v2_loss or keeps_v2
    in_folder = retention_in_folder(draft, source.host, schedule) if is_backup else Retention()
    title = "Take a snapshot on {hosts}"
    taking: Operation = TakeSnapshot(folder, in_folder, member_id, allow_v2_loss)
    deletions = deletions_of(in_folder, folder)
    if repository:
        in_repository = retention_in_repository(draft, source.host, schedule, repository)
        title += f", and store it in {repository}"
        taking = BackUpOffSite(folder, in_folder, member_id, allow_v2_loss, in_repository)
        deletions += deletions_of(in_repository, repository)
    work = [taking]
    if options.backup_fetch:
        work.append(FetchSnapshot(folder=options.backup_fetch))
    if is_backup:
        work = with_control_plane_files(draft, placement, source.host, work, is_stored=bool(repository))
    draft.add(title, [(source.host, work)], details=deletions, repository=repository)


def _repository(world: World, schedule: Schedule) -> str:
    """The repository that the variables name, or else the schedule's, unless this run removes the schedule."""
    repository = world.options.backup_repository
    if not repository and world.options.backup_schedule != NONE:
        repository = schedule.repository
    return "" if repository == NONE else repository


def _source(voters: Sequence[PlacedMember], schedule: Schedule, repository: str) -> PlacedMember:
    """Choose the first healthy voter, so that the files gather in one place. With none, choose the most advanced."""

    def rank(placed: PlacedMember) -> tuple[bool, bool, bool, int]:
        backups = placed.host.node.backups
        has_failed = bool(backups.last_run.error)
        lacks_credentials = bool(repository) and not backups.has_credentials
        lacks_ca_key = bool(repository) and not has_ca_key(placed.host)
        # A member that the schedule does not name comes last.
        position = (*schedule.takers, placed.member.name).index(placed.member.name)
        return has_failed, lacks_credentials, lacks_ca_key, position

    healthy = [placed for placed in voters if placed.member.healthy]
    return min(healthy, key=rank) if healthy else max(voters, key=lambda placed: placed.member.raft_index)


def require_no_v2_keys(world: World, placement: Placement) -> None:
    holders = [placed.host for placed in placement.members if placed.host.node.v2_keys]
    if holders and not world.options.allow_v2_loss:
        raise Refusal(
            f"{listed(host.name for host in holders)}: The cluster holds {holders[0].node.v2_keys} keys in etcd's v2 "
            "store, which a snapshot omits and newer versions drop. Migrate them, or set etcd_allow_v2_loss=true.",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_allow_v2_loss",
        )
