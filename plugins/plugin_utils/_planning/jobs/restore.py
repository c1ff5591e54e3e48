"""The job `restore`: one host gets the data as a new cluster of one, and the others join it as they always do."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._model.backups import BACKUP_SOURCE
from ....module_utils._model.record import Restore
from ..._analysis.kubeadm import place_beside
from ..._analysis.placement import Placement
from ..._analysis.recovery import can_regain_quorum, held_clusters, survivors, unfinished_restore
from ..._analysis.wording import listed
from ..._analysis.world import LEFT_OUT, Host, Refusal, World
from .. import apiservers
from ..backup_choice import choose_backup, installing_restic, may_mean, wanted_backup
from ..guards import require_observable
from ..job import Job
from ..newcomer_software import founder_among
from ..rebuild import rebuild
from ..restore_cancel import abandon, cancel, is_born
from ..restore_completion import after_the_end, complete
from ..snapshot import require_no_v2_keys
from ..snapshot_origin import origin
from ..steps import Plan, require
from ..survivor import SURVIVOR, choose_survivor, copy_has_failed, is_automatic, require_no_majority


def plan(world: World, placement: Placement) -> Plan:
    options, unfinished = world.options, unfinished_restore(world, placement)
    if options.abandon:
        return abandon(world, placement, unfinished)
    sources = list(filter(None, (options.restore_from, options.restore_backup, options.restore_survivor)))
    if not sources and unfinished and unfinished.restore and is_born(world, unfinished.cluster_id):
        require_observable(world)
        # The data is in place, so the rest needs no source.
        if placement.cluster.id == unfinished.cluster_id:
            return complete(world, placement, unfinished.restore)
    if len(sources) != 1:
        raise Refusal(
            f"{options.group}: Name one source: `latest` or a backup's name in etcd_restore_backup, a snapshot file on "
            "the controller in etcd_restore_from, or a host (or `auto`) in etcd_restore_survivor."
        )
    require_observable(world)
    installing, confirmed = installing_restic(world, placement), ",".join(sorted(options.restore_confirm))
    if installing:
        return installing
    for record in sorted((host.node.record for host in world.seen), key=lambda record: -record.serial):
        if record.restore and record.restore.replaces == confirmed and _is_from(world, record.restore.source):
            resumed = _resume(world, placement, record.cluster_id, record.restore)
            if resumed:
                return resumed
            break
    if options.restore_backup:
        world = replace(world, snapshot=choose_backup(world, placement, wanted_backup(world.options)))
    return rebuild(world, placement, _begin(world, placement, confirmed))


def _source(world: World) -> str:
    backup = world.snapshot.backup
    return BACKUP_SOURCE + backup.name if backup else world.snapshot.sha256 or SURVIVOR


def _is_from(world: World, source: str) -> bool:
    """`latest` goes on meaning the backup with which the restore began, whatever has been taken since."""
    if not world.options.restore_backup:
        return source == _source(world)
    name = source.partition(BACKUP_SOURCE)[2]
    return bool(name) and may_mean(wanted_backup(world.options), name)


def _resume(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Plan | None:
    """Go on with the restore that was to create this cluster. None where nothing is left of it to go on with."""
    born, cluster = is_born(world, cluster_id), placement.cluster
    if restore.finished:
        return after_the_end(world, placement, cluster_id, restore) if born else None
    founder = next((host for host in world.seen if host.name == restore.founder), None)
    can_go_on = cluster.has_quorum or (len(cluster.members) > 1 and bool(founder or can_regain_quorum(placement)))
    if born and cluster.id == cluster_id and can_go_on:
        return complete(world, placement, restore)
    if restore.source == SURVIVOR and not born and cluster.id in restore.replaces.split(","):
        if cluster.quorum == "yes":
            return cancel(world, placement, "The cluster has its quorum back, so the interrupted restore is cancelled.")
        require_no_majority(world, placement)
        if founder and founder.node.data.exists:
            # The old cluster may have taken writes since the copy was made. A new token has it made again.
            restore = replace(restore, token=world.fresh_token, founder=choose_survivor(world, placement).name)
    if world.options.restore_backup:
        name = restore.source.partition(BACKUP_SOURCE)[2]
        world = replace(world, snapshot=choose_backup(world, placement, name, restore.founder))
    if not founder or world.snapshot.holder not in ("", restore.founder):
        # With a new token, whatever the lost founder has started cannot mix with this cluster.
        restore = replace(restore, token=world.fresh_token, founder=_another_founder(world, placement, restore).name)
    return rebuild(world, placement, restore)


def _another_founder(world: World, placement: Placement, restore: Restore) -> Host:
    for host in world.hosts:
        if host.presence == LEFT_OUT:
            require(host)
    if restore.source != SURVIVOR:
        return _founder_for_snapshot(world)
    if not world.options.restore_allow_loss:
        raise Refusal(
            f"{restore.founder}: The restore began from this host's data, and the host is gone. Bring it back and run "
            "again. To continue from another survivor, which may lack the newest writes, set "
            "etcd_restore_allow_loss=true."
        )
    if placement.cluster.id in restore.replaces.split(",") and survivors(placement):
        return choose_survivor(world, placement)
    noted = [host for host in world.seen if host.node.record.restore == restore]
    named = [host for host in noted if is_automatic(world) or host.name == world.options.restore_survivor]
    if not named:
        raise Refusal(
            f"{world.options.restore_survivor}: This is not a reachable host of the restore. Set "
            f"etcd_restore_survivor to one of {listed(host.name for host in noted)}."
        )
    return min(named, key=lambda host: copy_has_failed(world, host))


def _founder_for_snapshot(world: World) -> Host:
    """A backup in a host's folder is restored where it lies."""
    holders = (host for host in world.seen if host.name == world.snapshot.holder)
    return next(holders, None) or founder_among(world.seen)


def _begin(world: World, placement: Placement, confirmed: str) -> Restore:
    ids, source = held_clusters(world, placement), _source(world)
    expected = ids or "empty"
    for host in world.hosts:
        # A host that cannot be seen may hold anything, so `empty` cannot be shown.
        if host.presence == LEFT_OUT or not ids:
            require(host)
    founder = choose_survivor(world, placement) if source == SURVIVOR else _founder_for_snapshot(world)
    if confirmed != expected:
        what = "fills hosts that hold no cluster"
        if ids:
            what = f"replaces the cluster {expected}, whose data is set aside"
        away = [host.name for host in world.hosts if not host.seen]
        doubt = f"Make sure first that etcd on {listed(away)} is stopped, and not just unreachable. " if away else ""
        told = f"{origin(world, placement)} {doubt}".lstrip()
        raise Refusal(
            f"{listed(host.name for host in world.seen)}: This restore {what}, and stops the API servers meanwhile. "
            f"{told}To continue, set etcd_restore_confirm={expected}."
        )
    require_no_v2_keys(world, placement)
    servers = [server.name for server in world.servers if _concerns(server, placement)]
    return Restore(source, confirmed, world.fresh_token, founder.name, tuple(servers))


def _concerns(server: Host, placement: Placement) -> bool:
    """It uses the cluster that is replaced, or one that is gone. One that works with another is left alone."""
    if not server.seen or not server.apiserver.path:
        return False
    return bool(place_beside(server, placement)) or (
        apiservers.uses(server, placement) or not server.apiserver.cluster_id or server.options.apiserver_switch_cluster
    )


JOB = Job(plan, details=("commit", "v2"), keeps_schedule=True, reads_snapshot=True)
