"""Telling from real etcd's files whether anybody has used a cluster."""

import shutil

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.unused import is_unused

USES = {
    "key": ("put", "key", "value"),
    "lease": ("lease", "grant", "600"),
    "user": ("user", "add", "somebody:secret"),
    "role": ("role", "add", "something"),
    "member": ("member", "add", "other", "--peer-urls=http://127.0.0.1:1"),
}


def is_unused_on(node):
    return is_unused(read_data(str(node.folder / node.name)))


@pytest.mark.parametrize("version", ["3.3", "3.4", "3.5"])
def test_reading_and_restarting_are_no_use_and_a_v2_key_is(scratch, version):
    node = scratch.node(version).start({"ETCD_ENABLE_V2": "true"})
    for reading in (("get", "key"), ("user", "list"), ("role", "list"), ("alarm", "list")):
        node.ctl(*reading)
    node.kill()
    node.start()
    assert is_unused_on(node)
    assert node.http("PUT", "/v2/keys/old?value=data") == 201
    assert not is_unused_on(node)


@pytest.mark.parametrize("use", USES)
def test_whatever_is_stored_shows_after_a_crash(scratch, use):
    node = scratch.node().start()
    node.ctl(*USES[use])
    node.kill()
    assert not is_unused_on(node)


def test_files_that_cannot_be_read_show_nothing(scratch):
    node = scratch.node().start()
    node.kill()
    assert is_unused_on(node)
    database = node.folder / node.name / "member/snap/db"
    shutil.copy(database, node.folder / "db")
    database.write_bytes(b"\xff" * 32768)
    assert not is_unused_on(node)
    shutil.copy(node.folder / "db", database)
    shutil.rmtree(node.folder / node.name / "member/wal")
    assert not is_unused_on(node)
