"""What `undelete` finds and writes on a real etcd, with no playbook around it."""

import base64
import json
import os
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup.folder import list_folder
from ansible_collections.quorate.etcd.plugins.module_utils._backup.rebuilding import Rebuilding
from ansible_collections.quorate.etcd.plugins.module_utils._backup.undelete.saved_histories import (
    save_history,
    saved_histories,
)
from ansible_collections.quorate.etcd.plugins.module_utils._backup.undelete.sources import Sources
from ansible_collections.quorate.etcd.plugins.module_utils._backup.undelete.undelete import undelete
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.connect import connect
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.conditional_writes import put_if_absent
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot import take_snapshot
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.old_files import OldFiles
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from ansible_collections.quorate.etcd.plugins.module_utils._model.undelete import Selection
from lab import programs
from support.damage.histories import restore_by_hand
from support.scratch_etcd import connection_to

slow = pytest.mark.slow


class Cluster:
    """One member. Unless it is young, it has been restored once, so its log lacks the first writes."""

    def __init__(self, scratch, folder, version="3.5", is_young=False):
        (self.node,) = scratch.cluster(1, version)
        self.put("first")
        if not is_young:
            restore_by_hand(self.node, folder / "restored.db")
        self.folder = folder
        self.backups = str(folder / "backups")
        self.searches = 0

    def put(self, *keys, value=b"value"):
        assert all(self.node.put(key, value) for key in keys)

    def delete(self, key, *more):
        self.node.ctl("del", key, *more)
        return self.node.status()["header"]["revision"]

    def compact(self):
        self.put("elsewhere")
        self.node.ctl("compact", "--physical", str(self.node.status()["header"]["revision"]))

    def back_up(self):
        take_snapshot(connection_to(self.node), folder=self.backups)

    def keys(self, prefix):
        found = json.loads(self.node.ctl("get", "--prefix", prefix, "-w", "json").stdout).get("kvs", [])
        return {base64.b64decode(one["key"]).decode(): base64.b64decode(one.get("value", "")) for one in found}

    def undelete(self, confirm="", has_log=True, **selection):
        connection = connection_to(self.node)
        data = read_data(str(self.node.folder / self.node.name))
        save_history(connection, self.backups, data.cluster_id, "")
        self.searches += 1
        scratch = self.folder / f"search-{self.searches}"
        scratch.mkdir()
        setup = Setup(binary=str(programs.etcd(self.node.version) / "etcd"))
        old_files = OldFiles("host" if has_log else "", backups=tuple(list_folder(self.backups)))
        rebuilding = Rebuilding(setup, data, old_files, {}, str(scratch), 60)
        saved = saved_histories(self.backups, data.cluster_id)
        with Sources(saved, rebuilding) as sources, connect(connection, self.node.url) as client:
            return undelete(sources, Selection(**selection), confirm, data.cluster_id, client)


@pytest.fixture
def cluster(scratch, tmp_path):
    return Cluster(scratch, tmp_path)


APP = {"prefixes": ("/app/",)}


def names(deletion):
    return list(deletion.to_put_back.names)


def test_only_the_last_deletion_comes_back_and_only_where_the_key_is_absent(cluster):
    cluster.put("/app/old", "/app/a", "/app/b", "/app/again", "/apple")
    cluster.put("/app/a", value=b"the-newest-value")
    lease = cluster.node.ctl("lease", "grant", "600").stdout.split()[1].decode()
    cluster.node.ctl("put", "/app/leased", "value", f"--lease={lease}")
    cluster.delete("/app/old")
    revision = cluster.delete("/app", "--prefix")
    cluster.put("/app/again", value=b"newer")
    found = cluster.undelete(**APP)
    newest, older = found.deletions
    assert (newest.first, names(newest), names(older)) == (revision, ["/app/a", "/app/b"], ["/app/old"])
    assert [group.names for group in newest.skipped] == [("/app/again",), ("/app/leased",)]
    assert "newest-value" not in repr(found) and cluster.keys("/app") == {"/app/again": b"newer"}

    # The history that the first run has saved outlasts the compaction.
    cluster.compact()
    assert cluster.undelete(newest.confirm, **APP).written == 2
    assert cluster.keys("/app") == {"/app/a": b"the-newest-value", "/app/b": b"value", "/app/again": b"newer"}
    again = cluster.undelete(newest.confirm, **APP)
    assert (again.written, again.confirmed.confirm) == (0, newest.confirm)
    assert cluster.undelete(newest.confirm, prefixes=("/app/a",)).confirmed is None


@slow
def test_a_loop_of_single_deletions_is_one_deletion_and_a_much_earlier_one_is_not(cluster):
    keys = [f"/app/{number}" for number in range(6)]
    cluster.put(*keys)
    cluster.delete(keys[0])
    cluster.put(*["elsewhere"] * 60)
    for key in keys[1:]:
        cluster.delete(key)
        cluster.put("/app/heartbeat", "elsewhere")
    assert [names(one) for one in cluster.undelete(**APP).deletions] == [keys[1:], keys[:1]]


@slow
@pytest.mark.parametrize("version", ["3.4", "3.5"])
@pytest.mark.parametrize("has_log", [True, False])
def test_after_a_compaction_the_keys_come_from_the_backup_and_the_log(scratch, tmp_path, version, has_log):
    cluster = Cluster(scratch, tmp_path, version)
    cluster.put("/app/changed", "/app/in-the-backup")
    cluster.back_up()
    cluster.put("/app/changed", "/app/after-the-backup", value=b"later")
    cluster.delete("/app/", "--prefix")
    cluster.compact()
    cluster.back_up()
    cluster.put("/app/small")
    cluster.delete("/app/small")
    _, mistake = cluster.undelete(has_log=has_log, **APP).deletions
    assert mistake.is_inferred != has_log
    cluster.undelete(mistake.confirm, has_log=has_log, **APP)
    later = {"/app/changed": b"later", "/app/after-the-backup": b"later"} if has_log else {"/app/changed": b"value"}
    assert cluster.keys("/app/") == {"/app/in-the-backup": b"value", **later}


@slow
def test_a_young_clusters_log_needs_no_backup(scratch, tmp_path):
    cluster = Cluster(scratch, tmp_path, is_young=True)
    cluster.put("/app/a")
    cluster.delete("/app/a")
    cluster.compact()
    assert [names(one) for one in cluster.undelete(**APP).deletions] == [["/app/a"]]


@slow
def test_few_saved_histories_are_kept_and_the_first_is_among_them(cluster):
    cluster.put("/app/a")
    cluster.delete("/app/a")
    for _ in range(6):
        assert cluster.undelete(**APP).deletions
        cluster.compact()
    assert len(os.listdir(f"{cluster.backups}/undelete")) == 4 and not list_folder(cluster.backups)


def stored(**metadata):
    return json.dumps({"metadata": metadata}).encode()


@slow
@pytest.mark.parametrize("is_encrypted", [False, True])
def test_a_namespace_comes_back_as_it_was_before_it_was_marked(cluster, is_encrypted):
    namespace = "/registry/namespaces/shop"
    wanted = ["/registry/configmaps/shop/a", "/registry/example.test/widgets/shop/w", "/registry/services/specs/shop/s"]
    left_out = ["/registry/pods/shop/p", "/registry/events/shop/e"]
    foreign = [
        "/registry/configmaps/other/shop",
        "/registry/example.test/shop/cluster-wide",
        "/registry/clusterroles/shop",
    ]
    active, marked = (b"k8s:enc:1", b"k8s:enc:2") if is_encrypted else (stored(), stored(deletionTimestamp="now"))
    cluster.put(namespace, value=active)
    cluster.put(*wanted, *left_out, *foreign, "/registry/configmaps/shop/long-gone", value=stored(uid="1"))
    cluster.put("/registry/replicasets/shop/r", value=stored(ownerReferences=[{"uid": "1"}]))
    cluster.delete("/registry/configmaps/shop/long-gone")
    cluster.put(*["elsewhere"] * (2100 if is_encrypted else 1))
    cluster.put(namespace, value=marked)
    cluster.put(wanted[1], value=stored(uid="1", deletionTimestamp="now"))
    assert cluster.undelete(namespace="shop").is_terminating != is_encrypted
    for key in (*wanted, *left_out, *foreign, "/registry/replicasets/shop/r"):
        cluster.delete(key)
    cluster.put(namespace, value=marked)
    cluster.delete(namespace)
    deletion = cluster.undelete(namespace="shop").deletions[0]
    assert names(deletion) == [*wanted, namespace]
    assert len(cluster.undelete(deletion.confirm, namespace="shop").objects) == 4
    assert cluster.keys("/registry/") == {**dict.fromkeys(wanted, stored(uid="1")), namespace: active}
    assert len(cluster.undelete(deletion.confirm, namespace="shop").objects) == 4
    owned = {"prefixes": ("/registry/replicasets/shop/r",)}
    assert cluster.undelete(cluster.undelete(**owned).deletions[0].confirm, **owned).written == 1


@slow
@pytest.mark.parametrize("transport", ["gateway", "etcdctl", "etcd3"])
@pytest.mark.parametrize("version", ["3.4", "3.5"])
def test_any_bytes_are_written_over_every_transport(scratch, version, transport):
    (node,) = scratch.cluster(1, version, {"ETCD_MAX_TXN_OPS": "16"})
    assert node.put("k/7", b"taken")
    node.enable_auth("password")
    connection = replace(connection_to(node), transport=transport, user="root", password="password")
    odd = {
        b'--k/") = "\n\xff\0': bytes(range(256)),
        b"k/empty": b"",
        b"k/large": os.urandom(1_200_000),
        b"k/-": b"--help",
    }
    pairs = {**{b"k/%d" % number: b"value" for number in range(20)}, **odd}
    with connect(connection, node.url) as client:
        written = put_if_absent(client, pairs.items())
        assert set(written) == set(pairs) - {b"k/7"}
        assert not client.delete_if_unchanged(b"k/1", written[b"k/1"] + 1)
        assert client.delete_if_unchanged(b"k/2", written[b"k/2"])
    found = json.loads(node.ctl("get", "--prefix", "", "-w", "json").stdout)["kvs"]
    del pairs[b"k/2"]
    assert {base64.b64decode(one["key"]): base64.b64decode(one.get("value", "")) for one in found} == {
        **pairs,
        b"k/7": b"taken",
    }
