"""What etcd_restore_backup means, for a restore and for the drill."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import (
    Backup,
    HostBackups,
    RepositoryListing,
    Schedule,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.database import DatabaseFacts
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.history import HistoryMarks, Stamp
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from support.simulation import building as b
from support.simulation import observation
from support.simulation.building import build, inject_faults, new_ca
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.hosts import NOW
from support.simulation.playbook import killed_anywhere, play

OFF_SITE = {"etcd_backup_repository": "s3:https://store.test/etcd", "etcd_backup_password": "secret"}
LATEST = {"etcd_restore_backup": "latest"}


def backup(cluster_id, hours, with_quorum=True, **more):
    name = f"etcd-{cluster_id}-{hours}.db"
    return Backup(name, cluster_id, NOW - hours * 3600, with_quorum, version="3.5", revision=100 - hours, **more)


def lost_cluster(ca_time=NOW, ca_keys=("ca.key",)):
    """Three empty hosts, and a repository with one backup and its CA."""
    simulated = build(0, empty=3)
    simulated.stored_ca = new_ca(ca_time)
    cas = (pki.read_all(simulated.stored_ca[0])[0].fingerprint,)
    simulated.repository = (backup("c1", 1, restic_id="1", cas=cas, ca_keys=ca_keys),)
    return simulated


@pytest.mark.parametrize(
    ("members", "wanted", "chosen"),
    [
        (3, "latest", "etcd-c1-2.db"),
        (3, "LATEST", "etcd-c1-2.db"),
        (0, "c1", "etcd-c1-2.db"),
        (0, "c2", "etcd-c2-0.db"),
        (0, "etcd-c1-1.db", "etcd-c1-1.db"),
        (0, "etcd-c1-3", "etcd-c1-3.db"),
        (0, "/var/backups/etcd/etcd-c1-3.db", "etcd-c1-3.db"),
    ],
)
def test_what_a_word_means(members, wanted, chosen):
    simulated = build(members, empty=1)
    simulated.repository = (backup("c1", 3), backup("c1", 2), backup("c1", 1, with_quorum=False), backup("c2", 0))
    result = play(simulated, "verify_backup", etcd_restore_backup=wanted, **OFF_SITE)
    assert result.end == "done"
    assert result.titles[-1].startswith(f"Restore {chosen} into")
    assert ("etcd-c1-1.db was taken without quorum" in "".join(result.warnings)) == (chosen == "etcd-c1-2.db")


@pytest.mark.parametrize("job", ["restore", "verify_backup"])
@pytest.mark.parametrize(
    ("stored", "variables", "said"),
    [
        ((backup("c1", 2), backup("c2", 1)), LATEST, "ambiguous"),
        ((backup("c1", 1, with_quorum=False),), LATEST, "etcd_restore_backup=etcd-c1-1.db"),
        ((backup("c1", 1),), {"etcd_restore_backup": "etcd-c1-9.db"}, "etcd-c1-1.db: 60 minutes old, revision 99"),
        ((), LATEST, "There is no backup in s3:"),
        ((backup("c1", 1),), {}, "Name one"),
        ((backup("c1", 1),), {**LATEST, "etcd_restore_from": "/backups/etcd.db"}, "Name one"),
    ],
)
def test_nothing_is_guessed(job, stored, variables, said):
    simulated = build(0, empty=1)
    simulated.repository = stored
    result = play(simulated, job, etcd_restore_confirm="empty", **OFF_SITE, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert said in result.message


def test_the_drill_keeps_away_from_the_leader_and_installs_nothing_if_it_can():
    simulated = build(3, empty=1)
    simulated.repository = (backup("c1", 1),)
    (title,) = play(simulated, "verify_backup", **LATEST, **OFF_SITE).titles
    assert " on node2," in title
    simulated.repository = (replace(backup("c1", 1), version="3.6"),)
    assert play(simulated, "verify_backup", **LATEST, **OFF_SITE).titles[0].startswith("Install etcd on node4")


def test_the_old_ca_comes_back_wherever_the_run_is_killed():
    for world in killed_anywhere(lost_cluster(), "restore", etcd_restore_confirm="empty", **LATEST, **OFF_SITE):
        assert [pki.read_all(machine.trusted) for machine in world.machines] == [pki.read_all(world.stored_ca[0])] * 3
        assert len(world.raft.voters) == 3


@pytest.mark.parametrize("fault", [{"ca_time": NOW - 4000 * pki.DAY}, {"ca_keys": ()}], ids=["expired", "no key"])
def test_a_ca_that_cannot_sign_gives_way_to_a_new_one(fault):
    result = play(lost_cluster(**fault), "restore", etcd_restore_confirm="empty", **LATEST, **OFF_SITE)
    assert result.end == "done"
    assert "gets a new CA" in "".join(result.warnings)


def test_live_hosts_keep_their_ca_and_are_told_that_the_backups_was_another():
    simulated = build(3, tls=True)
    simulated.repository, before = lost_cluster().repository, simulated["node1"].trusted
    result = play(simulated, "restore", etcd_restore_confirm="c1", **LATEST, **OFF_SITE)
    assert simulated["node1"].trusted == before
    assert "does not have the CA that it had when the backup was taken" in "".join(result.warnings)


def test_latest_keeps_its_meaning_once_the_restore_has_begun():
    simulated, variables = build(3), {**LATEST, "etcd_restore_confirm": "c1"}
    simulated["node2"].folder = (backup("c1", 2, path="/backups/2"),)
    assert play(simulated, "restore", kill_before="Stop etcd", **variables).end == "killed"
    simulated["node1"].folder = (backup("c1", 1, path="/backups/1"),)
    assert play(simulated, "restore", **variables).end == "done"
    assert simulated.raft.keys == "etcd-c1-2.db"
    simulated["node1"].folder += (backup(simulated.raft.id, 0, path="/backups/0"),)
    assert play(simulated, "restore", **variables).titles == []


def test_a_folder_that_cannot_be_seen_is_named_before_the_restore_is_confirmed():
    simulated = inject_faults(build(3), node1=b.power_off)
    simulated["node2"].folder = (backup("c1", 2, path="/backups/2"),)
    assert "The folders on node1 could not be seen" in play(simulated, "restore", **LATEST).message


@pytest.mark.parametrize("job", ["restore", "verify_backup"])
def test_a_name_that_the_given_repository_lacks_is_sought_in_the_folders(job):
    simulated, variables = build(3), {**OFF_SITE, "etcd_restore_confirm": "c1"}
    simulated["node2"].folder = (backup("c1", 2, path="/backups/2"),)
    assert play(simulated, job, **LATEST, **variables).end == "refused"
    assert play(simulated, job, etcd_restore_backup="etcd-c1-2.db", **variables).end == "done"


@pytest.mark.parametrize(("fault", "end"), [("unreadable", "refused"), ("error", "done")])
def test_latest_is_refused_while_the_schedules_repository_has_an_unreadable_snapshot(monkeypatch, fault, end):
    simulated = build(3)
    simulated["node2"].folder = (backup("c1", 2, path="/backups/2"),)
    simulated["node2"].backups = HostBackups(Schedule(1, "daily", repository="s3:store"), has_credentials=True)
    monkeypatch.setattr(observation, "_listing", lambda *_: RepositoryListing(**{fault: "restic says why."}))
    result = play(simulated, "verify_backup", **LATEST)
    assert (result.end, "restic says why." in result.message + "".join(result.warnings)) == (end, True)
    assert play(simulated, "verify_backup", etcd_restore_backup="etcd-c1-2.db").end == "done"


def created_again(*old_revisions):
    """One member, and the only backup of each of its histories. The last is the present one."""
    simulated, backups = build(1), []
    for number, revision in enumerate((*old_revisions, 50)):
        marks = HistoryMarks(revision, revision, stamp=Stamp("a1", f"token{number}", 1, (f"word{number}",)))
        backups.append(replace(backup("c1", 9 - number), revision=revision, marks=marks))
    simulated["node1"].backups = HostBackups(database=DatabaseFacts(marks=marks))
    return simulated, tuple(backups)


def test_both_commands_for_a_reset_name_the_folder():
    simulated, backups = created_again(20)
    simulated["node1"].folder = backups
    (finding,) = diagnose(simulated, etcd_backup_dir="/srv/b").errors
    assert [command.variables["etcd_backup_dir"] for command in commands_in(finding.remedy)] == ["/srv/b"] * 2


@pytest.mark.parametrize("old_revisions", [(1,), (1, 80)], ids=["empty", "two"])
@pytest.mark.parametrize("variables", [{}, OFF_SITE], ids=["folder", "repository"])
def test_the_refusal_of_latest_prints_a_way_to_accept_the_present_history(old_revisions, variables):
    simulated, backups = created_again(*old_revisions)
    if variables:
        simulated.repository = backups
    else:
        simulated["node1"].folder = backups
    present = backups[-1].name
    assert play(simulated, "cluster", etcd_accept_history_reset=present, **variables).end == "refused"

    (accept,) = commands_in(play(simulated, "verify_backup", **LATEST, **variables).message)
    assert play(simulated, accept.job, **accept.variables, **variables).end == "done"
    assert play(simulated, "verify_backup", **LATEST, **variables).titles[-1].startswith(f"Restore {present} into")


def test_no_way_to_accept_is_printed_where_the_data_continues_no_backup():
    simulated, backups = created_again(1, 80)
    simulated["node1"].folder = backups[:-1]
    message = play(simulated, "verify_backup", **LATEST).message
    assert ("2 histories" in message, commands_in(message)) == (True, [])


def test_the_drill_passes_over_an_etcd_that_is_too_new_for_a_restore():
    simulated = build(3, empty=1)
    simulated.repository = (replace(backup("c1", 1), version="3.3"),)
    assert play(simulated, "verify_backup", **LATEST, **OFF_SITE).titles[0].startswith("Install etcd on node4")
