"""Going to an older etcd, and what becomes of the settings in both directions."""

import json
import re

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.state import record
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.corruption_checks import GATES, INITIAL_CHECK
from support.simulation import building as b
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import play

DOWN = {"etcd_version": "3.5.36", "etcd_allow_downgrade": True}
GATE = {GATES: "InitialCorruptCheck=true"}


def cluster(version, settings=(), members=3, **options):
    return b.restart_with(b.build(members, version=version, **options), settings)


def versions(simulated):
    members = [machine for machine in simulated.machines if machine.disk]
    return {version for machine in members for version in (machine.binary, machine.running_version)}


def findings(simulated, code, **variables):
    return [finding for finding in diagnose(simulated, **variables).findings if finding.code == code]


def every_kill(simulated, **variables):
    for moment in range(1, play(simulated.copy(), "upgrade", **variables).moments + 1):
        killed = simulated.copy()
        assert play(killed, "upgrade", kill_at=moment, **variables).end == "killed"
        killed.let_time_pass()
        yield killed


def half_way():
    """One member runs 3.5, and two run 3.6."""
    for simulated in every_kill(cluster("3.6.17", GATE), **DOWN):
        if len(versions(simulated)) == 2 and all(machine.up and not machine.trial for machine in simulated.machines):
            return simulated
    raise AssertionError("No kill leaves the downgrade half done.")


def settings_in(message):
    return json.loads(re.search(r"`(\{.*?\})`", message).group(1))


@pytest.mark.parametrize("members", [1, 3])
@pytest.mark.parametrize(("version", "target"), [("3.5.36", "3.5.32"), ("3.6.17", "3.5.36"), ("3.7.4", "3.6.17")])
def test_the_refusal_prints_the_downgrade(version, target, members):
    simulated = cluster(version, members=members)
    refused = play(simulated, "upgrade", etcd_version=target)
    assert (refused.end, refused.titles) == ("refused", [])
    assert "restore" not in refused.message.lower()
    (command,) = commands_in(refused.message)
    assert command.run(simulated).end == "done"
    assert versions(simulated) == {target}
    assert command.run(simulated).titles == []


def test_the_snapshot_comes_first_then_one_member_and_the_leader_last():
    titles = play(cluster("3.6.17"), "upgrade", **DOWN).titles
    assert [" ".join(title.split()[:2]) for title in titles] == [
        *("Fetch etcd", "Take a", "Note the", "Enable the", "Wait until"),
        *("Downgrade node2", "Read and", "Keep etcd", "Downgrade node3", "Downgrade node1", "Wait until", "Note the"),
    ]


def test_neither_a_patch_nor_a_half_done_upgrade_needs_the_api():
    half_upgraded = cluster("3.5.36")
    half_upgraded["node2"].binary = "3.6.17"
    b.restart_with(half_upgraded, {})
    (mixed,) = findings(half_upgraded, "mixed-versions")
    going_down = commands_in(mixed.remedy)[1].run(half_upgraded)
    patch = play(cluster("3.6.17"), "upgrade", etcd_version="3.6.11", etcd_allow_downgrade=True)
    assert versions(half_upgraded) == {"3.5.36"}
    assert (going_down.end, patch.end) == ("done", "done")
    assert not [title for title in (*going_down.titles, *patch.titles) if title.startswith("Enable")]


def test_two_minors_down_take_two_runs():
    simulated = cluster("3.7.4")
    commands = commands_in(play(simulated, "upgrade", **DOWN).message)
    assert [command.variables["etcd_version"] for command in commands] == ["3.6", "3.5.36"]
    assert [command.run(simulated).end for command in commands] == ["done", "done"]
    assert versions(simulated) == {"3.5.36"}


def test_a_killed_downgrade_goes_on():
    for simulated in every_kill(cluster("3.6.17", GATE), **DOWN):
        assert play(simulated, "upgrade", **DOWN).end == "done"
        assert versions(simulated) == {"3.5.36"}
        assert all(machine.running[INITIAL_CHECK] == "true" for machine in simulated.machines)
        assert not simulated.raft.downgrade


@pytest.mark.parametrize("origin", ["3.5.36", "3.6.17"])
@pytest.mark.parametrize("way", [0, -1], ids=["go on", "cancel"])
def test_status_knows_a_killed_downgrade_and_both_of_its_ways_work(origin, way):
    followed = 0
    for simulated in every_kill(cluster(origin, GATE), etcd_version="3.5.32", etcd_allow_downgrade=True):
        if not all(machine.up for machine in simulated.machines):
            assert play(simulated, "cluster").end == "done"
        found = findings(simulated, "downgrade-unfinished")
        assert found or (len(versions(simulated)) == 1 and not simulated.raft.downgrade)
        if found:
            assert not findings(simulated, "mixed-versions")
            assert not findings(simulated, "settings-differ")
            command = commands_in(found[0].remedy)[way]
            assert command.run(simulated).end == "done"
            assert versions(simulated) == {origin if "etcd_abandon" in command.variables else "3.5.32"}
            assert not findings(simulated, "downgrade-unfinished")
            followed += 1
    assert followed > 5


@pytest.mark.parametrize(("variables", "version"), [({"etcd_abandon": True}, "3.6.17"), (DOWN, "3.5.36")])
def test_a_killed_cancellation_can_go_either_way(variables, version):
    for simulated in every_kill(half_way(), etcd_abandon=True):
        assert play(simulated, "upgrade", **variables).end == "done"
        assert versions(simulated) == {version}
        assert not simulated.raft.downgrade
        assert all((GATES in machine.running) == (version == "3.6.17") for machine in simulated.machines)


def test_it_is_too_late_to_cancel_once_all_members_have_the_older_minor():
    simulated = cluster("3.6.17")
    play(simulated, "upgrade", kill_before="Note the end", **DOWN)
    refused = play(simulated, "upgrade", etcd_abandon=True)
    assert (refused.end, refused.titles) == ("refused", [])
    (finish,) = commands_in(refused.message)
    assert finish.run(simulated).end == "done"
    assert not findings(simulated, "downgrade-unfinished")


def test_the_note_is_stored_in_the_first_format(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "STATE_FOLDER", str(tmp_path))
    noted = half_way()["node1"].record
    record.write_record("etcd", noted)
    assert record.read_record("etcd") == noted
    stored = json.loads((tmp_path / "etcd.json").read_text())
    assert (stored["format"], stored["downgrade"]) == (1, {"origin": "3.6.17", "target": "3.5.36"})


def test_a_finished_downgrade_leaves_nothing_to_cancel():
    result = play(cluster("3.5.36"), "upgrade", etcd_abandon=True)
    assert result.titles == []
    assert any("nothing to cancel" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("job", "variables"),
    [
        ("cluster", {}),
        ("replace", {"etcd_replace": "node3", "etcd_replace_force": True}),
        ("upgrade", {"etcd_version": "3.6.17"}),
    ],
)
def test_a_join_and_an_upgrade_wait_for_the_end_of_a_downgrade(job, variables):
    simulated = cluster("3.6.17", empty=1)
    simulated.raft.downgrade = "3.5"
    result = play(simulated, job, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert commands_in(result.message)[-1].run(simulated).end == "done"
    assert play(simulated, job, named=("node3",), **variables).end == "done"


def test_a_lost_member_does_not_keep_the_downgrade_from_being_cancelled():
    simulated = half_way()
    b.stop(simulated, simulated["node3"])
    result = play(simulated, "upgrade", etcd_abandon=True)
    assert not simulated.raft.downgrade
    (undone,) = result.undone
    assert play(simulated, "cluster").end == "done"
    assert commands_in(undone)[-1].run(simulated).end == "done"
    assert versions(simulated) == {"3.6.17"}


def test_a_gate_that_the_older_etcd_lacks_is_refused():
    result = play(cluster("3.6.17", {GATES: "SetMemberLocalAddr=true"}), "upgrade", **DOWN)
    assert (result.end, result.titles) == ("refused", [])
    assert "nothing like the feature gate SetMemberLocalAddr" in result.message


@pytest.mark.parametrize(
    ("held", "variables", "coming"),
    [
        ({INITIAL_CHECK: "true"}, {"etcd_version": "3.7.4"}, GATE),
        (GATE, DOWN, {INITIAL_CHECK: "true"}),
    ],
    ids=["up", "down"],
)
def test_a_setting_of_the_inventory_gets_its_other_form_before_the_run(held, variables, coming):
    simulated = cluster("3.6.17", held)
    refused = play(simulated, "upgrade", etcd_settings=held, **variables)
    assert (refused.end, refused.titles) == ("refused", [])
    settings = settings_in(refused.message)
    assert play(simulated, "upgrade", etcd_settings=settings, **variables).end == "done"
    for machine in simulated.machines:
        assert {key: machine.running[key] for key in (INITIAL_CHECK, GATES) if key in machine.running} == coming
    assert play(simulated, "cluster", etcd_settings=settings).titles == []


def test_36_takes_the_old_form_that_the_inventory_holds():
    held = {INITIAL_CHECK: "true"}
    simulated = cluster("3.5.36", held)
    assert play(simulated, "upgrade", etcd_version="3.6.17", etcd_settings=held).end == "done"
    assert play(simulated, "cluster", etcd_settings=held).titles == []
