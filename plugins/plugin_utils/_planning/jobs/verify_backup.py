"""The job `verify_backup`: prove that a backup restores, away from the live cluster."""

from __future__ import annotations

import posixpath

from ....module_utils._model.backups.backups import Backup
from ....module_utils._model.operations.backup import VerifyBackup
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.install import InstallEtcd
from ..._analysis.backups.backups import newest_schedule
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import HostPlace, Placement
from ..._analysis.hosts.world import Host, SnapshotFile, World
from ..backup.backup_choice import choose_backup, list_of_backups, wanted_backup
from ..backup.backup_search import installing_restic
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_inputs import SourceBackup
from ..declaration.job_results import VerifiedBackup
from ..joiner.software import can_run_on


def plan(world: World, placement: Placement) -> Plan:
    options = world.options
    snapshot = world.snapshot
    installing = installing_restic(world, placement)
    if installing:
        return installing
    if bool(options.restore_from) == bool(options.restore_backup):
        raise Refusal(
            f"{options.group}: Name one backup: `latest` or a name in etcd_restore_backup, or a snapshot file on the "
            "controller in etcd_restore_from.",
            *(() if options.restore_from else list_of_backups(world)),
            code=RefusalCode.BAD_INPUT,
        )
    draft = Draft(world, placement.cluster)
    if options.restore_backup:
        snapshot = choose_backup(world, placement, wanted_backup(world.options))
    for doubt in snapshot.doubts:
        draft.warn(f"{options.group}: {doubt}")
    host = _host_for(world, placement, snapshot)
    draft.add("Install etcd on {hosts}, and start nothing", [(host, _installing(host, snapshot))])
    folder = host.options.backup_dir or newest_schedule(placement).folder
    drill = VerifyBackup("" if snapshot.backup else snapshot.path, snapshot.backup or _as_backup(snapshot), folder)
    draft.add(
        f"Restore {drill.backup.name} into a scratch folder on {{hosts}}, and start etcd on it", [(host, [drill])]
    )
    return draft.plan()


def _host_for(world: World, placement: Placement, snapshot: SnapshotFile) -> Host:
    """One that has an etcd for it, and the least to do for the live cluster."""

    def burden(place: HostPlace) -> tuple[bool, ...]:
        leads = bool(place.member and place.member.id == placement.cluster.leader)
        return not place.host.node.software.version, bool(place.member), leads

    places = [place for place in placement.places if place.host.seen and snapshot.holder in ("", place.host.name)]
    able = [place for place in places if _fits(place.host, snapshot)]
    if not able:
        raise Refusal(
            f"{listed(place.host.name for place in places)}: The backup needs etcd {snapshot.version or 'itself'}, "
            "which is not installed here, and this run is not allowed to install it. Run the drill on a host that has "
            "it, or on an empty one.",
            code=RefusalCode.HOST_NOT_READY,
        )
    return min(able, key=burden).host


def _fits(host: Host, snapshot: SnapshotFile) -> bool:
    version = host.node.software.version
    if version:
        return not snapshot.version or can_run_on(version, snapshot.version)
    is_empty = not host.node.setup.exists and not host.node.setup.unmanaged
    return is_empty and host.options.install != "none"


def _installing(host: Host, snapshot: SnapshotFile) -> list[Operation]:
    options = host.options
    installing = InstallEtcd(
        method=options.install,
        version=options.version,
        live_version=snapshot.version,
        source=options.archive,
        checksum=options.archive_checksum,
        config_file=options.config_file or f"/etc/default/{host.node.setup.service}",
    )
    return [] if host.node.software.version else [installing]


def _as_backup(snapshot: SnapshotFile) -> Backup:
    name = posixpath.basename(snapshot.given_path)
    return Backup(name, snapshot.cluster_id, snapshot.taken, size=snapshot.size, revision=snapshot.revision)


JOB = Job(plan, locks=False, inputs=(SourceBackup(),), result=(VerifiedBackup(),))
