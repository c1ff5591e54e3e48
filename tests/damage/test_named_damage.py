"""Damage of known kinds: what is said of the files, which way the salvage takes, and that etcd serves its result."""

import hashlib
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.recipes import BaseKind
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt import BoltFile
from ansible_collections.quorate.etcd.plugins.module_utils._storage.wal_check import check_log
from ansible_collections.quorate.etcd.plugins.module_utils._storage.writes import readable_writes
from support.damage import cases, harm
from support.damage.histories import Writer, make_history, restore_with_etcds_tool
from support.scratch_etcd import Scratch

pytestmark = pytest.mark.xdist_group("damage-3.4-restored")
slow = pytest.mark.slow


def only_member(history, folder):
    members = cases.copy_members(history, folder)
    (data_dir,) = members.values()
    return members, data_dir / "member"


def damage_of(result):
    return " ".join(sentence for holder in result.holders for sentence in holder.files.damage)


def fingerprint(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def served_by_etcd(history, snapshot, folder):
    (folder / "served").mkdir()
    with Scratch(folder / "served") as scratch:
        node = scratch.node(history.version)
        restore_with_etcds_tool(node, snapshot)
        node.login = ["--user=root:the-password"] if history.has_auth else []
        reader = Writer(0)
        reader.connect(node.start())
        keys = reader.keys_in_etcd()
        # The database must also take writes, and compactions, which rebalance its tree.
        reader.truth.keys = dict(keys)
        reader.write(30)
        reader.compact(behind=0)
        assert reader.keys_in_etcd() == reader.truth.keys
        return keys


def zero_the_page_of(database, revision):
    with database.open("r+b") as file:
        write = next(one for one in readable_writes(BoltFile(file)) if one.revision >= revision and one.is_put)
        os.pwrite(file.fileno(), bytes(harm.PAGE), write.offset // harm.PAGE * harm.PAGE)


@pytest.mark.parametrize("shape", [pytest.param("young", marks=slow), "restored", pytest.param("three", marks=slow)])
@pytest.mark.parametrize("version", ["3.4", pytest.param("3.5", marks=slow)])
def test_sound_files_show_no_damage_and_give_every_write(history_of, tmp_path, version, shape):
    history = history_of(version, shape)
    result = cases.salvage(history, cases.copy_members(history, tmp_path), tmp_path)
    assert damage_of(result) == ""
    assert cases.keys_in(result.snapshot) == history.truth.keys
    assert "Nothing is lost" in result.report or "No write is missing" in result.report


def test_a_lost_page_since_the_compaction_comes_back_from_the_log(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members, member = only_member(history, tmp_path)
    zero_the_page_of(member / "snap/db", history.truth.revision - 150)
    before = fingerprint(member)
    result = cases.salvage(history, members, tmp_path)
    assert "snap/db is damaged: its page" in damage_of(result)
    assert (result.rebuilt.kind, result.rebuilt.lost) == (BaseKind.REWOUND, ())
    assert served_by_etcd(history, result.snapshot, tmp_path) == history.truth.keys
    assert cases.leases_in(result.snapshot) == set(history.leases)
    assert fingerprint(member) == before


def test_a_lost_page_from_before_the_log_is_reported_and_the_rest_is_served(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members, member = only_member(history, tmp_path)
    zero_the_page_of(member / "snap/db", 200)
    result = cases.salvage(history, members, tmp_path)
    assert "NOT whole" in result.report and result.rebuilt.lost[0].overlaps(200, 260)
    assert cases.judge(history, [harm_to(harm.DATABASE)], result) in (cases.PARTIAL, cases.WHOLE)
    assert served_by_etcd(history, result.snapshot, tmp_path) == cases.keys_in(result.snapshot)


def test_a_value_that_ends_in_a_blank_page_is_kept_and_named(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members, member = only_member(history, tmp_path)
    with (member / "snap/db").open("r+b") as file:
        writes = (one for one in readable_writes(BoltFile(file)) if one.value_size > 10_000)
        write = next(one for one in writes if history.truth.keys.get(one.key) == (one.value, one.revision, 0))
        end = write.offset + len(write.stored)
        os.pwrite(file.fileno(), bytes(end % harm.PAGE), end - end % harm.PAGE)
    result = cases.salvage(history, members, tmp_path)
    assert f"may be damaged. The first: {write.key.decode()}." in result.report
    assert set(cases.keys_in(result.snapshot)) == set(history.truth.keys)


def harm_to(which):
    return cases.Harm("node1", which, None, "")


def test_with_no_meta_page_the_root_is_found_by_a_search(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members, member = only_member(history, tmp_path)
    with (member / "snap/db").open("r+b") as file:
        file.write(bytes(2 * harm.PAGE))
    result = cases.salvage(history, members, tmp_path)
    assert "both of its meta pages are unreadable" in damage_of(result)
    assert cases.keys_in(result.snapshot) == history.truth.keys


def test_with_no_root_at_all_the_keys_are_doubtful_and_the_accounts_lost(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members, member = only_member(history, tmp_path)
    database = member / "snap/db"
    content = database.read_bytes()
    pages = [content[start : start + harm.PAGE] for start in range(0, len(content), harm.PAGE)]
    database.write_bytes(b"".join(bytes(harm.PAGE) if b"members_removed" in page else page for page in pages))
    result = cases.salvage(history, members, tmp_path)
    rebuilt = result.rebuilt
    assert rebuilt.doubtful_keys == rebuilt.keys > 0.9 * len(history.truth.keys)
    assert "may have been deleted since" in result.report and "authentication is OFF" in result.report
    keys = served_by_etcd(history, result.snapshot, tmp_path)
    assert {lease for _, _, lease in keys.values()} - {0} == cases.leases_in(result.snapshot)


def test_the_log_of_a_restored_cluster_is_not_taken_for_all_of_its_data(history_of, tmp_path):
    history = history_of("3.4", "restored")
    members, member = only_member(history, tmp_path)
    (member / "snap/db").unlink()
    result = cases.salvage(history, members, tmp_path)
    assert "snap/db is missing" in damage_of(result) and result.rebuilt is None


def test_a_log_that_damage_has_cut_short_does_not_make_the_data_disposable(history_of, tmp_path):
    history = history_of("3.4", "restored")
    _, member = only_member(history, tmp_path)
    (segment,) = member.glob("wal/*.wal")
    os.truncate(segment, 300)
    for snapshot in member.glob("snap/*.snap"):
        snapshot.unlink()
    data = read_data(str(member.parent))
    assert data.member_id and not data.disposable


@slow
def test_the_log_of_another_history_is_not_applied(history_of, tmp_path):
    history = history_of("3.4", "restored")
    (tmp_path / "other").mkdir()
    other = make_history(tmp_path / "other", "3.4", "restored", seed=2)
    members, member = only_member(history, tmp_path)
    shutil.copy(history.earlier["node1"][0] / "member/snap/db", member / "snap")
    shutil.rmtree(member / "wal")
    shutil.copytree(other.members["node1"] / "member/wal", member / "wal")
    result = cases.salvage(history, members, tmp_path)
    assert result.rebuilt.is_apart_from_logs and "are lost" in result.report
    assert cases.keys_in(result.snapshot) == history.truth.at(result.rebuilt.revision)


@slow
def test_a_backup_is_rolled_forward_with_its_users(history_of, tmp_path):
    history = history_of("3.5", "backed up")
    members, member = only_member(history, tmp_path)
    (member / "snap/db").unlink()
    result = cases.salvage(history, members, tmp_path)
    assert (result.rebuilt.kind, result.rebuilt.auth_enabled) == (BaseKind.BACKUP, True)
    assert "Nothing is lost" in result.report
    assert served_by_etcd(history, result.snapshot, tmp_path) == history.truth.keys


@slow
def test_one_members_old_database_goes_on_through_the_logs_of_two_others(history_of, tmp_path):
    history = history_of("3.5", "three")
    members = cases.copy_members(history, tmp_path)
    first, second, third = (folder / "member" for folder in members.values())
    shutil.copy(history.earlier["node1"][0] / "member/snap/db", first / "snap")
    shutil.rmtree(first / "wal")
    for member, share in ((second, 0.7), (third, 0.9)):
        (member / "snap/db").unlink()
        segment = max(member.glob("wal/*.wal"))
        content = segment.read_bytes()
        used = len(content.rstrip(b"\0"))
        at = used - int((1 - share) * 900_000)
        segment.write_bytes(content[:at] + bytes(harm.PAGE) + content[at + harm.PAGE :])
    result = cases.salvage(history, members, tmp_path)
    assert set(result.rebuilt.log_hosts) == {"node2", "node3"}
    assert cases.keys_in(result.snapshot) == history.truth.keys


@slow
def test_a_log_that_is_being_written_shows_no_damage(tmp_path):
    with Scratch(tmp_path) as scratch, ThreadPoolExecutor(1) as pool:
        (node,) = scratch.cluster(1)
        writer = Writer(0)
        writer.connect(node)
        writing = pool.submit(writer.write, 1500)
        reports = []
        while not writing.done():
            reports.append(check_log(str(tmp_path / node.name / "member/wal")))
        writing.result()
    assert reports and all(damage == [] and len(report.runs) == 1 for report, damage in reports)
