"""The record that members keep. Files of an earlier release must open for good."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member.state import record
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import (
    KeysLeft,
    Record,
    Removal,
    Restore,
    RestoreStart,
    Rotation,
    RotationPhase,
    TlsMove,
    TlsMovePhase,
)
from support.simulation.building import build
from support.simulation.playbook import play

STORED = (Path(__file__).parent / "records/format-1.json").read_text()
CONTENT = Record(
    "c1",
    7,
    (Removal("a003", "infra3", "node3", ("https://192.0.2.3:2380",), ("https://192.0.2.3:2379",)),),
    Restore("survivor", "b0", "5f1d", "node1", ("api1", "api2"), finished=True),
    Rotation(("0a1b",), "the new CA", RotationPhase.TRUSTED),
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
    [
        (STORED.replace('"format": 1', '"format": 3'), "newer quorate.etcd"),
        (STORED[:80], "damaged"),
        ("[]", "damaged"),
        (json.dumps({**json.loads(STORED), "restore": "x"}), "damaged"),
    ],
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


@pytest.mark.parametrize(
    "part",
    [
        {"tls_move": TlsMove(TlsMovePhase.BOTH)},
        {"replaced": Record("b0", 3)},
        {"restore_start": RestoreStart(1000, earlier_tries=("c2",), earlier_tokens=("a token",))},
        {"accepted_resets": ("etcd-c1-20260101T000000Z.db",)},
        {"keys_left": (KeysLeft("node3", "a003", ("0a1b",)),)},
        {"rotation": Rotation(("0a1b",), "the new CA", RotationPhase.CANCELLING)},
        {"rotation": Rotation(("0a1b",), "the new CA", RotationPhase.REPLACING)},
    ],
)
def test_what_an_earlier_release_would_misread_has_format_2_and_opens_from_either_format(path, part):
    content = replace(CONTENT, **part)
    record.write_record("etcd", content)
    assert json.loads(path.read_text())["format"] == 2
    assert record.read_record("etcd") == content
    path.write_text(path.read_text().replace('"format": 2', '"format": 1'))
    assert record.read_record("etcd") == content


def test_the_phases_keep_their_stored_strings():
    assert [phase.value for phase in TlsMovePhase] == ["starting", "both", "finishing", "abandoning"]
    stored = ["spreading", "trusted", "finishing", "finished", "abandoning", "replacing"]
    assert [phase.value for phase in RotationPhase] == stored
