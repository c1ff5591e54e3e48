"""A rotation is cancelled or says why it no longer can, and an expired CA is replaced."""

import pytest
from support.simulation.building import PKI, build
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.hosts import trusts
from support.simulation.playbook import play

ABANDON, FINISH, PAUSE = {"etcd_abandon": True}, {"etcd_rotate_ca_finish": True}, {"etcd_allow_downtime": True}


def killed_at_every_moment(simulated, **variables):
    for moment in range(1, play(simulated.copy(), "rotate_ca", **variables).moments + 1):
        killed = simulated.copy()
        play(killed, "rotate_ca", kill_at=moment, **variables)
        yield moment, killed


def secured(**more):
    simulated = build(3, servers=1, tls=True, **more)
    return simulated, simulated["node1"].trusted


def assert_on_one_ca(simulated, ca, moment=None):
    for machine in simulated.machines:
        assert machine.up and machine.trusted == machine.pems[f"{PKI}/ca.crt"] == ca, moment
        assert trusts(ca, machine.certificate()) and trusts(ca, machine.certificate("PEER_")), moment
    for server in simulated.servers:
        assert all(simulated.answering(server, url) for url in server.endpoints), moment
        assert server.pems[server.ca_file] == ca, moment
    assert not diagnose(simulated).findings, moment


def test_the_first_run_is_cancelled_wherever_it_was_killed():
    whole, old = secured()
    for moment, simulated in killed_at_every_moment(whole):
        result = play(simulated, "rotate_ca", **ABANDON)
        assert result.end == "done", (moment, result)
        assert_on_one_ca(simulated, old, moment)


def test_cancelling_is_resumed_wherever_it_is_killed():
    trusted, old = secured()
    play(trusted, "rotate_ca")
    for moment, simulated in killed_at_every_moment(trusted, **ABANDON):
        # While it is unfinished, `status` advises a run with no etcd_abandon, which must go on cancelling it.
        under_way = any(finding.code == "rotation-unfinished" for finding in diagnose(simulated).findings)
        result = play(simulated, "rotate_ca", **({} if under_way and moment % 2 else ABANDON))
        assert result.end == "done", (moment, result)
        assert_on_one_ca(simulated, old, moment)


def test_a_rotation_that_drops_the_old_ca_is_finished_and_not_cancelled():
    simulated, old = secured()
    play(simulated, "rotate_ca")
    play(simulated, "rotate_ca", kill_before="Renew", **FINISH)
    refused = play(simulated, "rotate_ca", **ABANDON)
    assert not refused.titles and "can no longer be cancelled" in refused.message
    assert commands_in(refused.message)[0].run(simulated).end == "done"
    assert simulated["node1"].trusted != old
    assert_on_one_ca(simulated, simulated["node1"].trusted)


@pytest.mark.parametrize("runs", [(), ({}, FINISH)], ids=["never begun", "finished"])
def test_with_no_rotation_under_way_there_is_none_to_cancel(runs):
    simulated, _ = secured()
    for variables in runs:
        play(simulated, "rotate_ca", **variables)
    result = play(simulated, "rotate_ca", **ABANDON)
    assert (result.end, result.titles) == ("done", [])
    assert "nothing to cancel" in result.warnings[0]


def test_an_expired_ca_is_replaced_only_with_consent_to_the_pause():
    simulated, _ = secured(expired=True)
    (error,) = diagnose(simulated).errors
    refused = play(simulated, "rotate_ca")
    assert error.fix is None and not refused.titles
    assert commands_in(refused.message) == commands_in(error.remedy)
    assert commands_in(error.remedy)[0].run(simulated).end == "done"
    assert_on_one_ca(simulated, simulated["node1"].trusted)


def test_the_advice_finishes_the_replacement_of_an_expired_ca_wherever_it_is_killed():
    expired, old = secured(expired=True)
    for moment, simulated in killed_at_every_moment(expired, **PAUSE):
        for finding in diagnose(simulated).findings[:1]:
            assert finding.code == "ca-expired", (moment, finding)
            assert commands_in(finding.remedy)[0].run(simulated).end == "done", (moment, finding)
        assert old not in simulated["node1"].trusted, moment
        assert_on_one_ca(simulated, simulated["node1"].trusted, moment)


def test_the_command_that_ends_the_first_run_finishes_the_rotation_of_a_single_member():
    simulated = build(1, tls=True)
    first = play(simulated, "rotate_ca", **PAUSE)
    (finish,) = [command for command in commands_in(" ".join(first.warnings)) if command.job == "rotate_ca"]
    assert finish.run(simulated).end == "done"
    assert simulated["node1"].trusted.count("BEGIN") == 1
