"""A restore is no dead end: it is cancelled, goes on from another host, or says why it cannot."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Backup
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record, Removal
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import play

FILE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
SURVIVOR = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}
LOSS = {"etcd_restore_allow_loss": True}
REMOVALS = (Removal("e4", "node4", "node4"),)


def killed_at_every_moment(simulated, until="Nothing", **variables):
    for moment in range(1, play(simulated.copy(), "restore", kill_before=until, **variables).moments + 1):
        killed = simulated.copy()
        play(killed, "restore", kill_at=moment, **variables)
        yield moment, killed


def with_two_of_five(servers=0):
    return inject_faults(build(5, servers=servers), node3=b.power_off, node4=b.power_off, node5=b.power_off)


def with_a_removal():
    simulated = build(3, servers=1)
    for machine in simulated.machines:
        machine.record = Record("c1", 4, REMOVALS)
    return simulated


def assert_serves(simulated, keys, moment=None):
    assert simulated.takes_writes(simulated.raft) and simulated.raft.keys == keys, moment
    assert all(server.running and simulated.is_served(server) for server in simulated.servers), moment


def advice_of(simulated):
    (error,) = diagnose(simulated).errors
    assert error.code == "restore-unfinished"
    return error.remedy


def interrupted(make, **variables):
    """Each world in which a restore was killed while its hosts knew it to be unfinished."""
    for moment, simulated in killed_at_every_moment(make(), **variables):
        if "restore-unfinished" in diagnose(simulated).codes:
            yield moment, simulated


def test_a_restore_is_cancelled_in_every_phase():
    consents = set()
    for moment, simulated in interrupted(with_a_removal, **FILE):
        before = {machine.name: machine.settings for machine in with_a_removal().machines}
        cluster_has_data = any(machine.disk and machine.raft.id != "c1" for machine in simulated.machines)
        result = play(simulated, "restore", etcd_abandon=True)
        consents.add(cluster_has_data)
        if cluster_has_data:
            assert (result.end, result.titles) == ("refused", []), moment
            result = commands_in(result.message)[-1].run(simulated)
        assert result.end == "done", (moment, result)
        assert_serves(simulated, "precious", moment)
        assert {(m.record.restore, m.record.removals) for m in simulated.machines} == {(None, REMOVALS)}, moment
        assert {machine.name: machine.settings for machine in simulated.machines} == before, moment
        assert all(machine.enabled and not machine.staged for machine in simulated.machines), moment
    assert consents == {False, True}


@pytest.mark.parametrize(
    ("make", "variables", "keys"),
    [(with_a_removal, FILE, "snapshot"), (lambda: with_two_of_five(1), SURVIVOR, "precious")],
    ids=["snapshot", "survivor"],
)
def test_the_first_command_of_status_finishes_a_restore_in_every_phase(make, variables, keys):
    for moment, simulated in interrupted(make, **variables):
        result = commands_in(advice_of(simulated))[0].run(simulated)
        assert result.end == "done", (moment, result)
        assert_serves(simulated, keys, moment)


def test_the_old_data_is_named_and_brought_back_when_the_host_with_the_backup_is_lost():
    simulated = build(3, servers=1)
    simulated["node1"].folder = (Backup("etcd-c1-1.db", "c1", revision=5, path="/backups/1"),)
    variables = {"etcd_restore_backup": "latest", "etcd_restore_confirm": "c1"}
    play(simulated, "restore", kill_before="Start the restored", **variables)
    inject_faults(simulated, node1=b.reinstall)
    simulated["node1"].folder, simulated["node1"].aside = (), []

    refusals = (play(simulated, "restore", **one).message for one in (variables, {}))
    for advice in (advice_of(simulated), *refusals):
        assert "/var/lib/etcd.aside-1 on node2 and /var/lib/etcd.aside-1 on node3" in advice
        world = simulated.copy()
        assert commands_in(advice)[-1].run(world).end == "done"
        assert_serves(world, "precious")
    assert len(commands_in(advice_of(simulated))) == 1
    assert play(simulated, "restore", **SURVIVOR).end == "done"
    assert_serves(simulated, "precious")


def test_a_host_that_was_away_for_the_cancellation_gets_its_old_data_back_later():
    simulated = build(3)
    play(simulated, "restore", kill_before="Start the restored", **FILE)
    simulated["node3"].ssh = False
    assert play(simulated, "restore", etcd_abandon=True).end == "done"
    simulated["node3"].ssh = True
    assert play(simulated, "restore", etcd_abandon=True).end == "done"
    assert diagnose(simulated).errors == []


def test_cancelling_a_restore_whose_cluster_exists_is_resumed_wherever_it_is_killed():
    born = with_a_removal()
    play(born, "restore", kill_before="Join node3", **FILE)
    for moment, simulated in killed_at_every_moment(born, etcd_abandon=True, **LOSS):
        assert play(simulated, "restore", etcd_abandon=True, **LOSS).end == "done", moment
        assert_serves(simulated, "precious", moment)
        assert not diagnose(simulated).errors, moment


def test_cancelling_is_resumed_wherever_it_is_killed():
    noted = with_a_removal()
    play(noted, "restore", kill_before="Stop etcd", **FILE)
    for moment, simulated in killed_at_every_moment(noted, etcd_abandon=True):
        assert play(simulated, "restore", etcd_abandon=True).end == "done", moment
        assert_serves(simulated, "precious", moment)
        assert not diagnose(simulated).errors, moment
        assert {(m.record.restore, m.record.removals) for m in simulated.machines} == {(None, REMOVALS)}, moment
        assert not simulated["node1"].staged, moment


def test_a_restore_from_a_survivor_is_cancelled_without_quorum():
    simulated = with_two_of_five(servers=1)
    play(simulated, "restore", kill_before="Stop etcd on node1 and node2 and set", **SURVIVOR)
    assert play(simulated, "restore", etcd_abandon=True).end == "done"
    assert simulated.servers[0].running and not simulated["node1"].staged
    assert simulated["node1"].up and simulated["node2"].up
    assert diagnose(simulated).codes == ["no-quorum"]


def test_with_no_restore_under_way_there_is_none_to_cancel():
    result = play(build(3), "restore", etcd_abandon=True)
    assert (result.end, result.titles) == ("done", [])
    assert "nothing to cancel" in result.warnings[0]


def test_a_restore_whose_cluster_exists_is_finished_with_the_printed_command():
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Join", **FILE)
    finish, _ = commands_in(play(simulated, "restore", etcd_abandon=True).message)
    assert finish.run(simulated).end == "done"
    assert_serves(simulated, "snapshot")


@pytest.mark.parametrize(
    ("make", "variables", "keys"),
    [(lambda: build(3, servers=1), FILE, "snapshot"), (lambda: with_two_of_five(1), SURVIVOR | LOSS, "precious")],
    ids=["snapshot", "survivor"],
)
def test_another_host_takes_over_from_a_founder_that_dies(make, variables, keys):
    for moment, simulated in killed_at_every_moment(make(), "Join", **variables):
        if simulated["node2"].record.restore:
            inject_faults(simulated, node1=b.power_off)
            result = play(simulated, "restore", **variables)
            assert result.end == "done", (moment, result)
            assert simulated["node2"].raft is simulated.raft, moment
            assert_serves(simulated, keys, moment)


def test_another_survivor_takes_over_only_with_permission():
    simulated = with_two_of_five()
    play(simulated, "restore", kill_before="Start the restored", **SURVIVOR)
    result = play(inject_faults(simulated, node1=b.power_off), "restore", **SURVIVOR)
    assert (result.end, result.titles) == ("refused", [])
    assert "etcd_restore_allow_loss=true" in result.message


def test_a_survivor_that_is_behind_serves_only_with_permission():
    simulated = with_two_of_five()
    simulated["node2"].disk.commit -= 3
    behind = SURVIVOR | {"etcd_restore_survivor": "node2"}
    refused = play(simulated, "restore", **behind)
    assert not refused.titles and "writes would be lost" in refused.message
    assert "Start the restored cluster on node2" in play(simulated, "restore", **behind, **LOSS).titles


@pytest.mark.parametrize("alarms", [("NOSPACE",), ("CORRUPT",), ("NOSPACE", "CORRUPT")])
def test_the_alarms_of_a_snapshot_are_cleared_before_others_join(alarms):
    simulated = build(3, servers=1)
    simulated.snapshot_alarms = alarms
    verbs = [title.split()[0] for title in play(simulated, "restore", **FILE).titles]
    assert verbs[: verbs.index("Join")].count("Disarm") == len(alarms)
    assert_serves(simulated, "snapshot")


def test_a_snapshot_that_fills_the_quota_asks_for_a_higher_one():
    simulated = build(3, servers=1)
    simulated.snapshot_alarms = ("NOSPACE",)
    small, large = ({"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTES": size << 20}} for size in (10, 100))
    assert "a higher ETCD_QUOTA_BACKEND_BYTES" in play(simulated, "restore", **FILE, **small).message
    assert play(simulated, "restore", **FILE, **large).end == "done"
    assert_serves(simulated, "snapshot")


def printed_cancel(text):
    return next(command for command in commands_in(text) if command.variables.get("etcd_abandon"))


def test_cancelling_while_the_new_cluster_may_run_out_of_sight_needs_consent_and_is_finished_later():
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Join", **FILE)
    simulated["node1"].ssh = False
    refused = play(simulated, "restore", etcd_abandon=True)
    assert (refused.end, refused.titles) == ("refused", [])
    assert "make sure that etcd on node1 is stopped" in refused.message
    assert printed_cancel(refused.message).run(simulated).end == "done"

    simulated["node1"].ssh = True
    (cancel,) = commands_in(advice_of(simulated))
    assert play(simulated.copy(), "restore").end == "refused"
    assert cancel.run(simulated).end == "done"
    assert_serves(simulated, "precious")
    assert diagnose(simulated).errors == []
    assert simulated["node1"].raft is simulated["node2"].raft


def test_a_cancelled_restore_is_not_resumed_from_a_host_that_was_away():
    simulated = build(3)
    older = Backup("etcd-c1-1.db", "c1", 1000, revision=5, path="/backups/1")
    simulated["node1"].folder = (older,)
    latest = {"etcd_restore_backup": "latest", "etcd_restore_confirm": "c1"}
    play(simulated, "restore", kill_before="Stop etcd", **latest)
    simulated["node3"].ssh = False
    play(simulated, "restore", etcd_abandon=True)
    simulated["node3"].ssh = True
    simulated["node1"].folder = (older, Backup("etcd-c1-2.db", "c1", 2000, revision=500, path="/backups/2"))
    assert play(simulated, "restore", **latest).end == "done"
    assert simulated["node3"].record.restore.source == "backup:etcd-c1-2.db"


@pytest.mark.parametrize("until", ["Stop etcd", "Start the restored", "Join"])
def test_a_second_restore_over_an_unfinished_one_is_cancelled_with_both(until):
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Join", **FILE)
    simulated["node1"].folder = (Backup("etcd-c1-1.db", "c1", revision=5, path="/backups/1"),)
    second = {"etcd_restore_backup": "etcd-c1-1.db", "etcd_restore_confirm": [simulated["node1"].raft.id, "c1"]}
    assert play(simulated, "restore", kill_before=until, **second).end == "killed"
    assert play(simulated, "restore", etcd_abandon=True, **LOSS).end == "done"
    assert_serves(simulated, "precious")
    assert diagnose(simulated).errors == []


def test_the_first_advice_works_wherever_a_cancellation_is_killed():
    born = build(3, servers=1)
    play(born, "restore", kill_before="Join node3", **FILE)
    for moment, simulated in killed_at_every_moment(born, etcd_abandon=True, **LOSS):
        if "restore-unfinished" in diagnose(simulated).codes:
            assert commands_in(advice_of(simulated))[0].run(simulated).end == "done", moment
            assert simulated.takes_writes(simulated.raft) and not diagnose(simulated).errors, moment


def test_cancelling_moves_an_api_server_back_to_the_old_scheme():
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Start the API server", **FILE, etcd_tls="generate")
    assert play(simulated, "restore", etcd_abandon=True, **LOSS).end == "done"
    assert_serves(simulated, "precious")


def test_cancelling_says_that_a_newer_etcd_stays():
    simulated = build(3, version="3.4.23")
    play(simulated, "restore", kill_before="Start the restored", **FILE, etcd_version="3.5.30")
    result = play(simulated, "restore", etcd_abandon=True)
    assert any("installed etcd 3.5.30, which stays" in warning for warning in result.warnings)
    assert_serves(simulated, "precious")


def test_data_with_an_unreadable_log_is_named_in_the_confirmation_and_in_the_cancellation():
    simulated = inject_faults(build(1), node1=b.damage)
    assert "/var/lib/etcd is set aside" in play(simulated, "restore", etcd_restore_from="/backups/etcd.db").message
    play(simulated, "restore", kill_before="Start the restored", **FILE | {"etcd_restore_confirm": "empty"})
    warnings = play(simulated, "restore", etcd_abandon=True).warnings
    assert any("stays in /var/lib/etcd.aside-*" in warning for warning in warnings)


@pytest.mark.parametrize("until", ["Start the restored", "Join"])
def test_the_printed_command_gives_the_schedule_and_the_names_of_the_interrupted_run(until):
    simulated = build(0, empty=3)
    wishes = {"etcd_backup_schedule": "daily", "etcd_backup_keep": 9, "etcd_tls_names": ["a.test", "b.test"]}
    play(simulated, "restore", kill_before=until, **FILE | {"etcd_restore_confirm": "empty"}, **wishes)
    assert commands_in(diagnose(simulated).errors[0].remedy)[0].run(simulated).end == "done"
    for machine in simulated.machines:
        assert (machine.backups.schedule.calendar, machine.backups.schedule.keep) == ("daily", 9)
        assert {"a.test", "b.test"} <= set(pki.read_all(machine.pems[f"{b.PKI}/server.crt"])[0].names)


@pytest.mark.parametrize("until", ["Stop etcd", "Start the restored"])
def test_a_restore_that_an_earlier_release_began_gets_a_revision_and_a_way_back(until):
    simulated = build(3)
    play(simulated, "restore", kill_before=until, **FILE)
    for machine in simulated.machines:
        machine.record = replace(machine.record, restore_start=None)
    play(simulated, "restore", kill_before="Join", **FILE)
    assert simulated["node2"].record.restore_start.revision >= 10**9
    assert play(simulated, "restore", etcd_abandon=True, **LOSS).end == "done"
    assert_serves(simulated, "precious")


def half_restored(variables, faults):
    """The new cluster has two voters when the faults strike, and so loses its quorum for good."""
    simulated = build(3, servers=1) if variables is FILE else inject_faults(build(3, servers=1), **LOST_QUORUM)
    play(simulated, "restore", kill_before="Join node3", **variables)
    assert len(simulated.raft.voters) == 2
    return inject_faults(simulated, **faults)


LOST_QUORUM = {"node2": b.wipe, "node3": b.wipe}
EACH_LOSS = pytest.mark.parametrize(
    "faults", [{"node1": b.damage}, {"node1": b.wipe}, {"node2": b.damage}, {"node2": b.reinstall}]
)


@EACH_LOSS
@pytest.mark.parametrize(("variables", "keys"), [(FILE, "snapshot"), (SURVIVOR, "precious")])
def test_a_restore_whose_new_cluster_has_lost_its_majority_begins_again_with_consent(variables, keys, faults):
    broken = half_restored(variables, faults)
    refused = play(broken, "restore", **variables)
    assert (refused.end, refused.titles) == ("refused", [])
    again = commands_in(advice_of(broken))[0]
    assert again in commands_in(refused.message)
    for moment, simulated in killed_at_every_moment(broken, **again.variables):
        if diagnose(simulated).errors:
            result = commands_in(advice_of(simulated))[0].run(simulated)
            assert result.end == "done", (moment, result)
        assert_serves(simulated, keys, moment)


@EACH_LOSS
def test_a_restore_whose_new_cluster_has_lost_its_majority_is_cancelled(faults):
    simulated = half_restored(FILE, faults)
    result = commands_in(advice_of(simulated))[-1].run(simulated)
    assert result.end == "done", result
    assert_serves(simulated, "precious")


@EACH_LOSS
def test_a_restore_that_began_again_is_cancelled_at_any_moment(faults):
    broken = half_restored(FILE, faults)
    again = commands_in(advice_of(broken))[0]
    for moment, simulated in killed_at_every_moment(broken, until="Join node3", **again.variables):
        result = play(simulated, "restore", etcd_abandon=True, **LOSS)
        assert result.end == "done", (moment, result)
        assert_serves(simulated, "precious", moment)


def test_a_cancellation_leaves_the_old_data_aside_on_a_host_that_was_installed_anew():
    simulated = half_restored(FILE, {"node2": b.reinstall})
    play(simulated, "restore", kill_before="Join node2", **FILE, **LOSS)
    result = play(simulated, "restore", etcd_abandon=True, **LOSS)
    assert any("node2: Its old data stays in" in warning for warning in result.warnings)
    assert (simulated["node2"].disk, len(simulated["node2"].aside)) == (None, 1)
    (lost,) = diagnose(simulated).errors
    assert commands_in(lost.remedy)[0].run(simulated).end == "done"
    assert diagnose(simulated).errors == []
    assert_serves(simulated, "precious")
