"""The first round of a restore: one host gets the data, and starts as a new cluster of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._model.cluster import Cluster, with_member
from ...module_utils._model.operations.apiserver import StopApiServer
from ...module_utils._model.operations.backup import RestoreCa
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.member import StartMember, WaitUntilHealthy
from ...module_utils._model.operations.restore import (
    ActivateRestore,
    CheckSpace,
    SetOldDataAside,
    StageRestore,
    StopOldMember,
    TrySurvivorCopy,
)
from ...module_utils._model.record import Record, Restore
from .._analysis.identity import PEER_URLS, founder_ids
from .._analysis.kubeadm import JOIN, would_mix
from .._analysis.placement import Placement
from .._analysis.recovery import unfinished_restore
from .._analysis.setups import is_stacked
from .._analysis.world import Host, SnapshotFile, World
from . import apiservers, certificates, growth, twin
from .kubeadm import require_permission_to_mix
from .newcomer import Newcomer, is_prepared, newcomer
from .newcomer_checks import check_newcomers
from .newcomer_software import coming_version, oldest_version, providing
from .newcomer_template import Template, fresh_template, template_of
from .snapshot_origin import gets_new_ca, say_what_changes
from .steps import Draft, Plan
from .survivor import SURVIVOR, require_stoppable, try_copy

STARTING = "Start the restored cluster on"
_CHECKING = "Check the ports, network paths, free space and etcd"
# Such a snapshot is unpacked while the other hosts are checked. If one of those fails, little is left lying.
_SMALL = 16 << 20


def rebuild(world: World, placement: Placement, restore: Restore) -> Plan:
    """The first round: all that may fail comes before anything is stopped, and then the founder starts alone."""
    require_stoppable(placement)
    require_permission_to_mix(world, placement, [host for host in world.seen if is_stacked(host)])
    host = next(host for host in world.seen if host.name == restore.founder)
    template = _template(world, host, restore)
    founder = newcomer(host, template)
    member_id, cluster_id = founder_ids(founder.urls(PEER_URLS), restore.token)
    draft = Draft(world, Cluster(cluster_id, ()), _record(world, placement, cluster_id, restore), clientless=True)
    hosts = _confirmed_hosts(draft, restore)
    newcomers = [newcomer(other, template) for other in hosts]

    check_newcomers(draft, newcomers, (), ())
    _provide(draft, placement, restore, newcomers, template.version)
    if all(map(_has_its_etcd, hosts)):
        draft.merge_last_two(f"{_CHECKING} of {{hosts}}")
    trying = TrySurvivorCopy(founder.values.get("ETCD_DATA_DIR", ""), _set_aside_of(host, restore))
    if restore.source == SURVIVOR and try_copy(draft, placement, host, trying):
        return draft.plan(more=True)
    certifying = certificates.plan_certificates(draft, placement, newcomers, template, ())[host.name]
    old_ca = _bringing_ca_back(world, placement, founder, certifying)
    if old_ca:
        return old_ca
    certifying += twin.plan_named_files(draft, newcomers, template)[host.name]
    say_what_changes(draft, placement, founder, certifying)
    if restore.source != SURVIVOR:
        staging = _staging(founder, restore, world.snapshot)
        draft.add("Verify and unpack the snapshot on {hosts}", [(host, [staging])])
        if 0 < world.snapshot.size <= _SMALL and draft.steps[-2].title.startswith(_CHECKING):
            draft.merge_last_two(f"{_CHECKING} of {{hosts}}. {draft.steps[-1].title}")
    draft.add("Note the restore on {hosts}", [(other, draft.recording(other)) for other in hosts])

    for server in servers_of(draft, restore):
        stopping = StopApiServer(path=server.options.apiserver_config_file)
        draft.add("Stop the API server on {hosts}", [(server, [stopping])], on_apiserver=True)
    if restore.source == SURVIVOR:
        draft.add("Stop etcd on {hosts}", [(other, [StopOldMember()]) for other in hosts])
        draft.add("Rebuild the data from a copy on {hosts}", [(host, [_staging(founder, restore, SnapshotFile())])])
    stopping_all = [
        (other, [SetOldDataAside(_followers_of(placement, other, hosts))]) for other in filter(_may_run, hosts)
    ]
    draft.add("Stop etcd on {hosts} and set the old data aside", stopping_all)

    member = founder.as_member(member_id, template.version)
    starting = [growth.configuring(draft, founder, [member]), ActivateRestore(), StartMember()]
    work = [*certifying, *starting, WaitUntilHealthy(member_id=member_id)]
    draft.add(f"{STARTING} {{hosts}}", [(host, work)], then=with_member(draft.cluster, member))
    return draft.plan(more=True)


def _bringing_ca_back(
    world: World, placement: Placement, founder: Newcomer, certifying: Sequence[Operation]
) -> Plan | None:
    """The round that puts a backup's CA where the next one finds it. One that has expired is then passed over."""
    backup, ca_file = world.snapshot.backup, founder.values.get("ETCD_TRUSTED_CA_FILE", "")
    title = f"Bring the backup's CA back on {founder.host.name}"
    if not (backup and backup.ca_keys and ca_file and gets_new_ca(world, certifying)) or title in world.done:
        return None
    draft = Draft(world, placement.cluster)
    draft.add(title, [(founder.host, [RestoreCa(backup, ca_file)])])
    return draft.plan(more=True)


def _record(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Record:
    """The one that an interrupted run has written, or a new one."""
    for host in world.seen:
        if (host.node.record.cluster_id, host.node.record.restore) == (cluster_id, restore):
            return host.node.record
    earlier = unfinished_restore(world, placement)
    replaced = earlier.replaced if earlier else placement.record if placement.record.serial else None
    # The hosts keep their settings, so a move to TLS is as unfinished as it was.
    tls_move = replaced.tls_move if replaced else None
    return Record(cluster_id, next_serial(world), restore=restore, replaced=replaced, tls_move=tls_move)


def next_serial(world: World) -> int:
    return 1 + max(host.node.record.serial for host in world.seen)


def _confirmed_hosts(draft: Draft, restore: Restore) -> list[Host]:
    """A host that was away when the restore began may hold a cluster that etcd_restore_confirm does not name."""
    hosts, given_up = [], ("", draft.cluster.id, *restore.replaces.split(","))
    for host in draft.world.hosts:
        data, noted = host.node.data, host.node.record.restore
        # One with the record has been through this check. A package's empty cluster cannot be told once it is stopped.
        included = host.name == restore.founder or (noted and not noted.finished)
        if not host.seen:
            draft.warn(
                f"{host.name}: This host {host.absence}. Its old member cannot mix with the new cluster, but stop it "
                "if it comes back."
            )
        elif would_mix(draft.world, host):
            draft.warn(f"{host.name}: This host has no static pod for etcd, and is left out. Run {JOIN} there later.")
        elif included or data.disposable or data.cluster_id in given_up:
            hosts.append(host)
        else:
            draft.warn(f"{host.name}: This host holds the cluster {data.cluster_id}, and is left out of the restore.")
    return hosts


def _provide(draft: Draft, placement: Placement, restore: Restore, newcomers: Sequence[Newcomer], version: str) -> None:
    """The founder's etcd must fit the data, and the others' must fit the founder's."""
    size = draft.world.snapshot.size or max((member.db_size for member in placement.cluster.members), default=0)
    founder = next(joiner for joiner in newcomers if joiner.host.name == restore.founder)
    work, backup = [], draft.world.snapshot.backup
    for joiner in newcomers:
        copies = joiner is founder and restore.source == SURVIVOR
        downloads = joiner is founder and bool(backup and backup.restic_id)
        room = CheckSpace(joiner.values.get("ETCD_DATA_DIR", ""), size=size * (1 + downloads), copies=copies)
        live_version = version if joiner is founder else coming_version(founder.host) or version
        work.append((joiner.host, [room, *providing(draft, joiner, live_version)]))
    draft.add("Check the free space and see that etcd is installed on {hosts}", work)


def _may_run(host: Host) -> bool:
    """Whether it has data, or an etcd that runs or would start at boot."""
    setup = host.node.setup
    return host.node.data.exists or setup.enabled or setup.state != "inactive" or is_stacked(host)


def _followers_of(placement: Placement, host: Host, hosts: Sequence[Host]) -> tuple[str, ...]:
    members = {placed.host.name: placed.member for placed in placement.members if placed.host in hosts}
    own = members.pop(host.name, None)
    leads = own and own.id == placement.cluster.leader
    return tuple(url for member in members.values() for url in member.peer_urls) if leads else ()


def _has_its_etcd(host: Host) -> bool:
    return host.node.setup.exists and host.node.software.version == coming_version(host) != ""


def servers_of(draft: Draft, restore: Restore) -> list[Host]:
    """Those that the restore stops and starts. Any that cannot be seen gets a warning."""
    concerned = (server for server in draft.world.servers if server.name in restore.apiservers or not server.seen)
    return [server for server in concerned if apiservers.is_there(draft, server)]


def _template(world: World, founder: Host, restore: Restore) -> Template:
    """The old members' configuration where one is left and etcd_tls agrees with it, with the new token."""
    template, tls = fresh_template(founder.options, ""), world.options.tls
    models = sorted(filter(is_prepared, world.seen), key=lambda host: host is not founder)
    if models:
        old = template_of(models[0], None, "", models[1:])
        if tls == "auto" or ("https://" in old.settings[PEER_URLS]) == (tls != "disabled"):
            template = old
    version = world.snapshot.version or oldest_version(world.seen)
    if restore.source == SURVIVOR:
        version = founder.node.software.version
    settings = {**template.settings, "ETCD_INITIAL_CLUSTER_TOKEN": restore.token}
    return replace(template, settings=settings, version=version)


def _staging(founder: Newcomer, restore: Restore, snapshot: SnapshotFile) -> Operation:
    return StageRestore(
        source="" if snapshot.backup else snapshot.path,
        backup=snapshot.backup,
        data_dir=founder.values.get("ETCD_DATA_DIR", ""),
        name=founder.name,
        peer_urls=founder.urls(PEER_URLS),
        token=restore.token,
        set_aside_of=() if snapshot.path else _set_aside_of(founder.host, restore),
    )


def _set_aside_of(host: Host, restore: Restore) -> tuple[str, ...]:
    """A host that takes over from a dead founder may have had its data set aside by this same restore."""
    noted = host.node.record.restore
    return tuple(restore.replaces.split(",")) if noted and not noted.finished else ()
