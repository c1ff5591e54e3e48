"""The lock while the user's tasks last, and after a run has died during them."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.lock import LockClaim
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.controller import RunUserTasks
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.member import Configure
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.lock import playbook_process
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.core.steps import Plan, Step
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job import Job
from support.engine import Hosts, Play

OTHER = LockClaim("other", "somebody else's run", 60)
NO_WAIT = {"etcd_lock_wait": 0}


@pytest.fixture
def hosts(monkeypatch, tmp_path):
    monkeypatch.setattr("ansible.constants.DEFAULT_LOCAL_TMP", str(tmp_path))
    return Hosts(monkeypatch, tmp_path)


@pytest.fixture
def ended_process():
    with subprocess.Popen(["true"]) as process:
        pass
    process_table = playbook_process.own_name().rpartition(" ")[0]
    return f"{process_table} {process.pid}"


def test_another_host_keeps_the_lock_during_the_users_tasks_and_no_longer(hosts):
    steps = (Step("Reboot a", {"a": (RunUserTasks("", True),)}), Step("Change a", {"a": (Configure({}),)}))
    hosts.define(Job(lambda world, placement: Plan(steps)))

    def extended():
        return [name for name in hosts.names if hosts.on(name).read_lock("etcd").seconds_left > 3600]

    play = Play(hosts).until("Change a")
    assert extended() == ["c"]
    play.until("Observe")
    assert extended() == []
    assert hosts.locked() == ["a", "b", "c"]
    assert play.end().failures == {}
    assert hosts.locked() == []


def test_a_live_runs_lock_is_not_taken(hosts):
    hosts.on("c").extend("etcd", OTHER, playbook_process.own_name())
    assert Play(hosts, NO_WAIT).end().lines[0].startswith("c: The cluster is locked by somebody else's run.")
    assert hosts.changed == []


def test_the_lock_of_a_run_that_has_ended_on_this_controller_is_taken_at_once(hosts, ended_process):
    hosts.on("c").extend("etcd", OTHER, ended_process)
    assert Play(hosts, NO_WAIT).end().failures == {}
    assert hosts.changed == ["a", "b", "c"]
    assert hosts.locked() == []


@pytest.mark.parametrize("how", ["check mode", "a job that does not lock"])
def test_a_run_that_changes_nothing_leaves_a_dead_runs_lock(hosts, ended_process, how):
    hosts.on("c").extend("etcd", OTHER, ended_process)
    if how != "check mode":
        hosts.define(Job(hosts.plan, locks=False))
    Play(hosts, NO_WAIT, check_mode=how == "check mode").end()
    assert hosts.locked() == ["c"]


def test_another_controllers_lock_stays_until_the_printed_files_are_deleted(hosts, ended_process, capsys):
    hosts.on("c").extend("etcd", OTHER, f"another-{ended_process}")
    Play(hosts, NO_WAIT).end()
    assert hosts.changed == []
    (files,) = re.findall(r"free the lock on c with `sudo rm -f ([^`]*)`", capsys.readouterr().out)
    for path in shlex.split(files):
        os.unlink(path)
    Play(hosts, NO_WAIT).end()
    assert hosts.changed == ["a", "b", "c"]


def test_a_controller_that_cannot_name_its_processes_takes_none_for_ended(monkeypatch, ended_process):
    monkeypatch.setattr(playbook_process, "_process_table", lambda: "unknown")
    assert not playbook_process.has_ended(f"unknown {ended_process.split()[-1]}")


def test_only_an_extended_lock_outlasts_a_reboot(hosts, monkeypatch):
    lock = hosts.on("a")

    def reboot():
        shutil.rmtree(lock.RUN_FOLDER)
        monkeypatch.setattr(lock.time, "monotonic", lambda: 30)

    lock.extend("etcd", OTHER, "a process")
    reboot()
    assert not lock.take("etcd", LockClaim("second", "a second run", 60))
    lock.renew("etcd", OTHER)
    reboot()
    assert lock.read_lock("etcd").token == ""
