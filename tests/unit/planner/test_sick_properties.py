"""The diagnosis and the cures over generated sick clusters, judged from the simulation's truth.

QUORATE_SICK_SEEDS=5000 runs more cases.
"""

import dataclasses
import os
from collections import Counter

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.rules import members
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts import health
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning import consent
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.jobs import replace
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.jobs.restore import first_round, restore
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.observation import SNAPSHOT
from support.simulation.playbook import play
from support.simulation.sickness import sick_cluster
from support.simulation.signs import signs_of_quorum, unjudged

SEEDS = int(os.environ.get("QUORATE_SICK_SEEDS", "150"))
SOURCES = ({"etcd_restore_survivor": "auto", "etcd_restore_allow_loss": True}, {"etcd_restore_from": SNAPSHOT.path})


def no_second_cluster(simulated):
    """The simulation's judge gives the verdict, as the restore goes ahead."""
    if not simulated.has_quorum(simulated.raft) or not signs_of_quorum(simulated):
        return False
    for source in SOURCES:
        play(simulated.copy(), "restore", kill_before="Join", **_confirmed(source))
    return True


def no_false_loss_of_quorum(simulated):
    raft = simulated.raft
    if not simulated.takes_writes(raft) or not any(machine.in_reach for machine in simulated.quorum_of(raft)):
        return False
    diagnosis = diagnose(simulated)
    lost = diagnosis.cluster.quorum == "no" or any(finding.code == "no-quorum" for finding in diagnosis.findings)
    assert not lost, "a cluster that takes writes is reported to have no quorum"
    return True


def no_unknown_member_is_given_up(simulated):
    unknown = unjudged(simulated)
    if not unknown:
        return False
    clear = simulated.copy()
    for machine in clear.machines:
        machine.obscured = ""
    words = {"restore", *(word for machine in unknown for word in (machine.name, machine.disk.member_id))}
    needless = _given_up(simulated) & words
    assert not needless or needless <= _given_up(clear), f"the advice gives up what could not be judged: {needless}"
    for machine in unknown[:2]:
        play(simulated.copy(), "replace", named=[machine.name], etcd_replace=machine.name)
    return True


def the_advice_leads_somewhere(simulated):
    followed = []
    while any(machine.in_reach for machine in simulated.machines):
        first = next(iter(diagnose(simulated).errors), None)
        if not first or not first.fix:
            break
        assert len(followed) < 3, f"the advice does not end: {followed}, and then {first}"
        result = run_fix(simulated, first)
        followed.append((str(first), result.end, result.message))
        # `cluster` starts the members that bring quorum back, and then stops at a member that needs `replace`.
        has_cured = first.code == "no-quorum" and result.titles and simulated.has_quorum(simulated.raft)
        assert result.end != "refused" or has_cured, f"the advice is refused: {followed}"
    return bool(followed)


def _confirmed(source):
    return {**source, "etcd_restore_confirm": "c1"}


def _given_up(simulated):
    """The words for the members that a finding would remove or replace, and `restore` if one advises that."""
    words = set()
    for finding in diagnose(simulated).findings:
        words |= {"restore"} if "quorate.etcd.restore" in finding.remedy else set()
        for command in commands_in(finding.remedy):
            words.update(*(command.variables.get(name, "").split(",") for name in ("etcd_remove", "etcd_replace")))
    return words


def check_all(check, seeds):
    applied = Counter()
    for seed in range(seeds):
        simulated, story = sick_cluster(seed)
        try:
            applied[check(simulated)] += 1
        except Exception as error:
            error.add_note(story)
            raise
    return applied


@pytest.mark.parametrize(
    "check", [no_second_cluster, no_false_loss_of_quorum, no_unknown_member_is_given_up, the_advice_leads_somewhere]
)
def test_a_property_holds(check):
    applied = check_all(check, SEEDS)
    assert applied[True] >= SEEDS // 6, applied


def _seen_quorum(cluster):
    return "yes" if cluster.has_quorum else "no"


def _removal_for_all(world, placement, member, place, of_health=members._of_health):
    remedy = members.command("remove", world, etcd_remove=member.id)
    return [dataclasses.replace(finding, remedy=remedy) for finding in of_health(world, placement, member, place)]


@pytest.mark.parametrize(
    ("owner", "rule", "broken", "check", "verdict"),
    [
        (restore, "require_no_majority", lambda *_: None, no_second_cluster, "beside a live majority"),
        (first_round, "require_stoppable", lambda *_: None, no_second_cluster, "beside a live majority"),
        (health, "_by_apiservers", lambda *_: "", no_second_cluster, "api1 sees it"),
        (Cluster, "quorum", property(_seen_quorum), no_false_loss_of_quorum, "reported to have no quorum"),
        (replace, "_require_judged", lambda *_: None, no_unknown_member_is_given_up, "removed, and could not be"),
        (members, "_of_health", _removal_for_all, no_unknown_member_is_given_up, "the advice gives up"),
        (consent, "_refusal", lambda *_: "", the_advice_leads_somewhere, "the advice is refused"),
        (replace, "_disarm", lambda *_: None, the_advice_leads_somewhere, "the advice does not end"),
    ],
)
def test_a_broken_rule_is_caught(monkeypatch, owner, rule, broken, check, verdict):
    monkeypatch.setattr(owner, rule, broken)
    with pytest.raises(AssertionError, match=verdict):
        check_all(check, 1000)
