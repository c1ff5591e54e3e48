"""The barrier between turns, and the lock's protocol."""

import re
import time
from pathlib import Path

import pytest
from ansible import constants
from ansible_collections.quorate.etcd.plugins.module_utils._base.poll import attempts
from ansible_collections.quorate.etcd.plugins.module_utils._model.lock import LockClaim
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal, RefusalCode
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine import key_store
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job import Job
from support.engine import Hosts, Play

OTHER = LockClaim("other", "somebody else's run", 60)
NO_WAIT = {"etcd_lock_wait": 0}


@pytest.fixture
def hosts(monkeypatch, tmp_path):
    monkeypatch.setattr("ansible.constants.DEFAULT_LOCAL_TMP", str(tmp_path))
    return Hosts(monkeypatch, tmp_path)


def test_a_job_that_the_engine_has_never_heard_of_runs_in_turn_and_under_the_lock(hosts):
    play = Play(hosts).until("Change a")
    assert (hosts.locked(), hosts.changed) == (["a", "b", "c"], [])
    assert play.end().failures == {}
    assert (hosts.locked(), hosts.changed) == ([], ["a", "b", "c"])


def test_the_lock_needs_no_second_observation_if_nobody_has_held_it_since_the_first(hosts):
    hosts.on("b").take("etcd", OTHER)
    hosts.on("b").release("etcd", OTHER)
    assert Play(hosts).until("Change a").titles.count("Observe") == 1
    assert hosts.locked() == ["a", "b", "c"]


def test_after_another_runs_work_the_first_host_is_locked_alone_and_the_plan_is_made_again(hosts):
    play = Play(hosts).until("Take the lock")
    hosts.on("b").take("etcd", OTHER)
    hosts.changed.append("b")
    hosts.on("b").release("etcd", OTHER)
    play.until("Take the lock on a first").until("Observe")
    assert hosts.locked() == ["a"]
    play.end()
    assert "Change b" not in play.titles
    assert hosts.changed == ["b", "a", "c"]


def test_a_run_with_nothing_to_do_calls_each_host_once_and_takes_no_lock(hosts):
    hosts.changed += hosts.names
    hosts.on("a").take("etcd", OTHER)
    play = Play(hosts, NO_WAIT).end()
    assert (play.failures, hosts.calls) == ({}, ["a", "b", "c"])
    assert [hosts.on(name).read_lock("etcd").token for name in hosts.names] == ["other", "", ""]


@pytest.mark.parametrize("how", ["check mode", "a job that does not lock"])
def test_some_runs_pass_another_runs_lock(hosts, how):
    hosts.on("a").take("etcd", OTHER)
    if how != "check mode":
        hosts.define(Job(hosts.plan, locks=False))
    play = Play(hosts, NO_WAIT, check_mode=how == "check mode").end()
    assert "Change c" in play.titles
    assert hosts.changed == ([] if how == "check mode" else ["a", "b", "c"])
    assert [hosts.on(name).read_lock("etcd").token for name in hosts.names] == ["other", "", ""]


@pytest.mark.parametrize(("failing", "changed"), [("a", []), ("b", ["a"]), ("c", ["a", "b"])])
def test_no_host_goes_on_after_a_failed_step_and_all_let_go_of_the_lock(hosts, failing, changed):
    hosts.failing.add(failing)
    play = Play(hosts).end()
    stopped = dict.fromkeys(hosts.names, f"The run stops, because it failed on {failing}. See above.")
    assert play.failures == {**stopped, failing: "The disk is full."}
    assert (hosts.changed, hosts.locked()) == (changed, [])


def test_a_host_that_is_lost_in_its_step_stops_the_others(hosts):
    play = Play(hosts).until("Change b")
    hosts.down.add("b")
    assert "The host was lost during this step" in play.end().failures["b"]
    assert play.failures["c"] == "The run stops, because it failed on b. See above."
    assert (hosts.changed, hosts.locked()) == (["a"], ["b"])


def test_an_earlier_runs_mark_does_not_pass_the_barrier(hosts):
    first = Play(hosts).end()
    hosts.changed.clear()
    second = Play(hosts).until("Change a")
    # As in a playbook that includes the role twice, and whose first host drops out before the second run's step.
    second._registered["a"]["__etcd_turn"] = first._registered["a"]["__etcd_turn"]
    second.failures["a"] = "dropped out"
    assert second.end().failures["b"] == "The run stops, because it failed on a. See above."
    assert hosts.changed == []


def test_a_dead_host_is_dialled_once_and_blocks_nothing(hosts):
    hosts.down.add("a")
    assert Play(hosts).end().failures == {}
    assert (hosts.changed, hosts.calls.count("a")) == (["b", "c"], 1)


@pytest.mark.parametrize("holder", ["a", "c"])
def test_a_lock_on_any_host_refuses_the_run_and_names_its_holder(hosts, holder):
    hosts.on(holder).take("etcd", OTHER)
    play = Play(hosts, NO_WAIT).end()
    assert play.lines[0].startswith(f"{holder}: The cluster is locked by somebody else's run.")
    assert (hosts.changed, hosts.locked()) == ([], [holder])


def test_a_dead_runs_lock_is_waited_out(hosts):
    hosts.on("b").take("etcd", LockClaim("dead", "a dead run", 60))
    play = Play(hosts).until("Wait for the lock, held by a dead run")
    hosts.on("b").take("etcd", LockClaim("dead", "a dead run", 0.1))
    assert play.end().failures == {}
    assert hosts.changed == ["a", "b", "c"]


@pytest.mark.parametrize("head_start", range(8))
def test_of_two_runs_at_once_each_step_is_taken_by_one(hosts, head_start):
    runs = [Play(hosts, NO_WAIT), Play(hosts, NO_WAIT)]
    for _ in range(head_start):
        runs[0].step()
    while any([run.step() for run in runs]):  # noqa: C419
        pass
    assert hosts.changed == ["a", "b", "c"]
    assert [run.failures for run in runs] == [{}, {}]
    assert hosts.locked() == []


def test_a_run_that_finds_a_later_host_locked_lets_go_of_its_own(hosts):
    play = Play(hosts).until("Take the lock")
    hosts.on("c").take("etcd", OTHER)
    play.until("Wait for the lock, held by somebody else's run")
    assert (hosts.locked(), hosts.changed) == (["c"], [])
    hosts.on("c").release("etcd", OTHER)
    assert play.end().failures == {}
    assert hosts.changed == ["a", "b", "c"]


def test_a_run_whose_lock_was_taken_over_changes_nothing_more(hosts):
    play = Play(hosts).until("Change b")
    own = hosts.on("b").read_lock("etcd")
    hosts.on("b").release("etcd", LockClaim(own.token, own.holder, 0))
    assert hosts.on("b").take("etcd", OTHER)
    assert "This run has lost its lock: somebody else's run has taken it" in play.end().failures["b"]
    assert hosts.changed == ["a"]
    assert hosts.on("b").read_lock("etcd").token == "other"


def test_a_lapsed_lock_that_nobody_took_is_renewed(hosts):
    play = Play(hosts).until("Change b")
    own = hosts.on("b").read_lock("etcd")
    hosts.on("b").release("etcd", LockClaim(own.token, own.holder, 0))
    assert play.end().failures == {}
    assert hosts.changed == ["a", "b", "c"]


def test_a_lock_is_kept_fresh_while_work_lasts(hosts):
    lock, claim = hosts.on("a"), LockClaim("mine", "this run", 0.2)
    lock.take("etcd", claim)
    first = lock.read_lock("etcd").seconds_left + time.monotonic()
    with lock.held("etcd", claim):
        assert any(
            lock.read_lock("etcd").seconds_left + time.monotonic() > first + 0.3 and lock.read_lock("etcd").seconds_left
            for _ in attempts(10)
        )


def test_a_refusal_under_the_lock_lets_go_of_it(hosts):
    def plan(world, placement):
        if hosts.locked():
            raise Refusal("a: The cluster has changed.", code=RefusalCode.UNHEALTHY)
        return hosts.plan(world, placement)

    hosts.define(Job(plan))
    assert Play(hosts).end().lines == ["a: The cluster has changed.", "Refused. Nothing was changed."]
    assert hosts.locked() == []


def test_a_step_that_is_undone_each_time_is_not_repeated_for_ever(hosts):
    hosts.forgetful.add("c")
    assert "Something undoes them" in Play(hosts).end().lines[0]
    assert (hosts.changed, hosts.locked()) == (["a", "b", "c"], [])


@pytest.mark.parametrize("strategy", ["free", "ansible.builtin.host_pinned", "mitogen_free", "mitogen_host_pinned"])
def test_a_strategy_in_which_hosts_take_no_turns_is_refused(hosts, strategy):
    play = Play(hosts, strategy=strategy).end()
    assert "hosts cannot be changed one at a time" in play.lines[0]
    assert hosts.changed == []


def test_no_result_opens_the_keys_that_a_killed_run_has_left(hosts):
    play = Play(hosts).until("Change b")
    (token,) = set(re.findall(r'"token": "(\w+)"', play.registered))
    (stored,) = Path(constants.DEFAULT_LOCAL_TMP).glob(f"quorate-{token}-{'?' * 64}")
    assert b"PRIVATE KEY" in key_store._CIPHER.decrypt(stored.read_bytes())
    assert "PRIVATE KEY" not in play.registered
    # A key of 32 bytes, in hexadecimal or in base64.
    assert not re.findall(r"[0-9a-f]{64}|[\w+/-]{43}=", play.registered)
