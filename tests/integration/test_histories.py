"""Retention on a real etcd that is wiped, restored by hand and reverted, and reading its files."""

import json
import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup.folder import list_folder
from ansible_collections.quorate.etcd.plugins.module_utils._backup.take import BackupOrder, take_backup
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.leases import Leases
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots import snapshot
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_facts import (
    count_keys,
    snapshot_facts,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.retention import (
    Retention,
    newest_of_each_history,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from lab import programs
from support.histories import Story
from support.scratch_etcd import connection_to

VERSIONS = ["3.5", *(pytest.param(version, marks=pytest.mark.slow) for version in ("3.3", "3.4"))]


class RealCluster:
    """As a member's host, it writes the same keys in every history. As the module, it has no stamps, and other keys."""

    def __init__(self, node, folder, monkeypatch, as_member):
        self.node, self.folder, self.is_exact, self.clock = node.start(), folder, as_member, 1.8e9
        self.data = node.folder / node.name
        self.cluster_id = format(node.status()["header"]["cluster_id"], "x")
        monkeypatch.setattr(snapshot, "snapshot_name", self._name)

    def _name(self, cluster_id, with_quorum):
        self.clock += 1
        return f"etcd-{cluster_id}-{datetime.fromtimestamp(self.clock, UTC):%Y%m%dT%H%M%S.%f}Z.db"

    def names(self):
        return {path.name for path in self.folder.glob("*.db")}

    def back_up(self, keep):
        setup = Setup(pid=1, running={"ETCD_DATA_DIR": str(self.data)}) if self.is_exact else None
        order = BackupOrder(str(self.folder), Retention(keep), self.cluster_id, "", allow_v2_loss=False)
        return os.path.basename(take_backup(connection_to(self.node), order, setup).values["path"])

    def newest_of_each_history(self):
        return newest_of_each_history(list_folder(str(self.folder)), self.cluster_id)

    def write(self, count):
        for number in range(count):
            assert self.node.put(f"key{number % 7}" if self.is_exact else os.urandom(4).hex(), b"value")

    def compact(self):
        self.node.ctl("compact", "--physical", str(self.node.status()["header"]["revision"]), check=False)

    def wipe(self):
        self._restart(lambda: None)

    def restore(self, name):
        node = self.node
        tool = next(path for tool in ("etcdutl", "etcdctl") if (path := programs.etcd(node.version) / tool).exists())
        command = [tool, "snapshot", "restore", self.folder / name, f"--data-dir={self.data}", f"--name={node.name}"]
        command += [f"--initial-cluster={node.name}={node.peer_url}", f"--initial-advertise-peer-urls={node.peer_url}"]
        self._restart(lambda: subprocess.run(command, env={"ETCDCTL_API": "3"}, check=True, capture_output=True))

    def save(self):
        image = self.folder.parent / os.urandom(4).hex()
        with self.node.frozen():
            subprocess.run(["cp", "-a", "--sparse=always", self.data, image], check=True)
        return image

    def revert(self, image):
        self._restart(lambda: subprocess.run(["cp", "-a", "--sparse=always", image, self.data], check=True))

    def _restart(self, fill):
        self.node.kill()
        shutil.rmtree(self.data)
        fill()
        self.node.start()
        assert self.node.ctl("get", "any").returncode == 0


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
def test_no_history_loses_its_newest_backup(scratch, tmp_path, monkeypatch, seed, version):
    story = Story(RealCluster(scratch.node(version), tmp_path / "backups", monkeypatch, as_member=True), seed)
    story.play(events=80)
    assert story.deleted
    assert len(story.cluster.newest_of_each_history()) > 1


@pytest.mark.parametrize("version", VERSIONS)
def test_the_module_tells_histories_by_their_data(scratch, tmp_path, monkeypatch, version):
    cluster = RealCluster(scratch.node(version), tmp_path / "backups", monkeypatch, as_member=False)
    kept = []
    for end_the_history in (cluster.wipe, lambda: cluster.restore(kept[0]), lambda: None):
        for _ in range(3):
            cluster.write(30 * 2 ** len(kept))
            cluster.compact()
            newest = cluster.back_up(keep=1)
        kept.append(newest)
        assert cluster.names() == set(kept)
        end_the_history()


@pytest.mark.parametrize("version", VERSIONS)
def test_a_running_members_database_tells_what_its_snapshot_does(scratch, tmp_path, version):
    node = scratch.node(version).start()
    for number in range(700):
        assert node.put(f"key{number}", os.urandom(20_000 if number % 100 == 0 else 50))
    node.ctl("del", "--prefix", "key1")
    path = str(tmp_path / "snapshot.db")
    node.ctl("snapshot", "save", path)
    counted = json.loads(node.ctl("get", "--prefix", "", "--keys-only", "-w", "json").stdout)

    facts = snapshot_facts(path)
    assert (facts.revision, count_keys(path), facts.auth_enabled) == (702, counted["count"], False)
    assert [sample.revision for sample in facts.marks.samples] == [2, 8, 64, 512, 701]
    assert snapshot_facts(f"{node.folder}/{node.name}/member/snap/db").marks.samples == facts.marks.samples

    node.enable_auth("password")
    node.ctl("snapshot", "save", path)
    assert snapshot_facts(path).auth_enabled
    assert snapshot_facts(path).accounts != facts.accounts


def test_a_damaged_file_gives_no_facts_and_no_crash(scratch, tmp_path):
    node = scratch.node().start()
    node.fill(1)
    path = tmp_path / "snapshot.db"
    node.ctl("snapshot", "save", str(path))
    whole = path.read_bytes()
    for content in (b"", whole[:100], whole[:8192], bytes(8192) + whole[8192:], whole[:8192] + bytes(len(whole))):
        path.write_bytes(content)
        assert (snapshot_facts(str(path)).marks, count_keys(str(path))) == (None, None)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("password", ["", "a password"], ids=["open", "authentication"])
def test_leases_signal_without_a_write(scratch, version, password):
    node = scratch.node(version).start()
    if password:
        node.enable_auth(password)
    leases = Leases(connection_to(node, user="root" if password else "", password=password))
    assert leases.age(7) is None
    assert (leases.grant(7, 60), leases.grant(7, 60)) == (True, False)
    leases.renew(7)
    assert 0 <= leases.age(7) < 30
    leases.revoke(7)
    assert leases.age(7) is None
    assert node.status()["header"]["revision"] == 1
