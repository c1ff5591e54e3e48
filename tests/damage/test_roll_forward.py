"""Rolling a backup forward, on real etcd: the copy must hash as the live cluster did at the same revision."""

import json
import shutil
from dataclasses import dataclass

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.roll_forward import (
    OutOfReachError,
    RollForward,
)
from lab import programs
from support.damage import cases
from support.damage.histories import PASSWORD, Writer, change_members, restore_by_hand, restore_with_etcds_tool
from support.scratch_etcd import Scratch, eventually


@dataclass(frozen=True)
class Moment:
    revision: int
    hash: int
    leases: set
    users: list


def moment_of(node, writer):
    hashed = json.loads(node.ctl("endpoint", "hashkv", "-w", "json").stdout)[0]["HashKV"]
    leases = {int(one["ID"]) for one in writer.call("lease/leases").get("leases", [])}
    return Moment(hashed["header"]["revision"], hashed["hash"], leases, writer.call("auth/user/list").get("users"))


def moment_after_a_write(node, writer):
    """A request that makes no revision, such as a new lease, would belong to the next one."""
    before = writer.truth.revision
    while writer.truth.revision == before:
        writer.write(1)
    return moment_of(node, writer)


def moment_in(snapshot, live, folder, wanted):
    folder.mkdir()
    with Scratch(folder) as scratch:
        node = scratch.node(live.version, login=[f"--user=root:{PASSWORD}"] if "root" in (wanted.users or ()) else [])
        restore_with_etcds_tool(node, snapshot)
        reader = Writer(0)
        reader.connect(node.start())
        # A compaction that the copy had not finished goes on at the start.
        eventually(lambda: moment_of(node, reader).hash == wanted.hash, "the live cluster's hash", 5)
        return moment_of(node, reader)


def rolling_of(backup, nodes):
    logs = {node.name: str(node.folder / node.name / "member/wal") for node in nodes}
    witness = str(nodes[0].folder / nodes[0].name / "member/snap/db")
    return RollForward(str(backup), logs, witness, str(programs.etcd(nodes[0].version) / "etcd"), 60)


def seeds():
    for version in ("3.4", "3.5.16", programs.DEFAULT):
        for seed in range(4):
            yield pytest.param(version, seed, marks=[] if (version, seed) == ("3.5", 0) else [pytest.mark.slow])


@pytest.mark.parametrize(("version", "seed"), list(seeds()))
def test_the_copy_has_the_hash_the_leases_and_the_users_of_that_revision(tmp_path, version, seed):
    writer = Writer(f"roll {seed}")
    backup = tmp_path / "backup.db"
    with Scratch(tmp_path) as scratch:
        first, *_ = nodes = scratch.cluster(3, version, {"ETCD_SNAPSHOT_COUNT": "100"})
        writer.connect(first)
        writer.write(150)
        writer.compact(behind=20)
        moments = [moment_after_a_write(first, writer)]
        first.ctl("snapshot", "save", str(backup))
        for event in ("nothing", "compaction", "members", "user", "compaction"):
            writer.write(80)
            if event == "compaction":
                writer.compact(behind=10)
            elif event == "members":
                change_members(scratch, nodes)
            elif event == "user":
                first.enable_auth(PASSWORD)
                writer.connect(first)
            moments.append(moment_after_a_write(first, writer))
        rolling = rolling_of(backup, nodes)
        for moment in moments:
            target = tmp_path / f"{moment.revision}.db"
            assert rolling.to_revision(moment.revision, str(target)).revision == moment.revision
            assert cases.keys_in(target) == writer.truth.at(moment.revision)
            assert moment_in(target, first, tmp_path / f"served-{moment.revision}", moment) == moment
        rolling.to_the_end(str(tmp_path / "end.db"))
        assert moment_in(tmp_path / "end.db", first, tmp_path / "served-end", moments[-1]) == moments[-1]
        with pytest.raises(OutOfReachError, match=f"revisions {moments[0].revision} to {moments[-1].revision} can"):
            rolling.to_revision(moments[-1].revision + 1, str(tmp_path / "too-far.db"))
        with pytest.raises(OutOfReachError, match="Choose an older backup"):
            rolling.to_revision(moments[0].revision - 1, str(tmp_path / "too-early.db"))


@pytest.mark.slow
def test_a_revision_is_found_among_many_transactions_that_fail_with_the_same_put(tmp_path):
    writer = Writer(0)
    with Scratch(tmp_path) as scratch:
        (node,) = nodes = scratch.cluster(1)
        writer.connect(node)
        writer.write(20)
        node.ctl("snapshot", "save", str(tmp_path / "backup.db"))
        lock = {"key": "bG9jaw==", "value": "bWU="}
        for _ in range(4):
            for _ in range(200):
                writer.call("kv/txn", failure=[{"request_put": lock}])
            revision = int(writer.call("kv/put", **lock)["header"]["revision"])
        rolling = rolling_of(tmp_path / "backup.db", nodes)
        replays = []
        real = rolling._replay
        rolling._replay = lambda *arguments, **more: replays.append(1) or real(*arguments, **more)
        assert rolling.to_revision(revision - 1, str(tmp_path / "rolled.db")).revision == revision - 1
        assert len(replays) < 40


@pytest.mark.slow
def test_a_copy_stops_before_it_fills_the_disk(tmp_path, monkeypatch):
    writer = Writer(0)
    with Scratch(tmp_path) as scratch:
        (node,) = nodes = scratch.cluster(1)
        writer.connect(node)
        node.ctl("snapshot", "save", str(tmp_path / "backup.db"))
        writer.lengthen_the_log()
        usage = shutil.disk_usage(tmp_path)._replace(free=170 << 20)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
        with pytest.raises(QuorateError, match="no space for a copy of the data"):
            rolling_of(tmp_path / "backup.db", nodes).to_the_end(str(tmp_path / "rolled.db"))
    assert not list(tmp_path.glob("rolled*"))


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["purged", "another history"])
def test_a_log_that_does_not_continue_the_backup_is_refused_with_what_can_be_reached(tmp_path, fault):
    writer = Writer(fault)
    backup = tmp_path / "backup.db"
    with Scratch(tmp_path) as scratch:
        (node,) = nodes = scratch.cluster(1)
        writer.connect(node)
        writer.write(100)
        node.ctl("snapshot", "save", str(backup))
        revision = writer.truth.revision
        if fault == "purged":
            writer.lengthen_the_log()
            writer.write(5)
            min((node.folder / node.name).glob("member/wal/*.wal")).unlink()
        else:
            restore_by_hand(node, tmp_path / "other.db")
            writer.connect(node)
            writer.write(300)
        words = "do not reach back" if fault == "purged" else "another history"
        with pytest.raises(OutOfReachError, match=f"{words}.*Only its own revision {revision} "):
            rolling_of(backup, nodes).to_revision(revision + 3, str(tmp_path / "rolled.db"))
    shutil.rmtree(tmp_path)
