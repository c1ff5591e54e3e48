"""A bit that flips in a stored key or value leaves the database well formed. The log and a backup show it."""

import base64
import os
import shutil

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.changed_writes import (
    correct_from_backup,
    puts_not_in_log,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.lineage import lineage_of
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.recipes import BaseKind
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt import BoltFile
from ansible_collections.quorate.etcd.plugins.module_utils._storage.database_check import check_database, compaction_of
from ansible_collections.quorate.etcd.plugins.module_utils._storage.wal_check import check_log
from ansible_collections.quorate.etcd.plugins.module_utils._storage.writes import readable_writes
from support.damage import cases
from support.damage.histories import Writer, restore_by_hand, restore_with_etcds_tool
from support.scratch_etcd import Scratch

pytestmark = pytest.mark.xdist_group("damage-3.4-restored")


def flip_a_bit(history, database, *, revision=0, after_compaction=0, in_name=False):
    """It strikes the first key that has not been written again since that revision, and returns its name."""
    with database.open("r+b") as file:
        opened = BoltFile(file)
        first = revision or compaction_of(opened) + after_compaction
        writes = (one for one in readable_writes(opened) if one.revision >= first and one.value_size)
        write = next(one for one in writes if history.truth.keys.get(one.key, (b"", 0))[1] == one.revision)
        at = write.stored.index(write.key) if in_name else write.value_start
        os.pwrite(file.fileno(), bytes([write.stored[at] ^ 0x40]), write.offset + at)
    assert check_database(str(database))[1] == ""
    return write.key


@pytest.mark.parametrize("in_name", [False, pytest.param(True, marks=pytest.mark.slow)], ids=["value", "name"])
def test_a_change_since_the_compaction_is_corrected_from_the_log(history_of, tmp_path, in_name):
    history = history_of("3.4", "restored")
    members = cases.copy_members(history, tmp_path)
    flip_a_bit(history, members["node1"] / "member/snap/db", after_compaction=100, in_name=in_name)
    result = cases.salvage(history, members, tmp_path)
    assert (result.rebuilt.kind, result.rebuilt.changed_keys) == (BaseKind.REWOUND, 0)
    assert cases.keys_in(result.snapshot) == history.truth.keys
    assert cases.leases_in(result.snapshot) == set(history.leases)


def test_a_change_from_before_the_compaction_is_named(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members = cases.copy_members(history, tmp_path)
    key = flip_a_bit(history, members["node1"] / "member/snap/db", after_compaction=-100)
    result = cases.salvage(history, members, tmp_path)
    assert f"so check it afterwards. The first: {key.decode()}." in result.report
    assert "Nothing is lost" not in result.report
    keys = cases.keys_in(result.snapshot)
    assert {one for one in {*keys, *history.truth.keys} if keys.get(one) != history.truth.keys.get(one)} == {key}


@pytest.mark.slow
def test_a_change_from_before_the_backup_is_corrected_from_it(history_of, tmp_path):
    history = history_of("3.5", "backed up")
    members = cases.copy_members(history, tmp_path)
    # The log then no longer reaches back to the backup.
    min(members["node1"].glob("member/wal/*.wal")).unlink()
    flip_a_bit(history, members["node1"] / "member/snap/db", revision=200)
    result = cases.salvage(history, members, tmp_path)
    assert result.rebuilt.kind is BaseKind.DATABASE and "The backup corrects 1 write" in result.report
    assert cases.keys_in(result.snapshot) == history.truth.keys


@pytest.mark.slow
def test_another_members_database_is_taken_in_place_of_a_changed_one(history_of, tmp_path):
    history = history_of("3.4", "three")
    members = cases.copy_members(history, tmp_path)
    shutil.rmtree(members.pop("node3"))
    flip_a_bit(history, members["node1"] / "member/snap/db", after_compaction=-100)
    result = cases.salvage(history, members, tmp_path)
    assert cases.keys_in(result.snapshot) == history.truth.keys


def put(key, value, **more):
    return {"key": base64.b64encode(key.encode()).decode(), "value": base64.b64encode(value.encode()).decode(), **more}


@pytest.mark.slow
def test_no_kind_of_sound_put_is_taken_for_a_change(tmp_path):
    with Scratch(tmp_path) as scratch:
        (node,) = scratch.cluster(1)
        writer = Writer(0)
        writer.connect(node)
        for number in range(40):
            writer.call("kv/put", **put(f"old/{number}", "default"))
        restore_by_hand(node, tmp_path / "earlier.db")
        writer.connect(node)
        # A client sends some of the old puts again, in a branch that is not taken.
        writer.call("kv/txn", failure=[{"request_put": put(f"old/{number}", "default")} for number in range(20)])
        for number in range(20):
            writer.call("kv/put", **put(f"new/{number}", "plain"))
        writer.call("kv/put", **put("old/30", "", ignore_value=True))
        writer.call("kv/txn", success=[{"request_txn": {"success": [{"request_put": put("nested", "deep")}]}}])
        never = [{"key": put("absent", "")["key"], "target": "VERSION", "version": "1"}]
        writer.call("kv/txn", compare=never, failure=[{"request_put": put("failure", "taken")}])
        node.ctl("snapshot", "save", str(tmp_path / "later.db"))
        node.kill()
        (tree,), _ = check_database(str(tmp_path / "later.db"))
        lineage = lineage_of({"node1": check_log(str(tmp_path / node.name / "member/wal"))[0]})
        assert lineage.up_to(tree.index)
        with (tmp_path / "later.db").open("rb") as file:
            assert puts_not_in_log(BoltFile(file), tree.index, lineage) == {}


@pytest.mark.slow
def test_a_backup_of_a_history_that_has_parted_corrects_nothing(tmp_path):
    with Scratch(tmp_path) as scratch:
        (node,) = scratch.cluster(1)
        writer = Writer(0)
        writer.connect(node)
        writer.write(30)
        node.ctl("snapshot", "save", str(tmp_path / "shared.db"))
        for name in ("first", "other"):
            node.ctl("put", "history", name)
            node.ctl("snapshot", "save", str(tmp_path / f"{name}.db"))
            node.kill()
            shutil.rmtree(tmp_path / node.name)
            restore_with_etcds_tool(node, tmp_path / "shared.db")
            node.start()
    with (tmp_path / "other.db").open("rb") as database, (tmp_path / "first.db").open("rb") as backup:
        assert correct_from_backup(BoltFile(database), database.name, BoltFile(backup)) == 0
    assert cases.keys_in(tmp_path / "other.db")[b"history"][0] == b"other"
