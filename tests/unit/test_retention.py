"""No history loses its newest good backup. The database is a model here, so that thousands of stories can run."""

import copy
import json
import os
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup import stamp, tags
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import backup_named
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.history import (
    SAMPLED_REVISIONS,
    HistoryMarks,
    Sample,
    Stamp,
    continues,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.retention import (
    Retention,
    displaceable,
    newest_of_each_history,
    worth_listing,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Data
from support.histories import Story

SEEDS = int(os.environ.get("QUORATE_SEEDS", 300))


@dataclass
class Database:
    # Each stored write by its revision: the key, and the revision at which that was created.
    writes: dict = field(default_factory=dict)
    revision: int = 1
    index: int = 4
    compacted: int = 0

    def put(self, key):
        self.revision += 1
        self.index += 1
        created = next((created for other, created in self.writes.values() if other == key), self.revision)
        self.writes[self.revision] = (key, created)

    def compact(self):
        newest = {key: revision for revision, (key, _) in self.writes.items()}
        self.writes = {revision: self.writes[revision] for revision in sorted(newest.values())}
        self.compacted = self.revision

    def marks(self):
        firsts = {min((one for one in self.writes if one >= start), default=0) for start in SAMPLED_REVISIONS[:5]}
        sampled = sorted({*firsts, max(self.writes, default=0)} - {0})
        births = sorted({(created, key) for key, created in self.writes.values()})
        return HistoryMarks(
            self.revision,
            self.index,
            compacting=self.compacted,
            compacted=self.compacted,
            samples=tuple(Sample(revision, 0, self.writes[revision][0]) for revision in sampled),
            oldest_keys=tuple(f"{created}-{key}" for created, key in births[:4]),
        )


class ModelCluster:
    """Its writes depend on the revision alone, so that only the stamps can tell two histories apart."""

    is_exact = True

    def __init__(self):
        self.database, self.stamp_files, self.clock = Database(), {}, 1.8e9
        self.backups, self.snapshots = {}, {}
        self.take_over("a1")

    def take_over(self, member_id):
        self.data = Data("/data", member_id=member_id)

    def names(self):
        return set(self.backups)

    def write(self, count):
        for _ in range(count):
            self.database.put(f"key{self.database.revision % 7}")

    def compact(self):
        self.database.compact()

    def wipe(self):
        self.database, self.stamp_files = Database(), {}

    def restore(self, name):
        self.database, self.stamp_files = replace(copy.deepcopy(self.snapshots[name]), index=4), {}

    def save(self):
        return copy.deepcopy((self.database, self.stamp_files))

    def revert(self, image):
        self.database, self.stamp_files = copy.deepcopy(image)

    def write_stamp(self, data, new):
        self.stamp_files[data.member_id] = json.dumps(vars(new))
        return True

    def back_up(self, keep):
        self.clock += 1
        name = f"etcd-c1-{datetime.fromtimestamp(self.clock, UTC):%Y%m%dT%H%M%S.%f}Z.db"
        marks = replace(self.database.marks(), stamp=stamp.stamp_for_new_backup(self.data, self.backups.values()))
        new = replace(backup_named(name), revision=marks.revision, marks=marks, version="3.5", sha256="5a")
        for outdated in Retention(keep).outdated(displaceable(self.backups.values(), new)):
            del self.backups[outdated]
        self.backups[name] = tags.backup_from({"id": "", "tags": tags.tags_of(new)})
        assert self.backups[name] == new
        self.snapshots[name] = copy.deepcopy(self.database)
        return name

    def newest_of_each_history(self):
        newest = newest_of_each_history(self.backups.values(), "c1")
        assert newest_of_each_history(worth_listing(self.backups.values(), ()), "c1") == newest
        return newest


@pytest.fixture
def new_cluster(monkeypatch):
    def make():
        cluster = ModelCluster()
        monkeypatch.setattr(stamp, "read_optional", lambda path: cluster.stamp_files.get(cluster.data.member_id))
        monkeypatch.setattr(stamp, "_write", cluster.write_stamp)
        return cluster

    return make


def test_no_history_loses_its_newest_backup_in_any_story(new_cluster):
    deleted = 0
    for seed in range(SEEDS):
        story = Story(new_cluster(), seed)
        story.play(events=60)
        story.go_on_with_other_members(events=25)
        deleted += story.deleted
    assert deleted > SEEDS


def test_backups_do_not_pile_up_whichever_members_take_them(new_cluster):
    for seed in range(SEEDS // 30):
        cluster = new_cluster()
        Story(cluster, seed).play(events=40)
        cluster.write(1000)
        counts = []
        for member_id in ("a1", "b2", "c3") * 3:
            cluster.take_over(member_id)
            back_up_often(cluster, 3, keep=2)
            counts.append(len(cluster.names()))
        assert counts[-3:] == counts[-6:-3], seed


def test_a_reverted_disk_is_not_forgotten_however_many_backups_follow(new_cluster):
    cluster = new_cluster()
    cluster.write(10)
    cluster.back_up(keep=30)
    image = cluster.save()
    cluster.write(10)
    last_of_the_old = cluster.back_up(keep=30)
    cluster.revert(image)
    for _ in range(70):
        cluster.write(30)
        cluster.compact()
        newest = cluster.back_up(keep=30)
    assert [backup.name for backup in cluster.newest_of_each_history()] == [newest, last_of_the_old]
    assert len(cluster.names()) == 32


def back_up_often(cluster, times, keep):
    for _ in range(times):
        cluster.write(100)
        cluster.compact()
        newest = cluster.back_up(keep)
    return newest


def revert_after(cluster, writes, keep):
    """Returns the newest backup of the history that ends."""
    back_up_often(cluster, 1, keep)
    image = cluster.save()
    cluster.write(writes)
    last_of_the_old = cluster.back_up(keep)
    cluster.revert(image)
    return last_of_the_old


def test_the_backup_that_shows_a_reset_stays_when_another_member_takes_over(new_cluster):
    cluster = new_cluster()
    last_of_the_old = revert_after(cluster, 50, keep=7)
    proof = back_up_often(cluster, 10, keep=7)
    cluster.take_over("b2")
    newest = back_up_often(cluster, 20, keep=7)
    assert [backup.name for backup in cluster.newest_of_each_history()] == [newest, last_of_the_old]
    assert (proof in cluster.names(), len(cluster.names())) == (True, 2 + 1 + 7)

    cluster.take_over("a1")
    back_up_often(cluster, 1, keep=7)
    assert (proof in cluster.names(), len(cluster.names())) == (False, 2 + 7)


def test_another_member_may_take_over_before_the_earlier_revision_is_passed(new_cluster):
    cluster = new_cluster()
    last_of_the_old = revert_after(cluster, 1000, keep=2)
    back_up_often(cluster, 1, keep=2)
    cluster.take_over("b2")
    back_up_often(cluster, 30, keep=2)
    assert (last_of_the_old in cluster.names(), len(cluster.names())) == (True, 2 + 1 + 2)


def test_a_short_listing_has_the_backup_that_shows_a_reset(new_cluster):
    cluster = new_cluster()
    last_of_the_old = revert_after(cluster, 50, keep=48)
    back_up_often(cluster, 3, keep=48)
    cluster.take_over("b2")
    newest = back_up_often(cluster, 20, keep=48)
    listed = worth_listing(cluster.backups.values(), ())
    assert [backup.name for backup in newest_of_each_history(listed, "c1")] == [newest, last_of_the_old]
    assert len(listed) == 2 + 1 + 5


def grown(*keys, start=None):
    database = copy.deepcopy(start) if start else Database()
    for key in keys:
        database.put(key)
    return database


def compacted(database):
    database.compact()
    return database


OLD = grown("precious", *["counter"] * 20)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (OLD, True),
        (grown(*["counter"] * 500, start=OLD), True),
        (compacted(grown(*["counter", "precious"] * 300, start=OLD)), True),
        (Database(), False),
        (grown(*["other"] * 500), False),
        (compacted(grown(*["other"] * 500)), False),
        (replace(grown(*["counter"] * 30, start=OLD), index=10), False),
        (replace(OLD, revision=OLD.revision + 10**9, compacted=OLD.revision + 10**9), False),
        (grown("precious", "counter", *["fork"] * 30), False),
    ],
    ids=[
        *("idle", "grown", "rewritten and compacted", "wiped", "wiped and outgrown", "wiped, outgrown and compacted"),
        *("restored", "restored with a bump", "forked"),
    ],
)
def test_without_a_stamp_of_the_same_member_the_data_decides(later, expected):
    assert continues(OLD.marks(), later.marks()) is expected
    stamped = replace(OLD.marks(), stamp=Stamp("a1", "token", 1, ("word",)))
    assert continues(stamped, replace(later.marks(), stamp=Stamp("b2"))) is expected


def test_only_the_backups_that_the_plan_has_listed_go():
    assert Retention(2, only=("c",)).outdated(["a", "b", "c"]) == ["c"]
    assert Retention(4, only=("c",)).outdated(["a", "b", "c"]) == []


def test_a_renamed_copy_and_a_backup_with_no_marks_are_never_displaced():
    names = [f"etcd-c1-2026010{day}T000000.000000Z{end}" for day, end in ((1, ".db"), (2, ".keep.db"), (3, ".db"))]
    plain, renamed, new = (replace(backup_named(name), revision=22, marks=OLD.marks()) for name in names)
    assert displaceable([plain, renamed], new) == [plain.name]
    assert displaceable([replace(plain, marks=None)], new) == []
