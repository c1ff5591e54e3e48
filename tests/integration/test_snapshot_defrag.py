"""Snapshots, compaction and defragmentation on real clusters."""

import dataclasses
import hashlib
import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup.take import BackupOrder, take_backup
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.defrag import (
    compact,
    defragment,
    disarm_nospace,
    reclaim_space,
)
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.survey import survey
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots import snapshot_folder
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_file import verified_sha256
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.retention import Retention
from lab import programs
from support.local_module import module_runner
from support.scratch_etcd import Scratch, connection_to, eventually, leader_of
from support.tcp_relay import Relay

MIB = 2**20


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "backups"


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    with Scratch(tmp_path_factory.mktemp("shared")) as scratch:
        node = scratch.node().start()
        node.fill(1)
        node.put("key", b"value")
        yield node


def take(connection, folder, keep=2, cluster_id="", member_id="", allow_v2_loss=False):
    return take_backup(
        connection, BackupOrder(str(folder), Retention(keep), cluster_id, member_id, allow_v2_loss), None
    )


def files(folder):
    return {str(path) for path in folder.iterdir()}


class TestSnapshot:
    def test_the_module_writes_a_private_file_that_etcdutl_restores(self, node, scratch, folder, ansible_adhoc):
        etcd_snapshot = module_runner(ansible_adhoc, "etcd_snapshot")
        assert etcd_snapshot(endpoints=[node.url], folder=str(folder), check_mode=True)["changed"]
        assert not folder.exists()
        result = etcd_snapshot(endpoints=[node.url], folder=str(folder))
        path = Path(result["path"])
        assert files(folder) == {str(path)}
        assert [stat.S_IMODE(item.stat().st_mode) for item in (folder, path)] == [0o700, 0o600]
        assert (result["size"], result["sha256"]) == (
            path.stat().st_size,
            hashlib.sha256(path.read_bytes()).hexdigest(),
        )
        assert (result["revision"], result["with_quorum"]) == (node.status()["header"]["revision"], True)
        assert result["cluster_id"] in path.name

        restored = scratch.node()
        identity = [f"--name={restored.name}", f"--initial-cluster={restored.name}={restored.peer_url}"]
        identity += [
            f"--initial-advertise-peer-urls={restored.peer_url}",
            f"--data-dir={scratch.folder / restored.name}",
        ]
        subprocess.run([programs.etcd() / "etcdutl", "snapshot", "restore", path, *identity], check=True)
        assert restored.start().ctl("get", "key", "--print-value-only").stdout == b"value\n"

    def test_the_module_deletes_only_what_it_is_told_to(self, node, folder, ansible_adhoc):
        etcd_snapshot = module_runner(ansible_adhoc, "etcd_snapshot")
        call = {"endpoints": [node.url], "folder": str(folder)}
        paths = [take(connection_to(node), folder, keep=0).values["path"] for _ in range(8)]
        assert "at least 1" in etcd_snapshot(**call, keep=0)["msg"]
        paths.append(etcd_snapshot(**call)["path"])
        assert files(folder) == set(paths)
        assert etcd_snapshot(**call, keep=8, check_mode=True)["pruned"] == [paths[1], paths[0]]
        assert etcd_snapshot(**call, keep=8)["pruned"] == [paths[1], paths[0]]
        assert len(files(folder)) == 8

    def test_only_good_snapshots_of_the_same_cluster_displace_good_ones(self, node, scratch, folder):
        pair = scratch.cluster(2)
        connection = connection_to(pair[0], timeout=0.3)
        others = {take(connection_to(node), folder).values["path"], str(folder / "notes.db")}
        (folder / "notes.db").touch()
        good = [take(connection_to(*pair), folder, member_id=pair[1].id) for _ in range(3)]
        assert f"from {pair[1].name}" in good[0].notes[0]
        assert good[2].values["pruned"] == [good[0].values["path"]]

        pair[1].kill()
        doubtful = [take(connection, folder, keep=1) for _ in range(2)][-1]
        assert doubtful.values["path"].endswith("-no-quorum.db")
        assert (doubtful.values["with_quorum"], len(doubtful.warnings)) == (False, 1)
        assert files(folder) == others | {outcome.values["path"] for outcome in (*good[1:], doubtful)}

    def test_the_new_snapshot_stays_when_the_clock_has_gone_back(self, node, folder):
        first = Path(take(connection_to(node), folder).values["path"])
        first.rename(first.with_name(first.name.replace("-20", "-29")))
        assert {take(connection_to(node), folder, keep=1).values["path"]} == files(folder)

    @pytest.mark.parametrize("transport", ["gateway", "etcdctl", "etcd3"])
    def test_a_broken_stream_leaves_the_folder_as_it_was(self, node, folder, transport):
        good = take(connection_to(node, transport=transport), folder).values["path"]
        with Relay(node.client_port) as relay:
            relay.reply_limit = MIB // 2
            connection = dataclasses.replace(connection_to(node, transport=transport), endpoints=(relay.url,))
            with pytest.raises(QuorateError):
                take(connection, folder, keep=1)
        assert files(folder) == {good}

    def test_a_killed_runs_leftovers_go_and_a_live_runs_stay(self, node, folder):
        with snapshot_folder.partial_file(str(folder)) as partial:
            Path(partial).write_bytes(b"half")
            live = Path(partial).parent
            shutil.copytree(live, f"{live}-killed")
            path = take(connection_to(node), folder).values["path"]
            assert files(folder) == {str(live), path}

    def test_refusals_come_before_any_file(self, node, folder, tmp_path):
        (tmp_path / "file").touch()
        with pytest.raises(QuorateError, match="not abc"):
            take(connection_to(node), folder, cluster_id="abc")
        with pytest.raises(QuorateError, match="is not a folder"):
            take(connection_to(node), tmp_path / "file" / "below")
        with pytest.raises(QuorateError, match="Make room"):
            snapshot_folder.check_space(str(folder), 2 * shutil.disk_usage(tmp_path).total)
        assert not folder.exists()

    def test_v2_keys_stop_it_unless_their_loss_is_accepted(self, scratch, folder):
        old = scratch.node("3.3").start()
        old.http("PUT", "/v2/keys/service/leader", "value=one")
        with pytest.raises(QuorateError, match="1 v2 key,"):
            take(connection_to(old), folder)
        assert "v2 key" in take(connection_to(old), folder, allow_v2_loss=True).warnings[0]

    def test_verification_refuses_what_is_not_whole(self, node, folder):
        path = Path(take(connection_to(node), folder).values["path"])
        whole = path.read_bytes()
        verified_sha256(path)
        flipped = whole[:MIB] + bytes([whole[MIB] ^ 1]) + whole[MIB + 1 :]
        damage = [(flipped, "damaged"), (whole[:-512], "damaged"), (whole[:-32], "truncated"), (b"", "not an etcd")]
        for content, cause in damage:
            path.write_bytes(content)
            with pytest.raises(QuorateError, match=cause):
                verified_sha256(path)
        for wrong, cause in ((folder, "not a file"), (folder / "none", "cannot be read")):
            with pytest.raises(QuorateError, match=cause):
                verified_sha256(wrong)


class TestDefrag:
    @pytest.mark.parametrize("version", ["3.3", "3.4", "3.5", pytest.param("3.5.16", marks=pytest.mark.slow)])
    def test_the_way_out_of_nospace(self, scratch, version):
        nodes = scratch.cluster(3, version, {"ETCD_QUOTA_BACKEND_BYTES": str(3 * MIB)})
        connection = connection_to(nodes[0])
        eventually(
            lambda: not nodes[0].put(f"bulk/{os.urandom(4).hex()}", os.urandom(MIB // 4)), "the quota to run out"
        )
        nodes[0].ctl("del", "--prefix", "bulk/")
        assert {alarm.kind for alarm in survey(connection).alarms} == {"NOSPACE"}

        assert compact(connection).changed
        members = survey(connection).members
        for member in members:
            assert member.db_size > 2 * MIB > 8 * member.db_size_in_use
        assert not compact(connection).changed
        for member in members:
            assert defragment(connection, member_id=member.id).changed
        assert [disarm_nospace(connection).changed for _ in range(2)] == [True, False]
        assert nodes[0].put("key", b"value")

    def test_an_alarm_that_would_come_back_stays(self, scratch):
        node = scratch.node().start()
        node.fill(2)
        node.kill()
        node.start({"ETCD_QUOTA_BACKEND_BYTES": str(MIB)})
        assert not node.put("key", b"value")
        with pytest.raises(QuorateError, match="would come straight back"):
            disarm_nospace(connection_to(node))
        limits = {"min_percent": 100, "min_bytes": 2**40}
        reclaim_space(connection_to(node), **limits, compact_first=True, allow_downtime=True)
        assert node.put("key", b"value")

    def test_the_module_takes_the_leader_last_and_only_once(self, scratch, ansible_adhoc):
        etcd_defrag = module_runner(ansible_adhoc, "etcd_defrag")
        nodes = scratch.cluster(3)
        leader = leader_of(nodes)
        leader.fill(3)
        task = {"endpoints": [leader.url], "compact": True, "min_bytes": "1M"}
        assert etcd_defrag(**task, check_mode=True)["changed"]
        assert leader.ctl("get", "bulk", "--rev=2", "--keys-only").stdout.strip() == b"bulk"
        result = etcd_defrag(**task)
        assert (len(result["defragmented"]), result["defragmented"][-1]) == (3, leader.name)
        assert leader_of(nodes) is not leader
        assert all(node.status()["dbSize"] < MIB for node in nodes)
        assert not etcd_defrag(**task)["changed"]

    def test_it_never_blocks_a_member_that_quorum_needs(self, scratch):
        nodes = scratch.cluster(3)
        leader = leader_of(nodes)
        gone = next(node for node in nodes if node is not leader)
        leader.fill(1)
        gone.kill()
        connection = connection_to(leader)
        with pytest.raises(QuorateError, match="Writes would stop"):
            defragment(connection, member_id=leader.id)
        with pytest.raises(QuorateError, match="Writes would stop"):
            reclaim_space(connection, min_percent=0, min_bytes=0, compact_first=True)
        assert leader.ctl("get", "bulk", "--rev=2", "--keys-only").stdout.strip() == b"bulk"
        outcome = reclaim_space(connection, min_percent=0, min_bytes=0, allow_downtime=True)
        assert (len(outcome.values["defragmented"]), gone.name in outcome.warnings[0]) == (2, True)
