"""The record that members keep. Files of an earlier release must open for good."""

import json
from pathlib import Path

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member import record
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record, Removal, Restore, Rotation
from support.simulation.building import build
from support.simulation.playbook import play

STORED = (Path(__file__).parent / "records/format-1.json").read_text()
CONTENT = Record(
    "c1",
    7,
    (Removal("a003", "infra3", "node3", ("https://192.0.2.3:2380",), ("https://192.0.2.3:2379",)),),
    Restore("survivor", "b0", "5f1d", "node1", ("api1", "api2"), finished=True),
    Rotation(("0a1b",), "the new CA", "trusted"),
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "STATE_FOLDER", str(tmp_path))
    return tmp_path / "etcd.json"


def test_a_stored_file_opens_whole(path):
    path.write_text(STORED)
    assert record.read_record("etcd") == CONTENT


def test_it_is_written_as_stored(path):
    record.write_record("etcd", CONTENT)
    assert json.loads(path.read_text()) == json.loads(STORED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [(STORED.replace('"format": 1', '"format": 2'), "newer quorate.etcd"), (STORED[:80], "damaged"), ("[]", "damaged")],
)
def test_a_newer_or_damaged_file_is_refused(path, text, cause):
    path.write_text(text)
    with pytest.raises(QuorateError, match=cause):
        record.read_record("etcd")


def test_copies_that_parted_while_hosts_were_away_lose_no_removal():
    simulated = build(3, empty=2)
    simulated["node1"].record = Record("c1", 1, (Removal("e4", "node4", "node4"),))
    simulated["node2"].record = Record("c1", 1, (Removal("e5", "node5", "node5"),))
    play(simulated, "cluster")
    assert len(simulated.raft.entries) == 3
    assert {removal.host for removal in simulated["node3"].record.removals} == {"node4", "node5"}
    assert not play(simulated, "cluster").titles
