"""The first round of a restore: one host gets the data, and starts as a new cluster of one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._model.members.cluster import Cluster, with_member
from .....module_utils._model.operations.apiserver import StopApiServer
from .....module_utils._model.operations.backup import RestoreCa
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.member import StartMember, WaitUntilHealthy
from .....module_utils._model.operations.restore import (
    ActivateRestore,
    CheckSpace,
    SetOldDataAside,
    StageRestore,
    StopOldMember,
)
from .....module_utils._model.record import Restore
from .....module_utils._model.salvage.old_files import LATEST_REVISION
from .....module_utils._model.settings.tls_files import trusted_ca_file
from ...._analysis.core.steps_taken import StepKind, was_taken
from ...._analysis.hosts.abilities import abilities_of
from ...._analysis.hosts.identity import PEER_URLS
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import Host, SnapshotFile, World
from ...._analysis.tls.certificate_users import own_user
from ...certificates import certificates
from ...clients import apiservers
from ...core.steps import Draft, Plan
from ...joiner import likeness
from ...joiner.checks import check_joiners
from ...joiner.joiner import Joiner
from ...joiner.kubeadm import require_permission_to_mix
from ...joiner.software import coming_version, providing
from ...membership import growth
from .carry_over import RestoredCluster, had_authentication, has_same_accounts, restored_cluster
from .differences import differences, gets_new_ca
from .old_majority import require_stoppable
from .rolling_forward import add_roll_forward, add_roll_forward_trial, as_rolled_forward, revision_to_reach
from .survivor import SURVIVOR, Survivor, survivor_on
from .survivor_copy import add_rebuild, add_trial, old_files_of, require_consent

_CHECKING = "Check the ports, network paths, free space and etcd"
# A snapshot up to this size is unpacked while the other hosts are checked. If a check fails, little is left behind.
_SMALL_SNAPSHOT = 16 << 20


def start_restore(world: World, placement: Placement, restore: Restore) -> Plan:
    """Everything that may fail comes before anything is stopped. Then the founder starts alone."""
    require_stoppable(placement)
    if revision_to_reach(world) is not None:
        world = as_rolled_forward(world, restore.founder)
    kubeadms = [host for host in world.seen if abilities_of(host).has_kubeadms_settings]
    require_permission_to_mix(world, placement, kubeadms)
    restored = restored_cluster(world, placement, restore)
    founder = restored.founder
    template = restored.template
    joiners = restored.joiners
    host = founder.host
    hosts = [joiner.host for joiner in joiners]
    draft = Draft(world, Cluster(restored.record.cluster_id, ()), restored.record, clientless=True)
    check_joiners(draft, joiners, (), ())
    _provide(draft, placement, restore, joiners, template.version)
    merged_checks = None
    if all(map(_has_its_etcd, hosts)):
        draft.merge_last_two(f"{_CHECKING} of {{hosts}}")
        merged_checks = draft.steps[-1]
    survivor = survivor_on(world, placement, host.name) if restore.source == SURVIVOR else None
    revision = revision_to_reach(world)
    if (survivor or revision is not None) and host.name not in world.rebuilt:
        add_trial_of_source(draft, host, restore, survivor, founder.values.get("ETCD_DATA_DIR", ""))
        # Check mode has only one round, and shows the plan for a copy that starts.
        if not world.check_mode:
            return draft.plan(more=True)
    if survivor:
        require_consent(world, survivor, restore)
    carried = replace(placement, record=restored.record)
    certifying = certificates.plan_certificates(draft, carried, joiners, template, ())[host.name]
    old_ca = _bringing_ca_back(world, placement, founder, certifying)
    if old_ca:
        return old_ca
    certifying += likeness.plan_named_files(draft, joiners, template)[host.name]
    for difference in differences(world, placement, restored):
        draft.warn(difference)
    if revision:
        staging = _with_login_checks(world, placement, host, _staging(restored, restore, world.snapshot))
        add_roll_forward(draft, host, restore, staging)
    elif not survivor and revision is None:
        staging = _with_login_checks(world, placement, host, _staging(restored, restore, world.snapshot))
        draft.add("Verify and unpack the snapshot on {hosts}", [(host, [staging])])
        if 0 < world.snapshot.size <= _SMALL_SNAPSHOT and draft.steps[-2] is merged_checks:
            draft.merge_last_two(f"{_CHECKING} of {{hosts}}. {draft.steps[-1].title}")
    draft.add("Note the restore on {hosts}", [(other, draft.recording(other)) for other in hosts])
    _stop_old_cluster(draft, placement, restored, restore, survivor)

    member = founder.as_member(restored.member_id, template.version)
    starting = [growth.configuring(draft, founder, [member]), ActivateRestore(), StartMember()]
    work = [*certifying, *starting, WaitUntilHealthy(member_id=member.id)]
    started = with_member(draft.cluster, member)
    draft.add("Start the restored cluster on {hosts}", [(host, work)], then=started, kind=StepKind.START_RESTORED)
    return draft.plan(more=True)


def add_trial_of_source(draft: Draft, host: Host, restore: Restore, survivor: Survivor | None, data_dir: str) -> None:
    """For data that has to be built from the members' files, and so shows only at a trial what it holds."""
    if survivor:
        add_trial(draft, survivor, restore, data_dir)
    else:
        add_roll_forward_trial(draft, host, restore, data_dir)


def _stop_old_cluster(
    draft: Draft, placement: Placement, restored: RestoredCluster, restore: Restore, survivor: Survivor | None
) -> None:
    """The API servers stop first. Data that is to have the last write is built once no member can take another."""
    for server in servers_of(draft, restore):
        stopping = StopApiServer(path=server.options.apiserver_config_file)
        draft.add("Stop the API server on {hosts}", [(server, [stopping])], on_apiserver=True)
    hosts = [joiner.host for joiner in restored.joiners]
    if survivor:
        draft.add("Stop etcd on {hosts}", [(host, [StopOldMember()]) for host in hosts])
        staging = replace(
            _staging(restored, restore, SnapshotFile()),
            old_files=old_files_of(survivor, restore),
            least_worth=survivor.rebuilt.worth if survivor.rebuilt else 0,
        )
        add_rebuild(draft, "Rebuild the data from a copy on {hosts}", survivor, restore, staging)
    elif revision_to_reach(draft.world) == LATEST_REVISION:
        draft.add("Stop etcd on {hosts}", [(host, [StopOldMember()]) for host in hosts])
        add_roll_forward(draft, restored.founder.host, restore, _staging(restored, restore, draft.world.snapshot))
    work = [(host, [SetOldDataAside(_followers_of(placement, host, hosts))]) for host in hosts if _may_run(host)]
    draft.add("Stop etcd on {hosts} and set the old data aside", work)


def _bringing_ca_back(
    world: World, placement: Placement, founder: Joiner, certifying: Sequence[Operation]
) -> Plan | None:
    """The round that puts the backup's CA where the next round finds it, or None if no such round is needed."""
    backup = world.snapshot.backup
    ca_file = trusted_ca_file(founder.values)
    if not (backup and backup.ca_keys and ca_file):
        return None
    if not gets_new_ca(world, certifying):
        return None
    # A CA that has expired is not used once it is back. Bringing it back again would never end.
    if was_taken(world.taken, StepKind.BRING_BACK_CA, founder.host.name):
        return None
    draft = Draft(world, placement.cluster)
    work = [(founder.host, [RestoreCa(backup, ca_file)])]
    draft.add("Bring the backup's CA back on {hosts}", work, kind=StepKind.BRING_BACK_CA)
    return draft.plan(more=True)


def _provide(draft: Draft, placement: Placement, restore: Restore, joiners: Sequence[Joiner], version: str) -> None:
    """The founder's etcd must fit the data, and the others' must fit the founder's."""
    size = draft.world.snapshot.size or max((member.db_size for member in placement.cluster.members), default=0)
    founder = next(joiner for joiner in joiners if joiner.host.name == restore.founder)
    backup = draft.world.snapshot.backup
    # A backup from a repository is downloaded before it is unpacked, and so takes its space twice.
    founders_size = 2 * size if backup and backup.restic_id else size
    # One that is rolled forward may be there twice more.
    founders_size += 2 * size if draft.world.options.restore_revision else 0
    work = []
    for joiner in joiners:
        data_dir = joiner.values.get("ETCD_DATA_DIR", "")
        if joiner is founder:
            room = CheckSpace(data_dir, size=founders_size, copies=restore.source == SURVIVOR)
            live_version = version
        else:
            room = CheckSpace(data_dir, size=size, copies=False)
            live_version = coming_version(founder.host) or version
        work.append((joiner.host, [room, *providing(draft, joiner, live_version)]))
    draft.add("Check the free space and see that etcd is installed on {hosts}", work)


def _may_run(host: Host) -> bool:
    """Whether it has data, or an etcd that runs or would start at boot."""
    setup = host.node.setup
    if host.node.data.exists or abilities_of(host).starts_by_itself:
        return True
    return setup.enabled or setup.state != "inactive"


def _followers_of(placement: Placement, host: Host, hosts: Sequence[Host]) -> tuple[str, ...]:
    """The peer URLs of the other members among these hosts if this host has the leader, and otherwise none."""
    members = {placed.host.name: placed.member for placed in placement.members if placed.host in hosts}
    own = members.pop(host.name, None)
    if not own or own.id != placement.cluster.leader:
        return ()
    return tuple(url for member in members.values() for url in member.peer_urls)


def _has_its_etcd(host: Host) -> bool:
    """Whether nothing has to be installed on the host."""
    present = host.node.software.version
    return host.node.setup.exists and bool(present) and present == coming_version(host)


def servers_of(draft: Draft, restore: Restore) -> list[Host]:
    """Those that the restore stops and starts. Any that cannot be seen gets a warning."""
    concerned = (server for server in draft.world.servers if server.name in restore.apiservers or not server.seen)
    return [server for server in concerned if apiservers.is_there(draft, server)]


def _staging(restored: RestoredCluster, restore: Restore, snapshot: SnapshotFile) -> StageRestore:
    founder = restored.founder
    return StageRestore(
        source="" if snapshot.backup else snapshot.path,
        backup=snapshot.backup,
        data_dir=founder.values.get("ETCD_DATA_DIR", ""),
        name=founder.name,
        peer_urls=founder.urls(PEER_URLS),
        token=restore.token,
        revision=restored.revision,
    )


def _with_login_checks(world: World, placement: Placement, host: Host, staging: StageRestore) -> StageRestore:
    """A password is tried on the snapshot, unless the live cluster has the same accounts and has just accepted it."""
    was_on = had_authentication(world)
    if host.options.auth_user:
        was_accepted = was_on and placement.cluster.has_quorum and not placement.cluster.denied
        checks_login = not (was_accepted and has_same_accounts(world))
    else:
        # A certificate's common name may serve as the user.
        checks_login = not own_user(host)
    return replace(
        staging,
        needs_auth=was_on and not world.options.restore_allow_no_auth and not world.snapshot.auth_enabled,
        checks_login=checks_login and world.snapshot.auth_enabled is not False,
    )
