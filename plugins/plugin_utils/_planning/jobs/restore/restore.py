"""The job `restore`: one host gets the data as a new cluster of one, and the others join it as they always do."""

from __future__ import annotations

from dataclasses import replace

from .....module_utils._model.accounts import LOSES_AUTHENTICATION
from .....module_utils._model.backups.backups import BACKUP_SOURCE
from .....module_utils._model.members.cluster import Cluster
from .....module_utils._model.record import Record, Restore
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.kubeadm import place_beside
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.recovery import can_regain_quorum, has_lost_its_majority, held_clusters, unfinished_restore
from ...._analysis.hosts.world import LEFT_OUT, Host, World
from ...._analysis.restore_advice import to_cancel_restore, to_finish_restore
from ...backup.backup_choice import choose_backup, list_of_backups, may_mean, wanted_backup
from ...backup.backup_search import installing_restic
from ...backup.snapshot import require_no_v2_keys
from ...clients import apiservers
from ...core.guards import require_observable
from ...core.steps import Draft, Plan, require
from ...declaration.job import Job
from ...declaration.job_inputs import BackupCalendar, SourceBackup, SurvivorCopies
from ...joiner.software import founder_among
from .cancellation import cancel_restore, cluster_has_data, resume_old_cluster
from .carry_over import had_authentication, removed_hosts, restored_cluster
from .completion import after_the_end, complete
from .differences import differences
from .first_round import add_trial_of_source, start_restore
from .old_majority import require_no_majority
from .rolling_forward import as_rolled_forward, backup_to_restore, require_logs
from .survivor import SURVIVOR, Survivor, choose_survivor
from .survivor_copy import require_usable, to_accept_salvage


def plan(world: World, placement: Placement) -> Plan:
    unfinished = unfinished_restore(world, placement)
    if world.options.abandon:
        return cancel_restore(world, placement, unfinished)
    try:
        return _restore(world, placement, unfinished)
    except Refusal as refusal:
        if not unfinished:
            raise
        # Whatever keeps it from going on, the old data is still there.
        to_cancel = f"{world.options.group}: A restore is unfinished. {to_cancel_restore(world, unfinished)}"
        raise Refusal(*refusal.reasons, to_cancel, code=refusal.code, consent=refusal.consent) from None


def _restore(world: World, placement: Placement, unfinished: Record | None) -> Plan:
    options = world.options
    sources = list(filter(None, (options.restore_from, options.restore_backup, options.restore_survivor)))
    if not sources and unfinished:
        if unfinished.restore and cluster_has_data(world, unfinished.cluster_id):
            require_observable(world)
            # The data is in place, so the rest needs no source.
            if placement.cluster.id == unfinished.cluster_id:
                return complete(world, placement, unfinished.restore)
        raise Refusal(
            f"{options.group}: The restore needs its source again. {to_finish_restore(world, unfinished)}",
            code=RefusalCode.UNFINISHED_WORK,
        )
    installing = installing_restic(world, placement)
    if installing:
        return installing
    if len(sources) != 1:
        raise Refusal(
            f"{options.group}: Name one source: `latest` or a backup's name in etcd_restore_backup, a snapshot file on "
            "the controller in etcd_restore_from, or a host (or `auto`) in etcd_restore_survivor.",
            *(() if sources else list_of_backups(world)),
            code=RefusalCode.BAD_INPUT,
        )
    if options.restore_revision and options.restore_survivor:
        raise Refusal(
            f"{options.group}: etcd_restore_revision rolls a backup forward. Give it with etcd_restore_backup or "
            "etcd_restore_from, and not with etcd_restore_survivor.",
            code=RefusalCode.BAD_INPUT,
        )
    require_observable(world)
    confirmed = ",".join(sorted(options.restore_confirm))
    records = sorted((host.node.record for host in world.seen), key=lambda record: -record.serial)
    # A host that was away may still have the record of a restore that has been cancelled since.
    for record in (one for one in records if not one.is_cancelled(records)):
        if record.restore and record.restore.replaces == confirmed and _is_from(world, record):
            resumed = _resume(world, placement, record, record.restore)
            if resumed:
                return resumed
            break
    if options.restore_backup:
        world = replace(world, snapshot=backup_to_restore(world, placement))
    return _begin(world, placement, confirmed, unfinished)


def _source(world: World) -> str:
    backup = world.snapshot.backup
    return BACKUP_SOURCE + backup.name if backup else world.snapshot.sha256 or SURVIVOR


def _is_from(world: World, record: Record) -> bool:
    """`latest` goes on meaning the backup with which the restore began, whatever has been taken since."""
    source = record.restore.source if record.restore else ""
    # A finished restore no longer has its variables.
    noted = record.restore_start.variables if record.restore_start else {}
    if noted and noted.get("etcd_restore_revision", "") != world.options.restore_revision:
        return False
    if not world.options.restore_backup:
        return source == _source(world)
    name = source.partition(BACKUP_SOURCE)[2]
    return bool(name) and may_mean(wanted_backup(world.options), name)


def _resume(world: World, placement: Placement, record: Record, restore: Restore) -> Plan | None:
    """Go on with the restore that was to create this cluster. None where nothing is left of it to go on with."""
    cluster_id = record.cluster_id
    cluster = placement.cluster
    born = cluster_has_data(world, cluster_id)
    if restore.finished:
        return after_the_end(world, placement, cluster_id, restore) if born else None
    founder = next((host for host in world.seen if host.name == restore.founder), None)
    can_go_on = cluster.has_quorum or (len(cluster.members) > 1 and bool(founder or can_regain_quorum(placement)))
    if cluster.id == cluster_id and has_lost_its_majority(placement) and world.options.restore_allow_loss:
        # With a new token, what is left of that cluster is set aside, and cannot mix with this one.
        restore = replace(restore, token=world.fresh_token)
    elif born and cluster.id == cluster_id and can_go_on:
        return complete(world, placement, restore)
    if restore.source == SURVIVOR and not born and cluster.id in restore.replaced_ids:
        if cluster.quorum == "yes":
            return resume_old_cluster(
                world, placement, "The cluster has its quorum back, so the interrupted restore is cancelled."
            )
        require_no_majority(world, placement)
        if founder and founder.node.data.exists:
            # The old cluster may have taken writes since the copy was made. A new token has it made again.
            restore = replace(restore, token=world.fresh_token, founder=choose_survivor(world, placement).host.name)
    if not record.restore_start and not born:
        # An earlier release has begun it, and what that has unpacked may begin at too low a revision.
        restore = replace(restore, token=world.fresh_token)
    if world.options.restore_backup:
        name = restore.source.partition(BACKUP_SOURCE)[2]
        world = replace(world, snapshot=choose_backup(world, placement, name, restore.founder))
    if not founder or world.snapshot.holder not in ("", restore.founder):
        # With a new token, whatever the lost founder has started cannot mix with this cluster.
        restore = replace(restore, token=world.fresh_token, founder=_another_founder(world, placement, restore).name)
    return start_restore(world, placement, restore)


def _another_founder(world: World, placement: Placement, restore: Restore) -> Host:
    for host in world.hosts:
        if host.presence == LEFT_OUT:
            require(host)
    if restore.source != SURVIVOR:
        return _founder_for_snapshot(world, placement)
    if not world.options.restore_allow_loss:
        raise Refusal(
            f"{restore.founder}: The restore began from this host's data, and the host is gone. Bring it back and run "
            "again. To continue from another survivor, which may lack the newest writes, set "
            "etcd_restore_allow_loss=true.",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_restore_allow_loss",
        )
    if placement.cluster.id in restore.replaced_ids:
        require_no_majority(world, placement)
    return choose_survivor(world, placement).host


def _founder_for_snapshot(world: World, placement: Placement) -> Host:
    """A backup that one host alone can read is restored there."""
    removed = removed_hosts(world, placement)
    holder = world.snapshot.holder
    if holder in removed:
        raise Refusal(
            f"{holder}: This host has the backup {world.snapshot.path}, and was removed from the cluster, so it stays "
            "out. Copy the file to the controller, and give it in etcd_restore_from.",
            code=RefusalCode.BAD_INPUT,
        )
    hosts = [host for host in world.seen if host.name not in removed]
    return next((host for host in hosts if host.name == holder), None) or founder_among(hosts)


def _begin(world: World, placement: Placement, confirmed: str, unfinished: Record | None) -> Plan:
    """What an unfinished restore has set aside is replaced by this one too."""
    held = {*held_clusters(world, placement).split(","), *(unfinished.old_cluster_ids if unfinished else ())} - {""}
    expected = ",".join(sorted(held)) or "empty"
    for host in world.hosts:
        # A host that cannot be seen may hold anything, so `empty` cannot be shown.
        if host.presence == LEFT_OUT or not held:
            require(host)
    source = _source(world)
    survivor = None
    if source == SURVIVOR:
        require_no_majority(world, placement)
        survivor = choose_survivor(world, placement)
    founder = survivor.host if survivor else _founder_for_snapshot(world, placement)
    restore = Restore(source, expected, world.fresh_token, founder.name)
    if world.options.restore_revision:
        require_logs(world, restore)
        world = as_rolled_forward(world, founder.name)
    if confirmed != expected:
        # Only a trial shows what these bring back, and the confirmation must say that.
        needs_trial = survivor.is_salvage if survivor else bool(world.options.restore_revision)
        can_try = bool(founder.node.software.version or founder.node.data.exists) and not world.check_mode
        if needs_trial and can_try and founder.name not in world.rebuilt:
            draft = Draft(world, Cluster("", ()))
            add_trial_of_source(draft, founder, restore, survivor, founder.node.data.path)
            return draft.plan(more=True)
        confirmation = _confirmation(world, placement, restore, survivor)
        raise Refusal(*confirmation, code=RefusalCode.NOT_CONFIRMED, consent="etcd_restore_confirm")
    if world.snapshot.is_bare and not world.options.restore_allow_loss:
        raise Refusal(
            *(f"{world.options.group}: {doubt}" for doubt in world.snapshot.doubts),
            "To restore it all the same, set etcd_restore_allow_loss=true.",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_restore_allow_loss",
        )
    require_no_v2_keys(world, placement)
    if world.snapshot.auth_enabled is False and had_authentication(world) and not world.options.restore_allow_no_auth:
        raise Refusal(
            f"{world.options.group}: {LOSES_AUTHENTICATION}",
            code=RefusalCode.ACCESS_AT_RISK,
            consent="etcd_restore_allow_no_auth",
        )
    servers = tuple(server.name for server in world.servers if _concerns(server, placement))
    return start_restore(world, placement, replace(restore, apiservers=servers))


def _confirmation(world: World, placement: Placement, restore: Restore, survivor: Survivor | None) -> list[str]:
    what = f"replaces the cluster {restore.replaces}, whose data is set aside"
    if restore.replaces == "empty":
        what = "fills hosts that hold no cluster"
    with_loss = " and etcd_restore_allow_loss=true" if world.snapshot.is_bare else ""
    how = f"To continue, set etcd_restore_confirm={restore.replaces}{with_loss}."
    if survivor and survivor.is_salvage:
        require_usable(world, survivor)
        what = "sets the members' data aside, creates a new cluster from what is left of it"
        how = to_accept_salvage(world, survivor, restore)
    away = [host.name for host in world.hosts if not host.seen]
    doubt = f"Make sure first that etcd on {listed(away)} is stopped, and not just unreachable. " if away else ""
    return [
        f"{listed(host.name for host in world.seen)}: This restore {what}, and stops the API servers meanwhile.",
        *differences(world, placement, restored_cluster(world, placement, restore)),
        f"{doubt}{how}",
    ]


def _concerns(server: Host, placement: Placement) -> bool:
    """It uses the cluster that is replaced, or one that is gone. One that works with another is left alone."""
    if not server.seen or not server.apiserver.path:
        return False
    if place_beside(server, placement) or apiservers.uses(server, placement):
        return True
    return not server.apiserver.cluster_id or server.options.apiserver_switch_cluster


JOB = Job(plan, details=("v2",), inputs=(SourceBackup(), SurvivorCopies(), BackupCalendar()))
