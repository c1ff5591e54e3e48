"""A member's old address leads to another cluster, which has authentication on too. It gets no password."""

from contextlib import suppress

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.connect import connect
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.leases import Leases
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.compare import with_data_hashes
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.survey import survey
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.watch import ClusterWatch
from ansible_collections.quorate.etcd.plugins.module_utils._member.service.local_member import LocalMember
from ansible_collections.quorate.etcd.plugins.module_utils._model.connection import Connection
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step.context import Context
from lab import programs
from support.scratch_etcd import connection_to

LOGIN = {"user": "root", "password": "ours"}
LOCAL = LocalMember(given=Connection(endpoints=(), **LOGIN))
VERSIONS = ["3.4", "3.5"]


def locked(scratch, password, version="3.5", size=1):
    nodes = scratch.cluster(size, version)
    nodes[0].enable_auth(password)
    for node in nodes:
        node.login = nodes[0].login
    return nodes


def cluster_id(node):
    return format(node.status()["header"]["cluster_id"], "x")


def stopped_setup(node, data_dir=None):
    """The setup of a host whose own etcd is not asked. It has this node's data, unless another folder is given."""
    settings = {"ETCD_DATA_DIR": str(data_dir or node.folder / node.name)}
    return Setup(unit_file="etcd.service", binary=str(programs.etcd(node.version) / "etcd"), settings=settings)


def assert_got_no_password(stranger):
    rejections = ("invalid password", "authentication failed")
    assert not any(text in stranger.log() for text in rejections)
    # Its log would have shown one.
    stranger.login = ["--user=root:wrong"]
    stranger.ctl("get", "key", check=False)
    assert any(text in stranger.log() for text in rejections)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_step_whose_first_endpoint_is_a_strangers(scratch, tmp_path, version):
    (ours,) = locked(scratch, "ours", version)
    (stranger,) = locked(scratch, "theirs", version)
    context = Context(LOCAL, cluster_id=cluster_id(ours), endpoints=(stranger.url, ours.url), member_ids=(ours.id,))
    connection = context.connection(stopped_setup(ours, tmp_path / "no-data"))
    with suppress(QuorateError):
        survey(connection)
    with connect(connection, stranger.url) as client, pytest.raises(QuorateError, match="another cluster"):
        client.revision()
    with connect(connection, ours.url) as client:
        assert client.revision() == 1
    assert_got_no_password(stranger)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stopped_member_whose_settings_name_a_strangers_peer_port(scratch, version):
    (ours,) = locked(scratch, "ours", version)
    (stranger,) = locked(scratch, "theirs", version)
    connection = LOCAL.connection(stopped_setup(ours))
    assert survey(connection, peer_urls=[stranger.peer_url]).id == cluster_id(stranger)
    assert_got_no_password(stranger)


def test_members_that_only_the_member_list_names_get_the_login(scratch):
    nodes = locked(scratch, "ours", size=2)
    connection = LOCAL.connection(stopped_setup(nodes[0]), [nodes[0].url])
    watch = ClusterWatch(connection)
    cluster = watch.look()
    assert len(cluster.healthy_voters) == 2
    assert all(member.data_hash for member in with_data_hashes(connection, cluster).members)
    with watch.client(cluster.member(nodes[1].id)) as client:
        assert client.revision() == 1


def test_a_login_at_one_endpoint_does_not_open_the_way_to_the_next(scratch):
    """etcdctl has no token, and sends the password with each call."""
    (ours,) = locked(scratch, "ours")
    (stranger,) = locked(scratch, "theirs")
    connection = connection_to(ours, stranger, transport="etcdctl", member_ids=(ours.id,), **LOGIN)
    with connect(connection, ours.url) as client:
        client.revision()
    with connect(connection, stranger.url) as client, pytest.raises(QuorateError, match="another cluster"):
        client.revision()
    assert_got_no_password(stranger)


def test_the_backup_timers_leases(scratch):
    (ours,) = locked(scratch, "ours")
    (stranger,) = locked(scratch, "theirs")
    connection = connection_to(stranger, ours, member_ids=(ours.id,), **LOGIN)
    assert Leases(connection).grant(7, 60)
    assert_got_no_password(stranger)
