"""While a restore is unfinished, the record holds the old cluster's too."""

import json
from dataclasses import replace

from ansible_collections.quorate.etcd.plugins.module_utils._base.packing import pack, unpack
from ansible_collections.quorate.etcd.plugins.module_utils._member.state import record
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record, Removal, Restore, Rotation
from support.simulation.building import build
from support.simulation.playbook import play

REMOVAL = Removal("a004", "infra4", "node4", ("https://192.0.2.4:2380",), ("https://192.0.2.4:2379",))
OLD = Record("c1", 7, (REMOVAL,), Restore("survivor", "b0", "5f1d", "node1", (), True), Rotation(("0a1b",), "a CA"))
NEW = Record("c2", 8, restore=Restore("survivor", "c1", "77aa", "node2", ("api1",)), replaced=OLD)
FILE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}


def test_it_is_written_and_read_back(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "STATE_FOLDER", str(tmp_path))
    record.write_record("etcd", NEW)
    assert record.read_record("etcd") == NEW
    record.write_record("etcd", replace(NEW, replaced=None))
    assert "replaced" not in json.loads((tmp_path / "etcd.json").read_text())


def test_it_travels_between_the_controller_and_a_host():
    assert unpack(Record, pack(NEW)) == NEW


def test_the_old_record_is_kept_until_the_restore_is_finished():
    simulated = build(3)
    old = simulated["node2"].record = Record("c1", 7, (REMOVAL,))
    play(simulated, "restore", kill_before="Join", **FILE)
    assert {machine.record.replaced for machine in simulated.machines} == {old}
    play(simulated, "restore", **FILE)
    assert {machine.record.replaced for machine in simulated.machines} == {None}
