"""No decision depends on the words of a step's title or of a refusal."""

import itertools

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.cycles import digest_of
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.core.steps import Step
from support.simulation import playbook
from support.simulation.building import build, inject_faults, power_off, wipe
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.observation import SNAPSHOT


def reword(monkeypatch):
    """Give each step and each reason a text that no other has, and that says nothing."""
    numbers = itertools.count()
    make_step = Step.__init__
    make_refusal = Refusal.__init__

    def step(self, *arguments, **keywords):
        make_step(self, *arguments, **keywords)
        object.__setattr__(self, "title", f"Step {next(numbers)}")

    def refusal(self, *reasons, **keywords):
        make_refusal(self, *(f"Reason {next(numbers)}" for _ in reasons), **keywords)

    monkeypatch.setattr(Step, "__init__", step)
    monkeypatch.setattr(Refusal, "__init__", refusal)


def operations_of(simulated, job, variables):
    """How the run ends, and the hosts and operations of each of its rounds."""
    make_plan = playbook.make_plan
    rounds = []

    def recording(world):
        plan = make_plan(world)
        rounds.append(digest_of(world, plan))
        return plan

    named = variables.get("etcd_replace") or variables.get("etcd_remove") or ()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(playbook, "make_plan", recording)
        result = playbook.play(simulated.copy(), job, named=named, **variables)
    return result, rounds


def growth():
    return build(1, empty=2, servers=1, tls=True), "cluster", {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": "5000"}}


def replacement():
    return inject_faults(build(3, servers=1, tls=True), node2=wipe), "replace", {"etcd_replace": ["node2"]}


def forced_replacement():
    return build(3, servers=1, tls=True), "replace", {"etcd_replace": ["node1", "node2"], "etcd_replace_force": True}


def maintenance():
    return build(3, servers=1), "maintain", {"etcd_maintain_reboot": True}


def compaction():
    simulated = build(3)
    simulated["node2"].disk.wasteful = True
    return simulated, "defrag", {"etcd_defrag_compact": True}


def removal():
    return build(5, servers=1, tls=True), "remove", {"etcd_remove": ["node4", "node5"]}


def restore_from_a_snapshot():
    simulated = build(3, servers=1, tls=True)
    return simulated, "restore", {"etcd_restore_from": SNAPSHOT.path, "etcd_restore_confirm": [simulated.raft.id]}


def restore_from_a_survivor():
    simulated = inject_faults(build(3, servers=1), node2=wipe, node3=power_off)
    return simulated, "restore", {"etcd_restore_survivor": "auto", "etcd_restore_confirm": [simulated.raft.id]}


@pytest.mark.parametrize(
    "scene",
    [
        growth,
        replacement,
        forced_replacement,
        maintenance,
        compaction,
        removal,
        restore_from_a_snapshot,
        restore_from_a_survivor,
    ],
)
def test_a_run_with_other_titles_does_the_same(monkeypatch, scene):
    simulated, job, variables = scene()
    usual, usual_rounds = operations_of(simulated, job, variables)
    assert usual.end == "done", usual.message
    assert len(usual_rounds) > 1

    reword(monkeypatch)
    reworded, rounds = operations_of(simulated, job, variables)
    assert not set(reworded.titles) & set(usual.titles)
    assert (reworded.end, rounds) == ("done", usual_rounds)
    assert (reworded.warnings, reworded.undone) == (usual.warnings, usual.undone)


def owed_restart():
    simulated = build(2)
    simulated["node1"].settings["ETCD_SNAPSHOT_COUNT"] = "5000"
    return simulated, "restart-owed"


def join_without_learners():
    return build(1, empty=1, version="3.3.27"), "not-joined"


@pytest.mark.parametrize("scene", [owed_restart, join_without_learners])
def test_status_asks_for_the_same_consent_whatever_the_refusals_say(monkeypatch, scene):
    simulated, code = scene()
    usual = diagnose(simulated).findings
    (finding,) = (finding for finding in usual if finding.code == code)
    assert finding.fix is None
    assert [command.variables for command in commands_in(finding.remedy)] == [{"etcd_allow_downtime": "true"}]

    reword(monkeypatch)
    assert diagnose(simulated).findings == usual
