"""The jobs on a cluster with authentication: they work with the login, and change nothing without it."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import UNPROVED
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.jobs.access import access
from support.simulation import building as b
from support.simulation.authentication import User
from support.simulation.building import LOGIN, NO_LOGIN, build, inject_faults
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.observation import SNAPSHOT
from support.simulation.playbook import killed_anywhere, play
from support.simulation.survey import Surveys

TURN_ON = {**LOGIN, "etcd_auth_enabled": True}
RESTORE = {"etcd_restore_from": SNAPSHOT.path, "etcd_restore_confirm": "c1"}
WRONG_PASSWORD = {"etcd_auth_password": "another"}
JOBS = {
    "access": {"etcd_users": [{"name": "app", "password": "of the application"}]},
    "backup": {},
    "cluster": {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 5000}},
    "maintain": {"etcd_maintain_reboot": True},
    "remove": {"etcd_remove": "node3"},
    "replace": {"etcd_replace": "node3", "etcd_replace_force": True},
    "restart": {},
    "rotate_ca": {},
    "upgrade": {"etcd_version": "3.5.32"},
}


def secured(**more):
    return build(3, servers=1, tls=True, auth=True, **more)


def change_the_password_of_root(simulated):
    users = {**simulated.raft.accounts.users, "root": User("another", ("root",))}
    simulated.raft.accounts = replace(simulated.raft.accounts, users=users)
    simulated.variables.update(WRONG_PASSWORD)
    simulated.let_time_pass()


@pytest.mark.parametrize("job", JOBS)
def test_a_job_needs_the_login(job):
    simulated = secured()
    for login in (NO_LOGIN, WRONG_PASSWORD):
        refused = play(simulated, job, named=["node3"], **JOBS[job], **login)
        assert (refused.end, refused.titles) == ("refused", [])
        assert "authentication rejected this run" in refused.message
    done = play(simulated, job, named=["node3"], **JOBS[job])
    assert done.end == "done" and done.titles, done
    assert simulated.raft.accounts.enabled and simulated.is_served(simulated.servers[0])


def test_a_step_without_the_login_fails(monkeypatch):
    monkeypatch.setattr(Surveys, "is_denied", lambda *_: False)
    result = play(secured(), "restart", **NO_LOGIN)
    assert (result.end, result.message) == ("failed", "etcd rejects this run's login.")


def test_status_reports_a_missing_login():
    assert diagnose(secured()).codes == []
    assert diagnose(secured(), **NO_LOGIN).codes == ["access-denied"]


def test_a_members_certificate_can_stand_in_for_the_login():
    simulated = secured()
    for machine in simulated.machines:
        b.certify(machine, "server", machine.trusted, machine.keys[f"{b.PKI}/ca.key"], [machine.address], user="root")
    assert play(simulated, "restart", **NO_LOGIN).end == "done"


def test_authentication_is_turned_on_wherever_the_run_is_killed():
    for simulated in killed_anywhere(build(3, servers=1, tls=True), "access", **TURN_ON):
        accounts = simulated.raft.accounts
        assert accounts.enabled and UNPROVED not in accounts.roles
        assert sorted(accounts.users) == [b.API_SERVER_USER, "root"]
        assert diagnose(simulated, **LOGIN).codes == []


def test_an_api_server_needs_a_user_that_may_use_its_keys():
    simulated = secured()
    roles = [{"name": "kubernetes", "permissions": [{"prefix": "/registry/", "access": "readwrite"}]}]
    users = [{"name": b.API_SERVER_USER, "roles": ["kubernetes"]}]
    simulated.raft.accounts = replace(simulated.raft.accounts, users={"root": simulated.raft.accounts.users["root"]})
    assert diagnose(simulated).codes == ["apiserver-locked-out"]
    assert play(simulated, "access", etcd_roles=roles, etcd_users=users).end == "done"
    assert diagnose(simulated).codes == []


def test_an_api_server_that_is_locked_out_is_caught(monkeypatch):
    monkeypatch.setattr(access, "certificate_users", lambda *_: [])
    with pytest.raises(AssertionError, match="loses its last endpoint"):
        play(build(3, servers=1, tls=True), "access", **TURN_ON)


def test_the_schedule_gets_the_login_before_authentication_is_turned_on():
    simulated = build(3)
    play(simulated, "backup", etcd_backup_schedule="daily")
    assert play(simulated, "access", **TURN_ON).end == "done"
    assert diagnose(simulated, **LOGIN).findings == []


def test_the_fix_gives_the_schedule_a_changed_password():
    simulated = secured()
    play(simulated, "backup", etcd_backup_schedule="daily")
    change_the_password_of_root(simulated)
    (error,) = diagnose(simulated).errors
    assert (error.code, run_fix(simulated, error).end) == ("backup-stale", "done")
    assert diagnose(simulated).findings == []


def test_a_restore_brings_back_the_snapshots_passwords():
    simulated = secured()
    change_the_password_of_root(simulated)
    assert play(simulated, "restore", **RESTORE).end == "failed"
    assert simulated.raft.id == "c1" and all(machine.up for machine in simulated.machines)
    assert play(simulated, "restore", **RESTORE, **LOGIN).end == "done"
    assert diagnose(simulated).codes == ["access-denied"]
    assert diagnose(simulated, **LOGIN).codes == []


def test_a_snapshot_from_before_authentication_needs_consent():
    simulated = build(3)
    b.save_snapshot(simulated)
    play(simulated, "access", **TURN_ON)
    assert play(simulated, "restore", **RESTORE, **LOGIN).end == "refused"
    assert play(simulated, "restore", **RESTORE, **LOGIN, etcd_restore_allow_no_auth=True).end == "done"
    assert not simulated.raft.accounts.enabled


def test_a_survivor_keeps_the_accounts():
    simulated = inject_faults(secured(), node2=b.wipe, node3=b.wipe)
    before = simulated.raft.accounts
    assert play(simulated, "restore", etcd_restore_survivor="auto", etcd_restore_confirm="c1").end == "done"
    assert simulated.raft.id != "c1" and simulated.raft.accounts == before
    assert diagnose(simulated).codes == []
