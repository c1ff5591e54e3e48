"""One contract that every transport keeps against real etcd, and the fallback from one to the next."""

import os
import socket
import subprocess
import sys
import tracemalloc

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.connect import connect
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.survey import survey
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.membership import register, remove
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.promotion import promote
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_file import verified_sha256
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.transports import etcdctl
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.wire.errors import EtcdError
from ansible_collections.quorate.etcd.plugins.module_utils._model.connection import Connection
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Alarm, Cluster
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.joining import joiner_settings
from lab import programs
from support.scratch_certificates import Authority
from support.scratch_etcd import Scratch, connection_to, eventually, free_port, leader_of, tls_node
from support.tcp_relay import Relay

TRANSPORTS = ["gateway", "etcdctl", "etcd3"]
VERSIONS = ["3.3", "3.4", "3.5", pytest.param("3.5.16", marks=pytest.mark.slow)]
PASSWORD = "s3cret: -x $HOME 'é\""
# etcd's health window would cost 5 s a test. The tests of membership have it on.
NO_WINDOW = {"ETCD_STRICT_RECONFIG_CHECK": "false"}


@pytest.fixture(scope="module", params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture(params=TRANSPORTS)
def transport(request):
    return request.param


@pytest.fixture(scope="module")
def node(version, tmp_path_factory):
    with Scratch(tmp_path_factory.mktemp("plain")) as scratch:
        node = scratch.node(version).start()
        for key in ("/a/1", "/a/2", "/a0", "/é/1", "-dash"):
            node.put(key, b"\x00\xff" + key.encode())
        yield node


@pytest.fixture(scope="module")
def guarded(version, tmp_path_factory):
    with Scratch(tmp_path_factory.mktemp("guarded")) as scratch:
        node = scratch.node(version).start()
        node.put("key", b"value")
        node.enable_auth(PASSWORD)
        yield node


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("pki"))


def client_of(node, transport, **options):
    return connect(connection_to(node, transport=transport, **options), node.url)


def failure(call, *arguments, **options):
    with pytest.raises(EtcdError) as caught:
        call(*arguments, **options)
    return caught.value


class TestContract:
    def test_status_and_members(self, node, transport):
        truth = node.status()
        with client_of(node, transport) as client:
            status, listing = client.status(), client.members()
            assert client.transport == transport
            assert client.revision() == truth["header"]["revision"] == status.revision
        assert status.member_id == status.leader == listing.member_id == node.id
        assert status.cluster_id == listing.cluster_id == format(truth["header"]["cluster_id"], "x")
        assert status.version == programs.etcd_version(node.version)
        assert status.raft_index == status.raft_applied_index == truth["raftIndex"]
        assert status.db_size > 0
        (member,) = listing.members
        assert (member.name, member.peer_urls, member.client_urls) == (node.name, (node.peer_url,), (node.url,))
        assert not member.is_learner

    def test_keys(self, node, transport):
        with client_of(node, transport) as client:
            assert [client.count(prefix) for prefix in ("", "/a/", "/a", "/é", "-", "/none")] == [5, 2, 3, 1, 1, 0]
            assert client.count("/a/", serializable=True) == 2
            assert client.get("-dash") == b"\x00\xff-dash"
            assert client.get("/a") is None
            assert not client.auth_enabled()
            assert not client.holds_accounts_or_leases()

    def test_a_refusal_has_etcds_whole_message(self, node, transport):
        with client_of(node, transport) as client:
            error = failure(client.update_member, "abc", ["http://127.0.0.1:1"])
        assert (error.message, error.unanswered) == ("etcdserver: member not found", False)

    def test_snapshot(self, node, transport, tmp_path):
        with client_of(node, transport) as client:
            client.snapshot(str(tmp_path / "snapshot"))
        verified_sha256(tmp_path / "snapshot")
        assert "/é/1".encode() in (tmp_path / "snapshot").read_bytes()

    def test_a_members_life(self, scratch, version, transport):
        """With authentication on, which every one of these calls needs."""
        first, second = scratch.node(version).start(NO_WINDOW), scratch.node(version)
        first.enable_auth(PASSWORD)
        second.login = first.login
        connection = connection_to(first, transport=transport, user="root", password=PASSWORD)
        with connect(connection, first.url) as client:
            first_id, moved = client.status().member_id, [first.peer_url, f"http://127.0.0.1:{free_port()}"]
            if version == "3.3":
                assert "has no learners" in failure(client.add, [second.peer_url], learner=True).message
                assert len(first.members()) == 1
            member = client.add([second.peer_url], learner=version != "3.3")
            assert (member.peer_urls, member.is_learner) == ((second.peer_url,), version != "3.3")
            cluster = Cluster("", client.members().members)
            assert cluster.member(member.id) == member
            if member.is_learner:
                early = failure(client.promote, member.id)
                assert early.message == "etcdserver: can only promote a learner member which is in sync with leader"
                third = failure(client.add, [f"http://127.0.0.1:{free_port()}"], learner=True)
                assert third.reason == "too many learner members in cluster"
            second.start(NO_WINDOW | joiner_settings(cluster, member, second.name), wait=False)
            assert promote(connection, member_id=member.id).changed == member.is_learner
            assert not any(entry.get("isLearner") for entry in first.members())
            client.update_member(first_id, moved)
            assert {entry["name"]: set(entry["peerURLs"]) for entry in first.members()}[first.name] == set(moved)
            if client.status().leader == first_id:
                client.move_leader(member.id)
            assert leader_of([first, second]) is second
        assert remove(connection, member_id=member.id).changed
        assert [entry["name"] for entry in first.members()] == [first.name]

    def test_a_learner_tells_its_status_and_refuses_the_list(self, scratch, version, transport):
        if version == "3.3":
            with pytest.raises(QuorateError, match=r"etcd 3\.3 has none"):
                register(connection_to(scratch.node(version).start()), name="new", peer_urls=["http://127.0.0.1:1"])
            return
        first, second = scratch.node(version).start(), scratch.node(version)
        cluster, member, _ = register(connection_to(first), name=second.name, peer_urls=[second.peer_url])
        second.start(joiner_settings(cluster, member, second.name))
        with client_of(second, transport, timeout=0.7) as client:
            assert client.status().is_learner
            assert client.count(serializable=True) == 0
            error = failure(client.members)
        assert (error.reason, error.unanswered) == ("rpc not supported for learner", False)

    def test_out_of_space_and_back(self, scratch, version, transport):
        node = scratch.node(version).start({"ETCD_QUOTA_BACKEND_BYTES": str(2**20)})
        eventually(lambda: not node.put("bulk", os.urandom(2**17)), "the quota to run out")
        with client_of(node, transport) as client:
            assert client.alarms() == (Alarm(node.id, "NOSPACE"),)
            assert client.status().alarms == (() if version == "3.3" else client.alarms())
            client.compact(client.revision())
            again = failure(client.compact, client.revision())
            assert again.message == "etcdserver: mvcc: required revision has been compacted"
            client.defragment()
            client.disarm(Alarm(node.id, "NOSPACE"))
            assert client.alarms() == ()
            assert client.status().db_size < 2**19
        assert node.put("key", b"value")

    def test_authentication(self, guarded, transport, tmp_path):
        with client_of(guarded, transport, user="root", password=PASSWORD) as client:
            client.snapshot(str(tmp_path / "snapshot"))
            assert client.get("key") == b"value"
            assert client.auth_enabled()
            assert client.holds_accounts_or_leases()
        verified_sha256(tmp_path / "snapshot")
        with client_of(guarded, transport) as client:
            assert client.auth_enabled()
            error = failure(client.count)
            assert error.denied
            assert "give a user" in str(error)
        with client_of(guarded, transport, user="root", password="wrong-word") as client:
            error = failure(client.count)
            assert error.message == "etcdserver: authentication failed, invalid user ID or password"
            assert "wrong-word" not in str(error)

    def test_credentials_do_no_harm_where_authentication_is_off(self, node, transport):
        with client_of(node, transport, user="root", password=PASSWORD) as client:
            assert client.count() == 5

    def test_a_lost_reply_is_not_sent_again(self, scratch, version, transport):
        node, peer_url = scratch.node(version).start(), f"http://127.0.0.1:{free_port()}"
        with Relay(node.client_port) as relay:
            relay.lose_reply(peer_url.encode(), lambda: len(node.members()) == 2)
            with connect(connection_to(node, transport=transport), relay.url) as client:
                error = failure(client.add, [peer_url], learner=version != "3.3")
        assert error.unanswered
        assert (relay.lost_replies, relay.heard.count(peer_url.encode())) == (1, 1)


class TestAnyVersion:
    def test_a_dead_or_silent_endpoint_is_unanswered(self, transport):
        connection = Connection(transport=transport, timeout=0.3, tools=str(programs.etcd()))
        with socket.create_server(("127.0.0.1", 0)) as silent:
            for port in (free_port(), silent.getsockname()[1]):
                with connect(connection, f"http://127.0.0.1:{port}") as client:
                    assert failure(client.status).unanswered
                    assert not client.has_answered

    def test_mutual_tls_and_no_proxy(self, scratch, authority, transport, monkeypatch, tmp_path):
        node, options = tls_node(scratch, "3.5", authority)
        with Relay(free_port()) as proxy:
            for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY", "grpc_proxy"):
                monkeypatch.setenv(name, proxy.url)
            for name in ("no_proxy", "NO_PROXY"):
                monkeypatch.delenv(name, raising=False)
            with client_of(node, transport, **options) as client:
                assert client.get("key") == b"value"
                assert not client.auth_enabled()
        assert proxy.connections == 0
        stranger = Authority(tmp_path, "stranger")
        with client_of(node, transport, timeout=0.5, **{**options, "ca_cert": stranger.cert}) as client:
            assert "certificate" in failure(client.status).message.lower()
        keyless = client_of(node, transport, **{**options, "client_key": str(tmp_path / "none")})
        with pytest.raises(QuorateError, match="No such file"):
            keyless.status()

    @pytest.mark.parametrize("transport", ["gateway", "etcd3"])
    def test_one_connection_and_constant_memory(self, scratch, transport, tmp_path):
        node = scratch.node().start()
        node.fill(16)
        with Relay(node.client_port) as relay, connect(Connection(transport=transport), relay.url) as client:
            client.status()
            opened = relay.connections
            tracemalloc.start()
            client.snapshot(str(tmp_path / "snapshot"))
            verified_sha256(tmp_path / "snapshot")
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            client.members()
        assert relay.connections == opened
        assert (tmp_path / "snapshot").stat().st_size > 16 * 2**20 > 4 * peak

    def test_a_client_outlives_a_restart_that_drops_its_token(self, scratch):
        node = scratch.node().start({"ETCD_SNAPSHOT_COUNT": "1"})
        node.enable_auth(PASSWORD)
        with client_of(node, "gateway", user="root", password=PASSWORD) as client:
            assert client.count() == 0
            for _ in range(3):
                node.ctl("put", "key", "value")
            node.kill()
            node.start()
            assert client.count() == 1

    def test_the_password_is_in_neither_arguments_nor_environment(self, guarded, monkeypatch):
        calls, run = [], etcdctl.run
        monkeypatch.setattr(etcdctl, "run", lambda argv, **rest: calls.append((argv, rest["env"])) or run(argv, **rest))
        with client_of(guarded, "etcdctl", user="root", password=PASSWORD) as client:
            assert client.count() == 1
        assert "--user=root" in calls[-1][0]
        assert "s3cret" not in repr(calls)

    def test_an_etcdctl_that_knows_no_learners_is_not_used_on_a_newer_cluster(self, scratch):
        node = scratch.node("3.4").start()
        with client_of(node, "etcdctl", tools=str(programs.etcd("3.3"))) as client:
            assert "too old" in failure(client.members).message


class TestFallback:
    def assert_falls_back(self, node, symptom, **options):
        with client_of(node, "gateway", **options) as client:
            assert symptom in failure(client.count).message
        with client_of(node, "auto", **options) as client:
            # A change as the first call: it must not be what finds out that the gateway is unusable.
            client.defragment()
            assert (client.get("key"), client.transport) == (b"value", "etcdctl")
        with client_of(node, "etcd3", **options) as client:
            assert client.get("key") == b"value"
        assert survey(connection_to(node, **options)).members[0].healthy

    def test_server_certificate_without_client_auth(self, scratch, version, authority):
        node, options = tls_node(scratch, version, authority, usages="serverAuth")
        self.assert_falls_back(node, "clientAuth", **options)

    def test_authentication_with_a_common_name(self, scratch, version, authority):
        node, options = tls_node(scratch, version, authority)
        node.enable_auth(PASSWORD)
        self.assert_falls_back(node, "CommonName", **options)
        with client_of(node, "auto", **options) as client:
            assert client.auth_enabled()

    def test_config_file_on_3_4(self, scratch, tmp_path):
        node = scratch.node("3.4")
        urls = {"listen-client": node.url, "advertise-client": node.url, "listen-peer": node.peer_url}
        urls["initial-advertise-peer"] = node.peer_url
        lines = [f"{key}-urls: {url}" for key, url in urls.items()] + [f"data-dir: {tmp_path / node.name}"]
        lines.append(f"initial-cluster: default={node.peer_url}")
        (tmp_path / "etcd.yml").write_text("\n".join(lines))
        node.start({"ETCD_CONFIG_FILE": str(tmp_path / "etcd.yml")}).ctl("put", "key", "value")
        self.assert_falls_back(node, "no JSON gateway")

    def test_a_port_for_grpc_alone(self, scratch):
        node = scratch.node().start({"ETCD_LISTEN_CLIENT_HTTP_URLS": f"http://127.0.0.1:{free_port()}"})
        node.ctl("put", "key", "value")
        self.assert_falls_back(node, "HTTP/1.1")
        # The port hangs up while a request of this size is still being sent. With a small one that is a race.
        with client_of(node, "gateway") as client:
            assert "HTTP/1.1" in failure(client.get, "k" * 20_000_000).message

    def test_the_library_comes_last_and_is_not_imported_before(self, scratch, monkeypatch):
        node = scratch.node().start({"ETCD_ENABLE_GRPC_GATEWAY": "false"})
        script = (
            f"import sys; from {connect.__module__} import Connection, connect;"
            f"client = connect(Connection(tools={str(programs.etcd())!r}), {node.url!r}); client.status();"
            "print(client.transport, 'etcd3' in sys.modules, 'grpc' in sys.modules)"
        )
        environment = {"PYTHONPATH": os.environ["ANSIBLE_COLLECTIONS_PATH"]}
        done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
        assert done.stdout.split() == ["etcdctl", "False", "False"], done.stderr
        monkeypatch.setattr(etcdctl, "which", lambda *names: "")
        with client_of(node, "auto") as client:
            assert (client.count(), client.transport) == (0, "etcd3")

    def test_a_dead_endpoint_is_no_reason_to_fall_back(self):
        connection = Connection(tools=str(programs.etcd()))
        with connect(connection, f"http://127.0.0.1:{free_port()}") as client:
            assert failure(client.status).message == "connection refused"
            assert client.transport == "gateway"


def test_a_write_that_is_tried_goes_through_raft_and_stores_nothing(node, guarded, transport):
    for member, login in ((node, {}), (guarded, {"user": "root", "password": PASSWORD})):
        with client_of(member, transport, **login) as client:
            revision, index = client.revision(), client.status().raft_index
            client.try_write("health")
            assert (client.revision(), client.get("health")) == (revision, None)
            assert client.status().raft_index > index
    with client_of(guarded, transport) as client, pytest.raises(EtcdError):
        client.try_write("health")
