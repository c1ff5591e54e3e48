"""The table of unfinished work, and what one job does after another that has not ended."""

from dataclasses import replace
from typing import get_args

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import RotationPhase
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.unfinished import (
    AuthenticationPhase,
    Phase,
    find_unfinished,
)
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning import admission
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.admit import SETTLERS
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from support.simulation import building as b
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.interrupted import RUNS, before_the_kill, killed_at
from support.simulation.observation import PROGRAM, observe
from support.simulation.playbook import play
from support.simulation.recovery import Operator
from support.simulation.sickness import HARMFUL_SETTING

PHASES = [phase for kind in get_args(Phase) for phase in kind if phase is not RotationPhase.FINISHED]


def every_kill(name):
    simulated, run, moments = before_the_kill(name)
    return (killed_at(simulated, run, moment) for moment in range(1, moments + 1))


def unfinished(simulated):
    world = observe(simulated, "status", {})
    return [work.phase for work in find_unfinished(world, place_hosts(world))]


def first_kill_in(name, phase):
    return next(one for one in every_kill(name) if any(found is phase for found in unfinished(one)))


def finding(simulated, code):
    (found,) = [one for one in diagnose(simulated).findings if one.code == code]
    return found


@pytest.mark.parametrize("phase", PHASES, ids=lambda phase: f"{type(phase).__name__}.{phase.name}")
def test_the_table_has_one_cell_for_each_phase_and_job(phase):
    row = admission.row_of(phase)
    assert sorted(job for job, _ in row.cells) == sorted(
        (*JOBS, admission.REPLACE_EXPIRED_CA, admission.RESET_PASSWORD)
    )
    if row.settle or row.settle_without_start:
        assert type(phase) in SETTLERS


@pytest.mark.parametrize(
    "name", ["harmful setting", "maintain", "remove", "leave kubeadm", "rotate", "finish rotation", "enable TLS"]
)
def test_a_restore_does_with_unfinished_work_what_the_table_says(name):
    seen = []
    for simulated in every_kill(name):
        phases = unfinished(simulated)
        if not phases or phases in seen:
            continue
        seen.append(phases)
        simulated.harmful = ()
        variables = {**RUNS["restore"].variables, "etcd_leave_kubeadm": name == "leave kubeadm"}
        result = replace(RUNS["restore"], variables=variables).play(simulated)
        assert result.end == "done", result
        carried = [phase for phase in phases if admission.row_of(phase).in_restore is admission.InRestore.CARRIED_OVER]
        assert unfinished(simulated) == carried
    assert seen


@pytest.mark.parametrize("name", ["finish rotation", "cancel rotation"])
@pytest.mark.parametrize("away", [None, b.cut_ssh])
def test_an_api_server_keeps_a_ca_as_long_as_a_member_serves_it(name, away):
    for simulated in every_kill(name):
        if away:
            away(simulated, simulated["node3"])
        play(simulated, "cluster")
        (server,) = simulated.servers
        for machine in simulated.machines[:3]:
            assert pki.issuer_of(machine.certificate(), server.pems[server.ca_file]), machine.name


def test_a_ca_leaves_the_api_server_in_the_end():
    simulated = first_kill_in("finish rotation", RotationPhase.FINISHING)
    assert play(simulated, "cluster").end == "done"
    operator = Operator(simulated)
    operator.follow_the_fixes()
    assert len(operator.results) == 1
    (server,) = simulated.servers
    assert len(pki.read_all(server.pems[server.ca_file])) == 1


@pytest.mark.parametrize("second", ["remove", "replace", "defrag"])
def test_a_trial_is_settled_before_another_member_is_taken_out(second):
    on_trial = [one for one in every_kill("harmful setting") if one["node2"].up and one.shuts_out(one["node2"])]
    assert on_trial
    for simulated in on_trial:
        members = set(simulated.raft.entries)
        result = RUNS[second].play(simulated)
        assert not any(HARMFUL_SETTING in machine.settings.items() for machine in simulated.machines)
        assert not any(machine.trial for machine in simulated.machines)
        if result.end == "failed":
            assert set(simulated.raft.entries) == members
            assert RUNS[second].play(simulated).end == "done"


@pytest.mark.parametrize(("job", "variables"), [("remove", {"etcd_remove": "nod3"}), ("replace", {}), ("upgrade", {})])
def test_a_mistake_in_the_variables_is_refused_before_a_trial_is_settled(job, variables):
    simulated = next(one for one in every_kill("harmful setting") if one["node2"].trial)
    result = play(simulated, job, **variables)
    assert (result.end, result.titles) == ("refused", [])


def test_a_host_that_joins_during_the_move_to_tls_gets_its_address_in_its_peer_certificate():
    joined_with_one = 0
    for simulated in every_kill("enable TLS"):
        play(simulated, "cluster")
        joiner = simulated["node4"]
        if joiner.disk and joiner.certificate("PEER_"):
            joined_with_one += 1
            assert pki.read_all(joiner.certificate("PEER_"))[0].covers(joiner.address)
    assert joined_with_one


def test_a_rotation_that_is_being_cancelled_is_not_finished():
    simulated = first_kill_in("cancel rotation", RotationPhase.CANCELLING)
    result = RUNS["finish rotation"].play(simulated)
    assert (result.end, result.titles) == ("refused", [])
    (cancel,) = commands_in(result.message)
    assert cancel.run(simulated).end == "done"
    assert not unfinished(simulated)


@pytest.mark.parametrize(("name", "code"), [("rotate", "rotation-unfinished"), ("enable TLS", "tls-unfinished")])
def test_the_printed_cancellation_works_also_with_two_members(name, code):
    simulated, run, _ = before_the_kill(name)
    assert run.play(simulated).end == "done"
    assert RUNS["remove"].play(simulated).end == "done"
    cancel = commands_in(finding(simulated, code).remedy)[-1]
    assert cancel.variables["etcd_abandon"] == "true"
    assert cancel.run(simulated).end == "done"
    assert not unfinished(simulated)


def test_while_leaving_kubeadm_upgrade_and_status_give_one_advice():
    simulated = b.build_stacked(3, empty=1)
    assert RUNS["leave kubeadm"].play(simulated).end == "done"
    simulated["node4"].binary = "3.5.32"
    simulated.start(simulated["node4"])
    simulated.let_time_pass()
    result = RUNS["upgrade"].play(simulated)
    assert (result.end, result.message) == ("refused", str(finding(simulated, "leaving-kubeadm")))
    findings = diagnose(simulated).findings
    assert "mixed-versions" in [one.code for one in findings]
    assert not [one for one in findings if "`kubeadm " in one.remedy]
    (finish,) = commands_in(result.message)
    assert replace(finish, variables={**finish.variables, "etcd_allow_downtime": True}).run(simulated).end == "done"
    assert RUNS["upgrade"].play(simulated, etcd_allow_downtime=True).end == "done"


@pytest.mark.parametrize("is_back", [False, True])
def test_an_interrupted_maintenance_is_a_finding_until_either_printed_way_is_taken(is_back):
    simulated = next(one for one in every_kill("maintain") if one["node2"].suspended and not one["node2"].up)
    if is_back:
        simulated.start(simulated["node2"])
        simulated.let_time_pass()
    found = finding(simulated, "maintenance-unfinished")
    assert found.host == "node2"
    for way in (commands_in(found.remedy)[0].run, RUNS["maintain"].play):
        copy = simulated.copy()
        assert way(copy).end == "done"
        assert copy["node2"].up
        assert not unfinished(copy)


def test_an_earlier_backup_timer_is_updated_before_it_can_meet_a_record_of_format_2():
    simulated = b.build(3)
    assert play(simulated, "cluster", etcd_backup_schedule="hourly").end == "done"
    for machine in simulated.machines:
        machine.backups = replace(machine.backups, program="an earlier release's")
    for moment in range(1, play(simulated.copy(), "enable_tls").moments + 1, 3):
        for machine in killed_at(simulated, RUNS["enable TLS"], moment).machines:
            assert machine.record.format == 1 or machine.backups.program == PROGRAM
    assert play(simulated, "enable_tls").end == "done"
    assert [machine.record.format for machine in simulated.machines] == [2, 2, 2]


@pytest.mark.parametrize(
    ("phase", "way", "is_on"), [("OFF", 0, True), ("OFF", 1, False), ("UNPROVED", 0, True), ("UNPROVED", 1, False)]
)
def test_unproved_authentication_is_a_finding_until_either_printed_way_is_taken(phase, way, is_on):
    simulated = first_kill_in("turn authentication on", AuthenticationPhase[phase])
    command = commands_in(finding(simulated, "authentication-unfinished").remedy)[way]
    assert command.run(simulated).end == "done"
    assert (simulated.raft.accounts.enabled, unfinished(simulated)) == (is_on, [])
