"""A restore that rolls its backup forward: when the data is built, and what a rerun with another revision does."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Backup
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.history import HistoryMarks
from support.simulation.building import build
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import killed_anywhere, play

OLDER = Backup("etcd-c1-1.db", "c1", taken=1, revision=5, marks=HistoryMarks(5, 5), path="/backups/1")
NEWER = replace(OLDER, name="etcd-c1-2.db", taken=2, revision=9, marks=HistoryMarks(9, 9), path="/backups/2")
LATEST = {"etcd_restore_backup": "latest", "etcd_restore_confirm": "c1"}
UNPACKING = "Roll the backup forward and unpack it on node1"


def with_backups():
    simulated = build(3, servers=1)
    simulated["node1"].folder = (OLDER, NEWER)
    return simulated


@pytest.mark.parametrize(("revision", "backup"), [(7, OLDER), (9, NEWER), ("latest", NEWER)])
def test_the_newest_backup_before_the_revision_is_used_wherever_the_run_is_killed(revision, backup):
    for simulated in killed_anywhere(with_backups(), "restore", etcd_restore_revision=revision, **LATEST):
        assert simulated.takes_writes(simulated.raft) and simulated.raft.keys == backup.name


@pytest.mark.parametrize(("revision", "is_before_the_stop"), [(7, True), ("latest", False)])
def test_only_the_last_write_needs_the_cluster_stopped_first(revision, is_before_the_stop):
    titles = play(with_backups(), "restore", etcd_restore_revision=revision, **LATEST).titles
    assert (titles.index(UNPACKING) < titles.index("Stop the API server on api1")) == is_before_the_stop


def test_status_repeats_the_revision_and_another_one_builds_the_data_again():
    simulated = with_backups()
    play(simulated, "restore", kill_before="Start the restored", etcd_restore_revision=7, **LATEST)
    assert commands_in(diagnose(simulated).errors[0].remedy)[0].variables["etcd_restore_revision"] == "7"
    staged = simulated["node1"].staged.raft.id
    assert play(simulated, "restore", etcd_restore_revision=8, **LATEST).end == "done"
    assert simulated.raft.id != staged


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({**LATEST, "etcd_restore_revision": 4}, "which is past 4"),
        ({"etcd_restore_survivor": "auto", "etcd_restore_revision": 7}, "not with etcd_restore_survivor"),
    ],
)
def test_a_revision_that_cannot_be_meant_is_refused_at_once(variables, words):
    refused = play(with_backups(), "restore", **variables)
    assert (refused.end, refused.titles) == ("refused", []) and words in refused.message
