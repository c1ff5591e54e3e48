"""The control plane's files in a backup: what the data needs, what is read, and what is carried forward."""

import json
import os
import subprocess
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.key_files import (
    KeyFiles,
    configured_keys,
    read_key_files,
)
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.source import discover, pod
from ansible_collections.quorate.etcd.plugins.module_utils._backup import data_needs as searching
from ansible_collections.quorate.etcd.plugins.module_utils._backup import off_site, schedule_files, tags, take
from ansible_collections.quorate.etcd.plugins.module_utils._backup.control_plane_files import add_control_plane_files
from ansible_collections.quorate.etcd.plugins.module_utils._backup.data_needs import data_needs
from ansible_collections.quorate.etcd.plugins.module_utils._backup.restic import Repository
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._base.outcome import Outcome
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import backup_named
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.control_plane_files import (
    ControlPlaneFiles,
    DataNeeds,
    kept_elsewhere,
    what_is_lacking,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.history import HistoryMarks
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.retention import Retention
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from lab import programs
from support import encryption
from support.scratch_etcd import Scratch

NAME = "etcd-c1-20260102T030405.000000Z.db"
MEMBER = "https://192.0.2.1:2379"
STACKED = {"ETCD_LISTEN_CLIENT_URLS": f"https://127.0.0.1:2379,{MEMBER}"}
PKI_FILES = ("sa.key", "sa.pub", "ca.crt", "ca.key", "etcd/ca.key", "apiserver.crt", "etcd/peer.key")
FILES = ControlPlaneFiles("cp1", 1767323045, "/etc/a,b c.yaml", "/etc/kubernetes/pki/sa.key", ("aescbc:one",))


@pytest.fixture
def server(tmp_path):
    """A manifest, whose pod sees the folder `host` as /etc/kubernetes."""
    folder = tmp_path / "host"
    for name in PKI_FILES:
        (folder / "pki" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "pki" / name).write_text(name)
    (folder / "encryption.yaml").write_text(encryption.configuration(encryption.new_key("one")))
    command = [
        "kube-apiserver",
        "--etcd-servers=https://127.0.0.1:2379",
        "--encryption-provider-config=/etc/kubernetes/encryption.yaml",
        "--service-account-signing-key-file=/etc/kubernetes/pki/sa.key",
        "--client-ca-file=/etc/kubernetes/pki/ca.crt",
    ]
    container = {"command": command, "volumeMounts": [{"name": "all", "mountPath": "/etc/kubernetes"}]}
    spec = {"containers": [container], "volumes": [{"name": "all", "hostPath": {"path": str(folder)}}]}
    manifest = tmp_path / "kube-apiserver.yaml"
    manifest.write_text(json.dumps({"kind": "Pod", "metadata": {"name": "kube-apiserver"}, "spec": spec}))
    return pod.load(str(manifest))


def stored_value(value):
    return b"\x2a" + bytes([len(value)]) + value


def snapshot_with(folder, *keys, name=NAME):
    path = folder / name
    path.write_bytes(b"".join(stored_value(b"k8s:enc:aescbc:v1:%s:secret" % key.encode()) for key in keys))
    return replace(backup_named(name), path=str(path), client_urls=(MEMBER,), cas=("f0",), version="3.5", sha256="5a")


@pytest.mark.parametrize(
    ("values", "needs"),
    [
        ([b"plain", b"A value begins with k8s:enc:aescbc:v1:quoted: or with k8s\0"], DataNeeds()),
        ([b"k8s\0\n\x0fan object that quotes k8s:enc:aescbc:v1:quoted:"], DataNeeds(True)),
        (
            [b"k8s:enc:aesgcm:v1:a b,c:" + bytes(70000), b"k8s:enc:kms:v2:vault:x", b"k8s:enc:secretbox:v1:two:x"],
            DataNeeds(True, ("aesgcm:a%20b%2Cc", "kms:vault", "secretbox:two")),
        ),
    ],
)
def test_a_real_snapshot_shows_what_its_values_need(tmp_path, values, needs):
    with Scratch(tmp_path) as scratch:
        (node,) = scratch.cluster(1)
        assert all(node.put(f"/any/{number}", value) for number, value in enumerate(values))
        node.ctl("snapshot", "save", str(tmp_path / NAME))
    assert data_needs(str(tmp_path / NAME)) == needs


def test_no_value_is_lost_between_two_chunks(tmp_path):
    value = stored_value(b"k8s:enc:aescbc:v1:one:")
    for before in range(len(value) + 1):
        (tmp_path / NAME).write_bytes(bytes(searching._CHUNK - before) + value)
        assert data_needs(str(tmp_path / NAME)).encrypted_with == ("aescbc:one",)


def test_a_nodes_own_certificates_lie_apart_from_what_all_share(server, tmp_path):
    found = read_key_files(server)
    names = {name.replace(f"{tmp_path}/host/", " ") for name in found.contents}
    shared = ("encryption.yaml", "pki/sa.key", "pki/sa.pub", "pki/ca.crt", "pki/ca.key", "pki/etcd/ca.key")
    assert names == {
        *(f"control-plane/shared {name}" for name in shared),
        "control-plane/node pki/apiserver.crt",
        "control-plane/node pki/etcd/peer.key",
    }
    assert found.summary.known_keys == ("aescbc:one",)
    assert KeyFiles.from_bytes(found.to_bytes()) == found


def test_large_files_take_no_keys_place_and_the_rest_fits_under_the_pad(server, tmp_path):
    for name, size in (("a.tar", 1 << 20), ("b.tar", 190 << 10)):
        (tmp_path / "host/pki" / name).write_bytes(os.urandom(size))
    found = read_key_files(server)
    assert found.left_out == (f"{tmp_path}/host/pki/a.tar",)
    assert len(found.contents) == len(PKI_FILES) + 2
    assert len(found.to_bytes()) < 256 << 10


def test_a_missing_encryption_configuration_is_an_error(server, tmp_path):
    (tmp_path / "host/encryption.yaml").unlink()
    with pytest.raises(QuorateError, match=r"encryption\.yaml cannot be read"):
        read_key_files(server)


def test_the_keys_of_a_configuration():
    text = b"resources:\n- providers:\n  - kms: {name: vault}\n  - aesgcm:\n      keys:\n      - name: a,b\n"
    assert configured_keys(text) == ("kms:vault", "aesgcm:a%2Cb")
    assert configured_keys(b"resources: [\xff") == configured_keys(b"resources: [secret") == ()


def test_the_tags_come_back_the_same_and_are_optional(tmp_path):
    old = replace(snapshot_with(tmp_path), path="", restic_id="1")
    new = replace(old, needs=DataNeeds(True, ("aescbc:one", "kms:vault")), control_plane_files=FILES)
    for backup in (old, new):
        assert tags.backup_from({"id": "1", "tags": tags.tags_of(backup)}) == backup
    assert set(tags.tags_of(old)) < set(tags.tags_of(new))


def test_what_a_backup_lacks():
    encrypted = DataNeeds(True, ("aescbc:one",))
    assert what_is_lacking(DataNeeds(), None) == what_is_lacking(encrypted, FILES) == kept_elsewhere(encrypted) == []
    assert len(what_is_lacking(DataNeeds(True), None)) == 1
    assert "aescbc:one, and lacks the file" in what_is_lacking(encrypted, replace(FILES, encryption_config=""))[0]
    assert "KMS provider vault, which keeps its key elsewhere" in kept_elsewhere(DataNeeds(True, ("kms:vault",)))[0]


@pytest.fixture
def back_up(tmp_path, monkeypatch):
    """Stores a backup with the real restic, on a host that has this API server or none."""
    monkeypatch.setenv("PATH", f"{programs.restic().parent}:{os.environ['PATH']}")
    repository = Repository(str(tmp_path / "repository"), "password")

    def store(backup, source=None, settings=STACKED):
        monkeypatch.setattr(discover, "find", lambda: source)
        added = add_control_plane_files(repository, backup, off_site.list_repository(repository, create=True), settings)
        off_site._upload(repository, added.backup, added.files)
        return added

    return store


def test_files_are_carried_forward_within_one_cluster_until_a_new_key_shows_their_age(server, back_up, tmp_path):
    read = back_up(snapshot_with(tmp_path, "one", "retired"), server)
    assert read.files and not read.warnings

    restored = snapshot_with(tmp_path, "one", "retired", name=NAME.replace("c1", "c2"))
    carried = back_up(restored)
    assert (carried.files, carried.warnings) == (read.files, ())
    assert carried.backup.control_plane_files == read.backup.control_plane_files
    (warning,) = back_up(snapshot_with(tmp_path, "one", "two")).warnings
    assert "is out of date: it lacks the key aescbc:two" in warning

    another = replace(snapshot_with(tmp_path, "one", name=NAME.replace("c1", "c3")), client_urls=("https://b:2379",))
    lacking = back_up(another, server, {"ETCD_LISTEN_CLIENT_URLS": "https://0.0.0.0:3379"})
    assert lacking.files == {}
    assert "lacks the control plane's CAs" in lacking.warnings[0]


@pytest.mark.slow
def test_a_damaged_earlier_backup_does_not_stop_the_next(server, back_up, tmp_path):
    back_up(snapshot_with(tmp_path, "one"), server)
    subprocess.run(["find", tmp_path / "repository/data", "-type", "f", "-delete"], check=True)
    added = back_up(snapshot_with(tmp_path, "one", name=NAME.replace("c1", "c2")))
    assert added.backup.control_plane_files is None
    assert "in an earlier backup were not read" in added.warnings[0]


def test_the_last_backup_with_the_files_stays_though_another_cluster_has_a_newer_one(monkeypatch):
    def stored(cluster_id, day, files=None):
        named = backup_named(f"etcd-{cluster_id}-2026010{day}T000000.000000Z.db")
        return replace(named, revision=5, marks=HistoryMarks(5), needs=DataNeeds(True), control_plane_files=files)

    new, without, anothers, holder = stored("c1", 4), stored("c1", 3), stored("c2", 2, FILES), stored("c1", 1, FILES)
    deleted = []
    uploaded = off_site.StoredBackup(new, [without, anothers, holder], Outcome())
    monkeypatch.setattr(off_site, "store", lambda *_: uploaded)
    monkeypatch.setattr(off_site, "delete", lambda _, going: deleted.extend(going) or Outcome())
    monkeypatch.setattr(schedule_files, "note_upload", lambda *_: None)
    order = take.BackupOrder("", Retention(), "c1", "", False, repository_retention=Retention(1))
    take._store(order, Repository("/shared", "password"), Setup(), new, ())
    assert deleted == [without]
