"""Which survivor a restore takes when some are damaged, and what it says when the lost hosts come back."""

import itertools

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.hosts import NOW
from support.simulation.observation import observe
from support.simulation.playbook import killed_anywhere, play

AUTO = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}
LOSS = {"etcd_restore_allow_loss": True}
NODES = ("node1", "node2", "node3")


def tear_unnoticed(simulated, machine):
    """It has not been started since, so its journal says nothing."""
    b.stop(simulated, machine)
    machine.disk.torn = True


def tear_with_unknown_message(simulated, machine):
    tear_unnoticed(simulated, machine)
    machine.failure = "failed"


DAMAGES = (s.tear_the_log, tear_unnoticed, tear_with_unknown_message, b.damage)
PAIRS = list(itertools.combinations_with_replacement(DAMAGES, 2))


def with_one_sound(sound, damages, behind=0):
    simulated = build(3, servers=1)
    damaged = [name for name in NODES if name != sound]
    inject_faults(simulated, **dict(zip(damaged, damages, strict=True)))
    for machine in simulated.machines:
        machine.disk.commit = 50
    simulated[sound].disk.commit -= behind
    return simulated


def restore_in(text):
    (restore,) = [command for command in commands_in(text) if command.job == "restore"]
    return restore


def assert_restored_from(simulated, result, name):
    assert result.end == "done", result
    assert f"Start the restored cluster on {name}" in result.titles
    assert simulated.takes_writes(simulated.raft) and simulated.raft.keys == "precious"
    assert not diagnose(simulated).errors


def assert_stopped_nothing(simulated, result, running):
    assert result.end == "refused", result
    assert simulated[running].up and simulated.servers[0].running
    assert not any(machine.record.restore or machine.aside for machine in simulated.machines)


@pytest.mark.parametrize("sound", NODES)
@pytest.mark.parametrize("damages", PAIRS)
def test_auto_finds_the_sound_survivor_in_one_run(sound, damages):
    simulated = with_one_sound(sound, damages)
    assert_restored_from(simulated, play(simulated, "restore", **AUTO), sound)


@pytest.mark.parametrize("behind", [0, 3])
@pytest.mark.parametrize("damages", PAIRS)
def test_status_names_a_restore_that_works(damages, behind):
    simulated = with_one_sound("node3", damages, behind)
    restore = restore_in(diagnose(simulated).errors[0].remedy)
    assert "etcd_restore_allow_loss" not in restore.variables
    if behind:
        refused = restore.run(simulated)
        assert_stopped_nothing(simulated, refused, "node3")
        assert "writes would be lost" in refused.message
        restore = restore_in(refused.message)
    assert_restored_from(simulated, restore.run(simulated), "node3")


def test_for_members_that_are_merely_stopped_the_fix_is_still_a_start():
    (error,) = diagnose(inject_faults(build(3), node1=b.stop, node2=b.stop)).errors
    assert (error.fix.job, commands_in(error.remedy)[0].job) == ("cluster", "cluster")


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_sound_survivor_that_is_behind_damaged_ones_needs_permission(damage):
    simulated = with_one_sound("node3", (damage, damage), behind=3)
    refused = play(simulated, "restore", **AUTO)
    assert_stopped_nothing(simulated, refused, "node3")
    assert "writes would be lost" in refused.message
    result = restore_in(refused.message).run(simulated)
    assert_restored_from(simulated, result, "node3")
    assert any("It lacks the last 3 log entries" in warning for warning in result.warnings)


def test_permission_to_lose_writes_loses_no_more_than_it_must():
    simulated = inject_faults(build(7), **{f"node{number}": b.power_off for number in (4, 5, 6, 7)})
    tear_unnoticed(simulated, simulated["node3"])
    for name, commit in zip(NODES, (40, 45, 50), strict=True):
        simulated[name].disk.commit = commit
    result = play(simulated, "restore", **AUTO, **LOSS)
    assert "Start the restored cluster on node2" in result.titles
    assert any(warning.startswith("node3: A copy") for warning in result.warnings)


@pytest.mark.parametrize("behind", [0, 3])
def test_a_named_survivor_that_is_damaged_points_to_a_command_that_works(behind):
    simulated = with_one_sound("node3", (tear_unnoticed, b.power_off), behind)
    refused = play(simulated, "restore", **AUTO | {"etcd_restore_survivor": "node1"})
    assert_stopped_nothing(simulated, refused, "node3")
    restore = restore_in(refused.message)
    assert ("etcd_restore_allow_loss" in restore.variables) == bool(behind)
    assert "Start the restored cluster on node3" in restore.run(simulated).titles


def test_where_no_copy_starts_each_cause_is_named_and_a_snapshot_is_advised():
    simulated = inject_faults(build(3), **dict.fromkeys(NODES, tear_unnoticed))
    refused = play(simulated, "restore", **AUTO, **LOSS)
    assert refused.end == "refused" and "Restore a snapshot" in refused.message
    assert all(f"{name}: A copy" in refused.message for name in NODES)


def test_a_database_that_is_ahead_of_its_log_counts_but_an_equal_with_a_whole_log_is_preferred():
    for lead, founder in ((0, "node2"), (1, "node1")):
        simulated = inject_faults(build(3), node3=b.power_off, node1=b.stop)
        simulated["node1"].disk.short_log = True
        simulated["node1"].disk.commit = simulated["node2"].disk.commit + lead
        assert f"Start the restored cluster on {founder}" in play(simulated, "restore", **AUTO).titles


def test_a_restore_past_damaged_survivors_resumes_wherever_it_is_killed():
    for simulated in killed_anywhere(with_one_sound("node3", (tear_unnoticed, tear_unnoticed)), "restore", **AUTO):
        assert simulated.takes_writes(simulated.raft) and simulated.raft.keys == "precious"


def test_a_damaged_survivor_is_passed_over_when_the_founder_is_lost_and_all_data_is_aside():
    simulated = inject_faults(build(7), **{f"node{number}": b.power_off for number in (4, 5, 6, 7)})
    tear_unnoticed(simulated, simulated["node2"])
    play(simulated, "restore", kill_before="Start the restored", **AUTO)
    result = play(inject_faults(simulated, node1=b.power_off), "restore", **AUTO, **LOSS)
    assert result.end == "done" and "Start the restored cluster on node3" in result.titles


def test_check_mode_shows_the_plan_beyond_the_copy():
    simulated = inject_faults(build(3), node2=b.power_off, node3=b.power_off)
    world = observe(simulated, "restore", AUTO, check_mode=True, fresh_ca=pki.new_ca(pki.new_key(), NOW))
    titles = [step.title for step in make_plan(world).steps]
    assert {"Try a copy of the data on node1", "Start the restored cluster on node1"} <= set(titles)


def power_on(simulated, machine):
    machine.powered = True


def restored_without_two():
    simulated = inject_faults(build(3, servers=1), node2=b.power_off, node3=b.power_off)
    assert play(simulated, "restore", **AUTO).end == "done"
    return simulated


def with_the_old_cluster_back():
    return inject_faults(restored_without_two(), node2=power_on, node3=power_on)


def assert_one_cluster(simulated):
    assert all(machine.up and machine.raft is simulated.raft for machine in simulated.machines)
    assert not diagnose(simulated).errors


@pytest.mark.parametrize("removed", [(), ("node2",)])
def test_lost_hosts_that_form_the_old_cluster_again_are_two_clusters_and_the_advice_joins_them(removed):
    simulated = restored_without_two()
    for name in removed:
        assert play(simulated, "remove", named=[name], etcd_remove=name).end == "done"
    inject_faults(simulated, node2=power_on, node3=power_on)
    (error,) = diagnose(simulated).errors
    assert (error.code, error.host, error.fix) == ("two-clusters", "node2 and node3", None)
    assert "both take writes" in error.cause
    (rejoin,) = commands_in(error.remedy)
    assert rejoin.run(simulated).end == "done"
    assert_one_cluster(simulated)


def test_permission_in_the_inventory_does_not_hide_the_second_cluster():
    assert diagnose(with_the_old_cluster_back(), etcd_reset_stale_data=True).codes == ["two-clusters"]


def test_an_old_member_that_the_run_cannot_reach_is_named():
    (error,) = diagnose(inject_faults(with_the_old_cluster_back(), node3=b.cut_ssh)).errors
    assert (error.code, error.host) == ("two-clusters", "node2")
    assert "Also stop the old cluster's etcd on node3" in error.remedy


@pytest.mark.parametrize("faults", [{"node3": b.power_off}, {"node3": b.stop}, {"node2": b.stop, "node3": b.stop}])
def test_old_members_without_quorum_are_foreign_data(faults):
    assert set(diagnose(inject_faults(with_the_old_cluster_back(), **faults)).codes) == {"foreign-data"}


def test_the_old_cluster_is_not_touched_without_permission():
    refused = play(with_the_old_cluster_back(), "cluster")
    assert (refused.end, refused.titles) == ("refused", [])
    assert "both take writes" in refused.message


@pytest.mark.parametrize(("job", "variables"), [("restore", AUTO), ("backup", {})])
def test_jobs_that_concern_only_the_restored_cluster_still_run(job, variables):
    simulated = with_the_old_cluster_back()
    restored = simulated.raft
    assert play(simulated, job, **variables).end == "done"
    assert simulated.raft is restored and simulated["node2"].up and not simulated["node2"].aside


def spoiled(**files):
    """Three stopped members, of which each has this file damaged and the other sound."""
    simulated = inject_faults(build(3, servers=1), **dict.fromkeys(NODES, b.stop))
    for name, file in files.items():
        simulated[name].disk.spoiled = file
        simulated[name].disk.commit = 50
    return simulated


def with_an_old_database_and_newer_logs():
    simulated = spoiled(node1="database", node2="log", node3="database")
    simulated["node2"].disk.commit = 30
    return simulated


def test_status_leads_through_the_confirmation_of_a_salvage():
    simulated = with_an_old_database_and_newer_logs()
    (error,) = diagnose(simulated).errors
    assert "On node2: Its log is damaged." in error.cause and error.fix is None
    asked = restore_in(error.remedy).run(simulated)
    assert asked.end == "refused" and "with the later entries in the log of node1" in asked.message
    assert simulated.servers[0].running and not any(machine.aside for machine in simulated.machines)
    result = restore_in(asked.message).run(simulated)
    assert "Fetch a copy of the log from node1 and node3" in result.titles
    assert_restored_from(simulated, result, "node2")


def test_a_salvage_needs_permission_even_if_it_loses_nothing():
    simulated = spoiled(**dict.fromkeys(NODES, "log"))
    refused = play(simulated, "restore", **AUTO)
    assert refused.end == "refused" and simulated.servers[0].running
    assert_restored_from(simulated, restore_in(refused.message).run(simulated), "node1")


def test_a_sound_survivor_that_is_behind_catches_up_from_a_damaged_members_log():
    simulated = spoiled(node1="database", node2="database")
    simulated["node3"].disk.commit = 40
    assert_restored_from(simulated, play(simulated, "restore", **AUTO), "node3")


def test_a_salvage_resumes_wherever_it_is_killed():
    for simulated in killed_anywhere(with_an_old_database_and_newer_logs(), "restore", **AUTO, **LOSS):
        assert simulated.takes_writes(simulated.raft) and simulated.raft.keys == "precious"


def test_check_mode_forecasts_a_salvage_and_tries_nothing():
    fresh_ca = pki.new_ca(pki.new_key(), NOW)
    variables = {"etcd_restore_survivor": "auto"}
    world = observe(with_an_old_database_and_newer_logs(), "restore", variables, check_mode=True, fresh_ca=fresh_ca)
    with pytest.raises(Refusal, match="A salvage would begin with /var/lib/etcd/member/snap/db on node2"):
        make_plan(world)


@pytest.mark.parametrize("word", ["address", "id"])
def test_the_survivor_can_be_named_as_any_other_job_takes_a_member(word):
    simulated = inject_faults(build(3), node1=b.stop, node3=b.stop)
    survivor = simulated["node2"]
    named = survivor.address if word == "address" else survivor.disk.member_id
    result = play(simulated, "restore", etcd_restore_survivor=named, etcd_restore_confirm="c1")
    assert_restored_from(simulated, result, "node2")
