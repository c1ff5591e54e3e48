"""Observing one host: unit, settings, version, data, certificates and its own view of the cluster."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.urls import split_list, valid_urls
from .._etcd_api.survey import survey, untouched, v2_keys
from .._model.cluster import Cluster
from .._model.connection import Connection
from .._model.initial_cluster import listed_peers
from .._model.node import Data, Detail, Node
from .._model.setup import Setup, in_force
from . import wal
from .certificates import read_certificates
from .datadir import find_data, log_folder
from .local_member import LocalMember, own_peer_urls
from .lock import read_lock
from .network import read_network, unreachable
from .record import read_record
from .software import read_software


def observe(
    local: LocalMember,
    setup: Setup,
    *,
    names: Iterable[str] = (),
    tls_settings: Sequence[Mapping[str, str]] = (),
    details: Sequence[Detail] = (),
    compare_data: str = "no",
) -> Node:
    """`names` are resolved, `tls_settings` name more certificates to read, and `details` asks for the slower parts."""
    data = find_data(setup, local.data_dir)
    connection = local.connection(setup)
    cluster, error = _view(local, setup, connection)
    own = cluster.member(data.member_id) if cluster and cluster.id == data.cluster_id else None
    serving = bool(own and own.reachable and setup.pid)
    if serving and is_package_cluster(setup, cluster, connection):
        data = replace(data, disposable=True)
    if "journal" in details and cluster and len(cluster.members) == 1 and data.exists:
        data = replace(data, written=wal.has_client_writes(log_folder(data)))
    if cluster and (
        compare_data == "yes" or (compare_data == "if leading" and serving and cluster.leader == data.member_id)
    ):
        from .._etcd_api.compare import with_data_hashes

        cluster = with_data_hashes(connection, cluster)
    peer_urls = [url for member in cluster.members for url in member.peer_urls] if cluster else []
    node = Node(
        read_network([*names, *(url.host for url in valid_urls(peer_urls))]),
        setup,
        read_software(setup, own.version if own and serving else ""),
        data,
        read_certificates(setup, tls_settings),
        connection.tls_files,
        read_record(setup.service),
        read_lock(setup.service),
        cluster,
        error,
    )
    if "v2" in details and serving:
        node = replace(node, v2_keys=v2_keys(connection, connection.endpoints[0]))
    if "peers" in details:
        node = replace(node, unreachable_peers=tuple(sorted(map(str, unreachable(valid_urls(peer_urls))))))
    if "commit" in details and data.exists:
        node = replace(node, data=_with_commit(data))
    if "journal" in details and setup.unit_file and not serving and (data.exists or setup.state != "inactive"):
        from .service import diagnose

        failure, words = diagnose(setup, data)
        node = replace(node, failure=failure, last_error=words)
    return node


def is_package_cluster(setup: Setup, cluster: Cluster | None, connection: Connection) -> bool:
    """Whether this is the one-node cluster that a package starts on install, and nobody has used it."""
    if not cluster or len(cluster.members) != 1:
        return False
    urls = [*cluster.members[0].peer_urls, *split_list(setup.settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", ""))]
    return all(url.is_loopback for url in valid_urls(urls)) and untouched(connection, connection.endpoints[0]) is True


def _view(local: LocalMember, setup: Setup, connection: Connection) -> tuple[Cluster | None, str]:
    """Ask the local etcd. Where there is none, ask the peers that its configuration names."""
    listed = (url for _, url in listed_peers(setup.settings.get("ETCD_INITIAL_CLUSTER", "")))
    peers = (
        own_peer_urls(in_force(setup))
        if setup.pid
        else tuple(str(url) for url in valid_urls(listed) if not url.is_loopback)
    )
    if not peers and not connection.endpoints:
        return None, "etcd is not running"
    try:
        return survey(connection, peer_urls=peers, peer_connection=local.peer_connection(setup)), ""
    except QuorateError as error:
        return None, str(error) if setup.pid or connection.endpoints else "etcd is not running"


def _with_commit(data: Data) -> Data:
    return replace(data, commit=wal.commit_index(log_folder(data)))
