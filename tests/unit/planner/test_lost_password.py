"""A lost password is reset by the command that `status` prints, and never without consent."""

from dataclasses import replace

import pytest
from support.simulation import building as b
from support.simulation.authentication import User
from support.simulation.building import LOGIN, NO_LOGIN, build, build_stacked, inject_faults
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import killed_anywhere, play

NEW = "tr0ub4dor"
RESET = {"etcd_auth_reset_password": "true"}
PAUSE = {"etcd_allow_downtime": "true"}


def lost(simulated):
    """The inventory already has the password that root is to get."""
    simulated.variables["etcd_auth_password"] = NEW
    return simulated


def without_ca_key(simulated):
    for machine in simulated.machines:
        del machine.keys[f"{b.PKI}/ca.key"]
    return simulated


def password_of_root(simulated):
    return simulated.raft.accounts.users["root"].password


def starts(simulated):
    return [machine.starts for machine in simulated.machines]


def printed(simulated):
    (error,) = diagnose(simulated).errors
    assert (error.code, error.fix) == ("access-denied", None)
    assert NEW not in error.remedy
    (command,) = commands_in(error.remedy)
    return command


@pytest.mark.parametrize(
    ("make", "variables", "restarted"),
    [
        (lambda: build(3, auth=True), RESET, 1),
        (lambda: build(2, auth=True), RESET | PAUSE, 1),
        (lambda: build(1, auth=True), RESET | PAUSE, 1),
        (lambda: build(3, servers=1, tls=True, auth=True), RESET, 0),
        (lambda: build(1, tls=True, auth=True), RESET, 0),
        (lambda: without_ca_key(build(3, servers=1, tls=True, auth=True)), RESET, 1),
        (lambda: build_stacked(1, auth=True), RESET, 0),
    ],
    ids=["http", "two", "one", "tls", "one with tls", "no key of the CA", "stacked"],
)
def test_the_printed_command_sets_the_new_password(make, variables, restarted):
    simulated = lost(make())
    before = starts(simulated)
    command = printed(simulated)
    assert command.variables == variables
    assert command.run(simulated).end == "done"
    assert password_of_root(simulated) == NEW and simulated.raft.accounts.enabled
    assert sum(old != new for old, new in zip(before, starts(simulated), strict=True)) == restarted
    assert diagnose(simulated).codes == []

    before = starts(simulated)
    assert command.run(simulated).end == "done"
    assert starts(simulated) == before


@pytest.mark.parametrize(
    ("job", "variables", "text"),
    [
        ("access", {}, "authentication rejected this run"),
        ("access", PAUSE, "authentication rejected this run"),
        ("cluster", RESET, "authentication rejected this run"),
        ("restart", RESET, "authentication rejected this run"),
        ("access", RESET | NO_LOGIN, "needs the new login"),
        ("access", RESET | {"etcd_users": [{"name": "root", "password": "a third"}]}, "another password"),
    ],
)
def test_nothing_else_resets_it(job, variables, text):
    simulated = lost(build(3, auth=True))
    result = play(simulated, job, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert text in result.message
    assert password_of_root(simulated) == LOGIN["etcd_auth_password"]


@pytest.mark.parametrize("tls", [False, True])
def test_a_killed_reset_can_be_repeated(tls):
    for simulated in killed_anywhere(lost(build(3, tls=tls, auth=True)), "access", **RESET):
        assert password_of_root(simulated) == NEW
        # A member that the kill has left stopped is the only thing that may be left to do.
        assert play(simulated, "cluster").end == "done"
        assert diagnose(simulated).codes == []


def test_with_a_member_gone_the_pause_needs_consent():
    simulated = lost(inject_faults(build(3, auth=True), node3=b.power_off))
    refused = play(simulated, "access", **RESET)
    assert (refused.end, refused.titles) == ("refused", [])
    command = printed(simulated)
    assert command.variables == RESET | PAUSE
    assert command.run(simulated).end == "done"
    assert password_of_root(simulated) == NEW


def test_a_stopped_member_is_used_so_that_no_other_has_to_stop():
    simulated = lost(inject_faults(build(3, auth=True), node3=b.stop))
    before = starts(simulated)
    assert printed(simulated).run(simulated).end == "done"
    assert starts(simulated)[:2] == before[:2]
    assert diagnose(simulated).codes == []


def test_an_edit_that_waits_for_a_restart_stays_out_of_force():
    simulated = lost(build(3, auth=True))
    for name in ("node2", "node3"):
        simulated[name].settings["ETCD_SNAPSHOT_COUNT"] = "5000"
    assert printed(simulated).run(simulated).end == "done"
    assert not any("ETCD_SNAPSHOT_COUNT" in machine.running for machine in simulated.machines)


def test_an_open_trial_does_not_block_the_reset():
    simulated = build(3, auth=True)
    settings = {"ETCD_SNAPSHOT_COUNT": 5000}
    assert play(simulated, "cluster", kill_before="Keep", etcd_settings=settings).end == "killed"
    assert any(machine.trial for machine in simulated.machines)
    assert printed(lost(simulated)).run(simulated).end == "done"
    assert password_of_root(simulated) == NEW
    assert not any(machine.trial for machine in simulated.machines)


def test_stacked_members_need_the_key_of_the_ca():
    simulated = build_stacked(3, auth=True)
    first = simulated.machines[0]
    ca = {"etcd_ca_cert": first.trusted, "etcd_ca_key": first.keys[f"{b.PKI}/ca.key"]}
    (error,) = diagnose(lost(without_ca_key(simulated))).errors
    assert commands_in(error.remedy) == [] and "etcd_ca_key" in error.remedy
    assert "etcd_ca_key" in play(simulated, "access", **RESET).message
    assert play(simulated, "access", **RESET, **ca).end == "done"
    assert password_of_root(simulated) == NEW


def test_the_backup_timer_gets_the_new_password():
    simulated = build(3, auth=True)
    play(simulated, "backup", etcd_backup_schedule="daily")
    assert printed(lost(simulated)).run(simulated).end == "done"
    assert {machine.timer_login.password for machine in simulated.machines} == {NEW}


def test_it_is_also_set_where_a_certificate_lets_the_run_in():
    simulated = lost(build(3, tls=True, auth=True))
    for machine in simulated.machines:
        b.certify(machine, "server", machine.trusted, machine.keys[f"{b.PKI}/ca.key"], [machine.address], user="root")
    assert play(simulated, "access").end == "done"
    assert password_of_root(simulated) == LOGIN["etcd_auth_password"]
    assert play(simulated, "access", **RESET).end == "done"
    assert password_of_root(simulated) == NEW


def test_an_applications_password_is_not_reset():
    simulated = lost(build(3, auth=True))
    users = {**simulated.raft.accounts.users, "app": User("its own")}
    simulated.raft.accounts = replace(simulated.raft.accounts, users=users)
    assert play(simulated, "access", **RESET, etcd_auth_user="app").end == "failed"
    assert simulated.raft.accounts.users == users
