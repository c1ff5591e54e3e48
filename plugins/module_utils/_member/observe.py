"""Observing one host: unit, settings, version, data, certificates and its own view of the cluster."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.folders import suspension_path
from .._base.urls import split_list, valid_urls
from .._etcd_api.client.connect import connect
from .._etcd_api.health.evidence import gather_evidence
from .._etcd_api.health.survey import PROBE_SECONDS, survey, untouched, v2_keys
from .._model.accounts import UNPROVED
from .._model.connection import Connection
from .._model.members.cluster import Cluster, Member
from .._model.members.initial_cluster import listed_peers
from .._model.node import Data, Detail, Node
from .._model.record import Record
from .._model.settings.own_settings import is_read_by_etcd
from .._model.settings.tls_files import TlsFiles
from .._model.setup import Setup, in_force
from .._storage import wal
from .data.datadir import find_data, find_old_data, log_folder
from .host.lost_address import as_seen_locally, has_lost_its_address, lost_listeners
from .host.network import read_network, unreachable
from .host.software import read_software
from .service.local_member import LocalMember, peer_urls_of
from .state.lock import read_lock
from .state.record import read_record
from .state.trial_journal import read_trial
from .tls.certificates import read_certificates


def observe(
    local: LocalMember,
    setup: Setup,
    *,
    names: Iterable[str] = (),
    tls_settings: Sequence[Mapping[str, str]] = (),
    desired_keys: Sequence[str] = (),
    details: Sequence[Detail] = (),
    compare_data: str = "no",
) -> Node:
    """`names` are resolved, `tls_settings` name more certificates to read, and `details` asks for the slower parts."""
    if setup.unmanaged_choices:
        raise QuorateError(
            f"Several etcds run here with no systemd unit: {'; '.join(setup.unmanaged_choices)}. Name the data "
            "directory of one in `etcd_data_dir` (for a module, in `data_dir`). If you mean none of them, name a "
            "service in `etcd_service`."
        )
    data = find_data(setup, local.data_dir)
    names = tuple(names)
    if not setup.pid:
        data = _with_stored_members(data)
    has_left_address = _has_left_address(local, setup, data, names)
    if has_left_address:
        # With no process, no endpoint is tried for the right certificates.
        connection = local.connection(replace(setup, pid=0))
        cluster = None
        error = "its host has another address"
    else:
        connection = local.connection(setup)
        cluster, error = _survey_cluster(local, setup, connection)
    own = cluster.member(data.member_id) if cluster and cluster.id == data.cluster_id else None
    serving = bool(own and own.reachable and setup.pid)
    if setup.pid and not serving:
        data = _with_stored_members(data)
    if serving and not setup.unmanaged and is_package_cluster(setup, cluster, connection):
        data = replace(data, disposable=True)
    if "journal" in details and data.exists:
        data = _with_written(data, cluster)
    is_leading = bool(cluster and serving and cluster.leader == data.member_id)
    should_compare = compare_data == "yes" or (compare_data == "if leading" and is_leading)
    if cluster and should_compare:
        from .._etcd_api.health.compare import with_data_hashes

        cluster = with_data_hashes(connection, cluster)
    record = read_record(setup.service)
    # Any other variable may be another program's secret.
    variables = {key: value for key, value in setup.variables.items() if is_read_by_etcd(key) or key in desired_keys}
    shown = replace(setup, variables=variables)
    node = Node(
        read_network([*names, *_hosts_in_urls(setup, data, cluster, record)]),
        shown,
        read_software(setup, own.version if own and serving else ""),
        data,
        read_certificates(shown, tls_settings, beside="certificates" in details),
        connection.tls_files,
        record,
        read_lock(setup.service),
        read_trial(setup, data.member_id),
        cluster,
        error,
        suspended=os.path.exists(suspension_path(setup.service)),
        lost_listeners=lost_listeners(setup),
        has_left_address=has_left_address,
    )
    if node.record.old_cluster_ids:
        node = replace(node, set_aside=find_old_data(setup, node.record))
    if "v2" in details and serving:
        node = replace(node, v2_keys=v2_keys(connection, connection.endpoints[0]))
    if cluster and own and serving:
        node = _with_stored_details(node, connection, cluster, own, details)
    if "disk" in details and serving:
        from .service.own_metrics import metrics_reader

        metrics = metrics_reader(local, setup, data.member_id)()
        node = replace(node, disk_times=metrics.disk_times(time.time()) if metrics.text else None)
    if "speed" in details and cluster and own and serving:
        from .inspection.speed import measure_speed

        node = replace(node, speed=measure_speed(local, setup, own, cluster.reachable_peers_of(own)))
    if "others" in details:
        from .service.other_members import find_other_members

        node = replace(node, other_members=find_other_members(local, setup))
    if "peers" in details:
        node = _with_unreachable(node, cluster.members if cluster else ())
    # An edit that waits for a restart may hold a flag on which etcd would exit.
    keys = {*desired_keys, *setup.restart_keys}
    if "settings" in details:
        keys |= {*setup.settings, *setup.running}
    keys -= set(setup.variables)
    # A script or a container may have a use of its own for a variable.
    only_etcd_reads_them = setup.static_pod or not (setup.wrapper or setup.unmanaged)
    if keys and node.software.binary and only_etcd_reads_them:
        from .host.known_settings import unknown_settings

        node = replace(node, unknown_settings=unknown_settings(node.software.binary, keys))
    if "commit" in details and data.exists:
        node = replace(node, data=_with_commit(data, serving))
    is_down = setup.exists and not serving
    may_have_run = data.exists or setup.state != "inactive"
    if "journal" in details and is_down and may_have_run:
        from .service.service import diagnose

        failure, words = diagnose(setup, data)
        node = replace(node, failure=failure, last_error=words)
    if "files" in details:
        first_index = wal.first_index(log_folder(data)) if data.exists else 0
        node = _with_files(replace(node, data=replace(node.data, first_index=first_index)), serving)
    return node


def is_package_cluster(setup: Setup, cluster: Cluster | None, connection: Connection) -> bool:
    """Whether this is the one-node cluster that a package starts on install, and nobody has used it."""
    if not cluster or len(cluster.members) != 1:
        return False
    urls = [*cluster.members[0].peer_urls, *split_list(setup.settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", ""))]
    return all(url.is_loopback for url in valid_urls(urls)) and untouched(connection, connection.endpoints[0]) is True


def _with_stored_members(data: Data) -> Data:
    if not data.member_id:
        return data
    from .._etcd_api.snapshots.snapshot_facts import snapshot_facts

    try:
        return replace(data, members=snapshot_facts(f"{data.path}/member/snap/db").members)
    except OSError:
        return data


def _has_left_address(local: LocalMember, setup: Setup, data: Data, names: Sequence[str]) -> bool:
    """A member that is part of a quorum has reached the others, so their addresses are still theirs."""
    if not has_lost_its_address(setup, data, names):
        return False
    if not setup.pid:
        return True
    own_files = TlsFiles(*(in_force(setup).get(f"ETCD_{name}_FILE", "") for name in ("TRUSTED_CA", "CERT", "KEY")))
    clients = Connection(timeout=PROBE_SECONDS).with_tls_files(own_files)
    evidence = gather_evidence(as_seen_locally(setup), clients, local.peer_connection(setup))
    return not evidence.unknown


def _hosts_in_urls(setup: Setup, data: Data, cluster: Cluster | None, record: Record) -> list[str]:
    """The names and addresses of which the planner may ask whose they are."""
    urls = list(split_list(setup.settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", "")))
    urls += split_list(setup.settings.get("ETCD_ADVERTISE_CLIENT_URLS", ""))
    members = cluster.members if cluster else data.members
    urls += [url for member in members for url in (*member.peer_urls, *member.client_urls)]
    # A host that joins again keeps the names of its latest member.
    latest = {removal.host: removal for removal in record.removals}
    urls += [url for removal in latest.values() for url in (*removal.peer_urls, *removal.client_urls)]
    return [url.host for url in valid_urls(urls)]


def _survey_cluster(local: LocalMember, setup: Setup, connection: Connection) -> tuple[Cluster | None, str]:
    """Ask the local etcd. Where there is none, ask the peers that its configuration names."""
    listed = (url for dummy, url in listed_peers(setup.settings.get("ETCD_INITIAL_CLUSTER", "")))
    peers = peer_urls_of(setup) if setup.pid else tuple(str(url) for url in valid_urls(listed) if not url.is_loopback)
    if not peers and not connection.endpoints:
        return None, "etcd is not running"
    try:
        return survey(connection, peer_urls=peers), ""
    except QuorateError as error:
        return None, str(error) if setup.pid or connection.endpoints else "etcd is not running"


def _with_written(data: Data, cluster: Cluster | None) -> Data:
    """Add whether clients have written to the data, where the write-ahead log can show that."""
    if cluster and len(cluster.members) == 1:
        return replace(data, written=wal.has_client_writes(log_folder(data)))
    if wal.never_had_leader(log_folder(data)):
        # A cluster that has never had a leader has taken no writes.
        return replace(data, written=False)
    return data


def _with_stored_details(
    node: Node, connection: Connection, cluster: Cluster, own: Member, details: Sequence[Detail]
) -> Node:
    """Add the details that are read from the cluster's data, which only a healthy voter serves."""
    if not own.healthy or own.is_learner:
        return node
    if "accounts" in details and not cluster.denied:
        with connect(connection, own.endpoint) as client:
            node = replace(node, accounts=client.accounts().listed(client.auth_enabled()))
    if "authentication" in details and not cluster.denied:
        # A login that may not list the roles is enough for the rest of a report.
        with suppress(QuorateError), connect(connection, own.endpoint) as client:
            # The users and roles are listed only if a run of `access` has left its marker among them.
            if UNPROVED in client.accounts().roles():
                node = replace(node, accounts=client.accounts().listed(client.auth_enabled()))
    if "compaction" in details:
        with suppress(QuorateError), connect(connection, own.endpoint) as client:
            node = replace(node, is_compacted_by_kubernetes=client.get("compact_rev_key") is not None)
    return node


def _with_commit(data: Data, serving: bool) -> Data:
    """For a serving member only the log is read, because its database changes meanwhile."""
    from .data.committed import with_progress

    return replace(data, commit=wal.commit_index(log_folder(data))) if serving else with_progress(data)


def _with_files(node: Node, serving: bool) -> Node:
    """This reads all of the database and the log, so it is done only where they may be needed."""
    has_quorum = bool(node.cluster and node.cluster.quorum == "yes")
    wants_own = node.data.exists and not node.data.disposable and not (serving and has_quorum)
    wants_set_aside = node.set_aside.exists and not has_quorum
    if not wants_own and not wants_set_aside:
        return node
    from .salvage.examine import examine_files

    if wants_set_aside:
        node = replace(node, files_set_aside=examine_files(node.set_aside))
    if not wants_own:
        return node
    files = examine_files(node.data)
    # The journal may be gone, or etcd may have failed in words that say nothing of its data.
    is_down = node.failure == "failed" or not (node.setup.pid or node.failure)
    return replace(node, files=files, failure="damaged" if files.damage and is_down else node.failure)


def _with_unreachable(node: Node, members: Sequence[Member]) -> Node:
    peers = valid_urls(url for member in members for url in member.peer_urls)
    clients = valid_urls(url for member in members if not member.reachable for url in member.client_urls)
    closed = unreachable((*peers, *(url for url in clients if not url.is_loopback and not url.is_wildcard)))
    return replace(
        node,
        unreachable_peers=tuple(sorted(str(url) for url in closed if url in peers)),
        unreachable_clients=tuple(sorted(str(url) for url in closed if url in clients)),
    )
