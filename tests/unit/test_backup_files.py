"""The stored formats of backups, and the program that the timer runs."""

import json
import subprocess
import sys

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup import schedule_files, tags
from ansible_collections.quorate.etcd.plugins.module_utils._backup.restic import Repository, ResticError
from ansible_collections.quorate.etcd.plugins.module_utils._base import folders
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Schedule
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.transfer.host_code import timer_program

NAME = "etcd-c1-20260102T030405.000000Z.db"
TAGS_1 = [
    *("quorate.etcd", "cluster=c1", "quorum=yes", f"name={NAME}", "format=1", "revision=7", "keys=3", "version=3.5"),
    *("size=20512", "sha256=5a", "member=a", "member=b", "client-url=https://a:2379", "ca=f0", "ca-key=ca.key"),
]
SCHEDULE_1 = {
    **{"format": 1, "serial": 2, "calendar": "daily", "folder": "/srv", "keep": 9, "repository": "/store"},
    **{"verify_data": True, "allow_v2_loss": False, "takers": ["b", "a"]},
}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "STATE_FOLDER", str(tmp_path))
    path = tmp_path / "backup/etcd/schedule.json"
    path.parent.mkdir(parents=True)
    return path


def test_tags_of_format_1_are_read_and_written():
    backup = tags.backup_from({"id": "1", "tags": TAGS_1})
    assert (backup.cluster_id, backup.taken, backup.revision, backup.keys) == ("c1", 1767323045, 7, 3)
    assert tags.tags_of(backup) == TAGS_1


def test_a_schedule_of_format_1_is_read_and_written(stored):
    stored.write_text(json.dumps(SCHEDULE_1))
    schedule = schedule_files.read_schedule("etcd")
    assert schedule == Schedule(2, "daily", "/srv", 9, "/store", takers=("b", "a"))
    stored.unlink()
    schedule_files.write_schedule("etcd", schedule)
    assert json.loads(stored.read_text()) == SCHEDULE_1


def test_a_newer_format_is_refused_and_a_damaged_one_counts_as_missing(stored):
    with pytest.raises(QuorateError, match="Upgrade the collection"):
        tags.backup_from({"id": "1", "tags": ["format=2"]})
    assert tags.backup_from({"id": "1", "tags": TAGS_1[:6]}) is None
    stored.write_text(json.dumps({**SCHEDULE_1, "format": 2}))
    with pytest.raises(QuorateError, match="Upgrade the collection"):
        schedule_files.read_schedule("etcd")
    stored.write_text(json.dumps(SCHEDULE_1)[:40])
    assert schedule_files.read_schedule("etcd") is None


def test_restics_words_lose_their_secrets():
    repository = Repository("rest:https://me:hunter2@store.test/etcd", "password", {"TOKEN": "swordfish"})
    error = str(ResticError(repository, f"Fatal: swordfish is forbidden at {repository.location}"))
    assert "denies access to this host" in error
    assert "hunter2" not in error
    assert "swordfish" not in error


def test_the_timers_program_needs_no_python_package(tmp_path):
    program = tmp_path / "backup.pyz"
    program.write_bytes(timer_program())
    done = subprocess.run([sys.executable, "-I", "-S", program, "no-such-service"], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.endswith("is missing or damaged. Run quorate.etcd.backup.\n")
