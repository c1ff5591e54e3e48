"""The planner over generated clusters and faults. The simulation's judge watches every moment of every run.

QUORATE_SEEDS=2000 runs more cases, and QUORATE_KILLS=1000 kills each run at every moment.
"""

import os
import random
from collections import Counter

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.clients import apiservers
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.membership import bootstrap, growth, removal
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.roll import pause
from support.simulation.building import build, inject_faults, power_off
from support.simulation.cases import JOBS, generate
from support.simulation.playbook import play

SEEDS = int(os.environ.get("QUORATE_SEEDS", "30"))
KILLS = int(os.environ.get("QUORATE_KILLS", "3"))


def state_of(simulated):
    """All that an operator would call the result. IDs and tokens are drawn anew by each run."""
    state = {server.name + " API": (server.running, set(server.endpoints)) for server in simulated.servers}
    for machine in simulated.machines:
        entry = machine.raft.entries.get(machine.disk.member_id) if machine.disk else None
        settings = {key: value for key, value in machine.settings.items() if key != "ETCD_INITIAL_CLUSTER_TOKEN"}
        settings["ETCD_INITIAL_CLUSTER"] = {
            item.partition("=")[2] for item in settings.get("ETCD_INITIAL_CLUSTER", "").split(",")
        }
        process = machine.up and (machine.running_version, machine.running.get("ETCD_SNAPSHOT_COUNT"))
        data = machine.disk and (machine.raft.keys, machine.raft.full, machine.disk.wasteful)
        state[machine.name] = (entry, process, data, machine.enabled, settings, machine.trusted.count("BEGIN"))
    return state


def finish(case, simulated):
    """Only one step may fail: without quorum, nobody knows for sure who is a member until they are started."""
    guessing = simulated.raft and not simulated.has_quorum(simulated.raft)
    result = case.play(simulated)
    if result.end == "failed":
        assert guessing and result.titles[-1].startswith("Wait until"), result
        result = case.play(simulated)
    return result


def check(case):
    """Returns how the run ends if nothing interrupts it."""
    whole = case.simulated.copy()
    result = finish(case, whole)
    if result.end != "done" or not result.titles:
        return result.end if result.end != "done" else "idle"
    expected = state_of(whole)
    if case.job != "restart":
        again = case.play(whole)
        assert (again.end, again.titles) == ("done", []), f"a finished job is not safe to launch again: {again}"
    moments = range(1, result.moments + 1)
    for moment in random.Random(case.story).sample(moments, min(KILLS, len(moments))):
        simulated = case.simulated.copy()
        killed = case.play(simulated, kill_at=moment)
        resumed = finish(case, simulated)
        if resumed.end == "refused" and not simulated.has_quorum(simulated.raft):
            # One of one or two voters was down at that moment. The refusal names `cluster`, which starts it.
            assert "quorate.etcd.cluster" in resumed.message, resumed.message
            play(simulated, "cluster", kill_before="Check the ports", **case.variables)
            assert simulated.has_quorum(simulated.raft)
            assert finish(case, simulated).end == "done"
            continue
        assert resumed.end == "done", f"killed at {moment} in {killed.titles}: {resumed.message}"
        assert state_of(simulated) == expected, f"killed at {moment} in {killed.titles}, then {resumed.titles}"
    return "done"


def check_all(job, seeds):
    ends = Counter()
    for seed in range(seeds):
        case = generate(job, seed)
        try:
            ends[check(case)] += 1
        except Exception as error:
            error.add_note(case.story)
            raise
    return ends


@pytest.mark.parametrize("job", JOBS)
def test_the_safety_rules_hold_and_a_killed_run_resumes(job):
    ends = check_all(job, SEEDS)
    # A planner that refused everything would be safe too.
    assert ends["done"] >= SEEDS // 5, ends
    assert ends["refused"], ends


@pytest.mark.parametrize(
    ("module", "rule", "broken", "job", "verdict"),
    [
        (pause, "restart_refusal", lambda *_: "", "restart", "quorum is lost"),
        (removal, "removal_refusal", lambda *_: "", "remove", "quorum is lost"),
        (growth, "reasons_not_to_join", lambda *_: [], "cluster", "set aside unasked"),
        (apiservers, "using", lambda *_: [], "remove", "loses its last endpoint"),
    ],
)
def test_a_broken_rule_is_caught(monkeypatch, module, rule, broken, job, verdict):
    monkeypatch.setattr(module, rule, broken)
    verdicts = (verdict_on(generate(job, seed)) for seed in range(500))
    assert any(verdict in found for found in verdicts)


def verdict_on(case):
    try:
        case.play(case.simulated)
    except AssertionError as error:
        return str(error)
    return ""


def test_a_second_cluster_is_caught(monkeypatch):
    monkeypatch.setattr(bootstrap, "_require_permission", lambda *_: None)
    monkeypatch.setattr(bootstrap, "_require_no_clients", lambda *_: None)
    simulated = inject_faults(build(1, empty=1), node1=power_off)
    simulated["node1"].in_inventory = False
    with pytest.raises(AssertionError, match="a second cluster is founded"):
        play(simulated, "cluster")
