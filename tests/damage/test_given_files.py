"""The file in etcd_restore_from, as people save it."""

import gzip
import io
import tarfile
import zipfile

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots import given_file
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_facts import snapshot_facts
from support.damage import cases, harm

pytestmark = pytest.mark.xdist_group("damage-3.4-restored")


def zipped(*contents):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("backup/", b"")
        archive.writestr("__MACOSX/backup/._db", b"\0\5\26\7")
        for number, content in enumerate(contents):
            archive.writestr(f"backup/../../db{number}", content)
    return packed.getvalue()


def in_tar(content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in (("member/snap/1.snap", b"other"), ("member/snap/db", content)):
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


FORMS = {
    "as it is": bytes,
    "gz": gzip.compress,
    "zip": zipped,
    "tar": in_tar,
    "tgz": lambda one: gzip.compress(in_tar(one)),
}


@pytest.fixture
def history(history_of):
    return history_of("3.4", "restored")


@pytest.fixture
def database(history):
    return (history.members["node1"] / "member/snap/db").read_bytes()


@pytest.fixture
def snapshot(history):
    return (history.members["node1"].parent / "earlier.db").read_bytes()


@pytest.fixture
def read(tmp_path):
    def as_snapshot(content):
        (tmp_path / "given.bak").write_bytes(content)
        found = given_file.as_snapshot(str(tmp_path / "given.bak"), str(tmp_path / "scratch"))
        assert (tmp_path / "given.bak").read_bytes() == content
        return found

    return as_snapshot


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_snapshot(read, history, snapshot, database, form):
    assert read(FORMS[form](snapshot))[1:] == (read(snapshot).sha256, False)
    plain = read(database).sha256
    found = read(FORMS[form](database))
    assert (found.sha256, found.was_bare) == (plain, True)
    assert cases.keys_in(found.path) == history.truth.at(snapshot_facts(found.path).revision)


def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, snapshot, database, tmp_path):
    (tmp_path / "db").write_bytes(database)
    harm.zero_the_newest_root(tmp_path / "db")
    packed = gzip.compress(snapshot)
    locked = bytearray(zipped(snapshot))
    locked[locked.rindex(b"PK\1\2") + 8] |= 1
    for content, cause in (
        (packed[:-500], "cannot be unpacked"),
        (packed[:-8] + bytes(8), "cannot be unpacked: CRC"),
        (gzip.compress(in_tar(database))[:-8] + bytes(8), "cannot be unpacked: CRC"),
        (zipped(snapshot)[:-500], "cannot be unpacked"),
        (bytes(locked), "password required"),
        (zipped(snapshot, database), "several databases"),
        (gzip.compress(b"text"), "holds no etcd snapshot"),
        (gzip.compress(snapshot[:-1] + b"?"), "does not match its checksum"),
        (gzip.compress(snapshot[:-700]), "truncated"),
        (database[: 10 * harm.PAGE], "damaged or cut off"),
        ((tmp_path / "db").read_bytes(), r"its root page \d+ is blank"),
    ):
        with pytest.raises(QuorateError, match=rf"given\.bak.*{cause}"):
            read(content)


def test_a_file_past_the_limit_is_refused_before_it_is_unpacked(read, snapshot, tmp_path, monkeypatch):
    pages = (given_file.LARGEST_UNPACKED // harm.PAGE + 1).to_bytes(8, "little")
    with pytest.raises(QuorateError, match="more than 16 GiB"):
        read(gzip.compress(snapshot[:56] + pages + snapshot[64:]))
    assert not (tmp_path / "scratch").exists()
    monkeypatch.setattr(given_file, "_MOST_UNUSED", 1 << 20)
    with pytest.raises(QuorateError, match="far more than its database takes"):
        read(gzip.compress(snapshot + bytes(20 << 20)))
    assert (tmp_path / "scratch").stat().st_size < len(snapshot) + (3 << 20)
