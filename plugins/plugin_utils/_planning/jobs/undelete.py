"""The job `undelete`: put deleted keys back into the live cluster. It stops nothing, and replaces no key."""

from __future__ import annotations

from ....module_utils._model.backups.backups import Backup
from ....module_utils._model.kubernetes.stored_keys import REGISTRY
from ....module_utils._model.operations.controller import BorrowLog
from ....module_utils._model.operations.undelete import (
    CheckApiLogin,
    ReadObjectsBack,
    SaveHistory,
    TakeOutObjects,
    Undelete,
)
from ....module_utils._model.salvage.old_files import OldFiles
from ....module_utils._model.undelete import Deletion, Selection, Undeleted
from ..._analysis.advice.advice import command
from ..._analysis.backups.backups import newest_in_folders, newest_schedule
from ..._analysis.backups.histories import folder_variable
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind, was_taken
from ..._analysis.core.wording import counted
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import Host, World
from ..._analysis.report.undelete_report import deletion_lines, when_deleted
from ..backup.backup_search import Search, installing_restic, search_repository
from ..clients import apiservers
from ..core.borrowed_logs import add_with_logs
from ..core.guards import no_healthy_host, require_sound
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_inputs import BackupFolders, UndeleteProgress
from ..declaration.job_results import UndeletedKeys


def plan(world: World, placement: Placement) -> Plan:
    selection = _selection(world)
    # Under an alarm etcd takes no write, and the history is still worth saving.
    require_sound(world, placement, "no-quorum", *(("alarm",) if world.options.undelete_confirm else ()))
    draft = Draft(world, placement.cluster)
    worker = _worker(world, placement)
    if not world.taken:
        saving = SaveHistory(_folder(worker.host, placement), worker.member.id)
        draft.add("Save the live history on {hosts}", [(worker.host, [saving])], kind=StepKind.SAVE_HISTORY)
        # With no backup in a folder, the search may have to wait for a repository.
        if not newest_in_folders(placement) and not world.check_mode:
            return draft.plan(more=True)
    found = world.undeleted
    if not found or _may_find_more(world, placement, found):
        return _search(draft, placement, worker, selection, borrows=bool(found))
    if not found.confirmed:
        raise _refusal(world, worker.host, found)
    if selection.namespace and found.objects:
        return _read_back(draft, placement, worker, found)
    if any(prefix.startswith(REGISTRY) or REGISTRY.startswith(prefix) for prefix in selection.prefixes):
        draft.warn(f"{world.options.group}: Kubernetes' objects are read back only with etcd_undelete_namespace.")
    return draft.plan()


def _selection(world: World) -> Selection:
    options = world.options
    if bool(options.undelete_prefix) == bool(options.undelete_namespace):
        raise Refusal(
            f"{options.group}: Name the keys in one way: their prefixes in etcd_undelete_prefix, or a Kubernetes "
            "namespace in etcd_undelete_namespace.",
            code=RefusalCode.BAD_INPUT,
        )
    return Selection(options.undelete_prefix, options.undelete_namespace)


def _worker(world: World, placement: Placement) -> PlacedMember:
    """The member whose host has the history that an earlier run has saved, or else the newest backup."""
    healthy = [placed for placed in placement.members if placed.member in placement.cluster.healthy_voters]
    if not healthy:
        raise no_healthy_host(world)
    newest = newest_in_folders(placement)

    def rank(placed: PlacedMember) -> tuple[bool, bool, bool]:
        has_saved_now = was_taken(world.taken, StepKind.SAVE_HISTORY, placed.host.name)
        has_backup = bool(newest and newest.host.name == placed.host.name)
        return has_saved_now, placed.host.node.backups.has_saved_history, has_backup

    return max(healthy, key=rank)


def _folder(host: Host, placement: Placement) -> str:
    return host.options.backup_dir or newest_schedule(placement).folder


def _may_find_more(world: World, placement: Placement, found: Undeleted) -> bool:
    has_borrowed = was_taken(world.taken, StepKind.BORROW_LOGS)
    return found.lacks_log and not found.confirmed and not has_borrowed and len(placement.members) > 1


def _search(draft: Draft, placement: Placement, worker: PlacedMember, selection: Selection, borrows: bool) -> Plan:
    world = draft.world
    host = worker.host
    backups = _backups(world, placement, host)
    installing = installing_restic(world, placement)
    if installing:
        return installing
    if selection.namespace and world.options.undelete_confirm and not borrows:
        server = _server(world, placement)
        checking = CheckApiLogin(server.options.apiserver_config_file, selection.namespace)
        draft.add("Check that objects can be read back on {hosts}", [(server, [checking])], on_apiserver=True)
    confirm = world.options.undelete_confirm
    searching = Undelete(_folder(host, placement), selection, OldFiles(host.name, backups=backups), confirm)
    lenders = [placed.host.name for placed in placement.members if borrows and placed.host.name != host.name]
    title = "Put the deleted keys back, from {hosts}" if confirm else "Search for the deleted keys on {hosts}"
    add_with_logs(draft, title, host, searching, dict.fromkeys(lenders, BorrowLog(0, ())))
    return draft.plan(more=True)


def _backups(world: World, placement: Placement, host: Host) -> tuple[Backup, ...]:
    """A repository may be slow or down, so it is searched only if the host's folder has no backup."""
    backups = [backup for backup in host.node.backups.in_folder or () if backup.cluster_id == placement.cluster.id]
    if backups or not world.taken:
        return tuple(backups)
    search = Search()
    search_repository(search, world)
    in_reach = (found.backup for found in search.found.values() if found.holder in ("", host.name))
    return tuple(backup for backup in in_reach if backup.cluster_id == placement.cluster.id)


def _server(world: World, placement: Placement) -> Host:
    for server in world.servers:
        serves = server.seen and server.apiserver.running and not server.apiserver.outage and not server.off_limits
        if serves and apiservers.uses(server, placement):
            return server
    raise Refusal(
        f"{world.options.apiserver_group}: No API server of this cluster is ready on a host of this group, so no "
        "object could be read back. List its host there, or start it.",
        code=RefusalCode.HOST_MISSING,
    )


def _read_back(draft: Draft, placement: Placement, worker: PlacedMember, found: Undeleted) -> Plan:
    world = draft.world
    group = world.options.group
    if not world.read_back:
        server = _server(world, placement)
        options = server.options
        namespace = world.options.undelete_namespace
        reading = ReadObjectsBack(options.apiserver_config_file, namespace, found.objects, options.apiserver_timeout)
        draft.add("Read the objects back on {hosts}", [(server, [reading])], on_apiserver=True)
        return draft.plan(more=True)
    for key in world.read_back.deleted_again:
        draft.warn(f"{group}: {key} was put back, and a controller has deleted it again. Its owner may be gone.")
    unreadable = world.read_back.unreadable
    if unreadable:
        taking_out = TakeOutObjects(tuple(one.stored for one in unreadable))
        draft.add("Take out the objects that the API server cannot read, from {hosts}", [(worker.host, [taking_out])])
    for one in unreadable:
        draft.leave_undone(
            f"{group}: {one.stored.key} was taken out again, as the API server cannot read it: {one.cause}. Give the "
            "server the old encryption key or the resource's definition, and run the same command again."
        )
    return draft.plan()


def _refusal(world: World, host: Host, found: Undeleted) -> Refusal:
    options = world.options
    notes = f"{host.name}: {' '.join(found.notes)}"
    if found.is_terminating:
        return Refusal(
            notes,
            f"{options.group}: The namespace {options.undelete_namespace} is still being deleted, so its objects would "
            "be deleted again. Wait until it is gone, and run again.",
            code=RefusalCode.UNFINISHED_WORK,
        )
    if not found.deletions:
        return Refusal(
            notes,
            f"{options.group}: No deleted key was found that could be put back. Check the spelling. For backups in "
            "another place, give etcd_backup_dir or etcd_backup_repository.",
            code=RefusalCode.BAD_INPUT,
        )
    newest, *older = found.deletions
    lines = [notes]
    if options.undelete_confirm:
        lines.append(f"{options.group}: No deletion that was found has the value {options.undelete_confirm}.")
    lines += deletion_lines(newest)
    lines.append(f"No key was changed. To put these back, run {_confirming(world, newest)}.")
    if older:
        lines.append("These earlier deletions are not included.")
    for one in older:
        keys = f"{counted(one.to_put_back.count, 'key')}, such as {one.to_put_back.names[0]}"
        lines.append(f"  {when_deleted(one)} For its {keys}, set etcd_undelete_confirm={one.confirm}.")
    return Refusal(*lines, code=RefusalCode.NOT_CONFIRMED, consent="etcd_undelete_confirm")


def _confirming(world: World, deletion: Deletion) -> str:
    options = world.options
    variables = {"etcd_undelete_namespace": options.undelete_namespace}
    if options.undelete_prefix:
        variables = {"etcd_undelete_prefix": ",".join(options.undelete_prefix)}
    return command("undelete", world, **variables, **folder_variable(world), etcd_undelete_confirm=deletion.confirm)


JOB = Job(plan, locks=False, inputs=(BackupFolders(), UndeleteProgress()), result=(UndeletedKeys(),))
