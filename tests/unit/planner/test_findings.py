"""The order of the errors, and one error for each cause."""

from typing import get_args

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.findings import ERROR, ErrorCode
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import play


def everywhere(fault):
    return dict.fromkeys(("node1", "node2", "node3"), fault)


def fill(simulated, machine):
    machine.raft.full = True


@pytest.mark.parametrize(
    ("faults", "code", "host", "job"),
    [
        ({"node3": b.stop}, "member-down", "node3", "cluster"),
        ({"node3": s.freeze}, "member-down", "node3", "restart"),
        ({"node3": s.tear_the_log}, "member-down", "node3", "replace"),
        ({"node3": b.power_off}, "member-down", "node3", None),
        ({"node3": b.wipe}, "lost-data", "node3", "replace"),
        ({"node3": b.damage}, "lost-data", "node3", "replace"),
        ({"node3": b.remove_by_hand}, "removed-member", "node3", "replace"),
        ({"node3": s.drop_incoming}, "blocked-peer-port", "node3", None),
        ({"node3": s.alter_a_value}, "data-differs", "node3", "replace"),
        ({"node3": s.raise_corrupt}, "data-differs", "node3", "replace"),
        ({"node1": s.raise_corrupt}, "data-differs", "node1", "replace"),
        ({"node3": s.raise_corrupt_against_nobody}, "data-differs", "node3", "replace"),
        ({"node1": fill}, "alarm", "node1", "defrag"),
        ({"node2": b.stop, "node3": b.stop}, "no-quorum", "etcd", "cluster"),
        ({"node2": b.stop, "node3": b.wipe}, "no-quorum", "etcd", "cluster"),
        ({"node2": b.power_off, "node3": b.power_off}, "no-quorum", "etcd", None),
        *((everywhere(fault), "health-unknown", "node1", None) for fault in s.OBSCURITIES),
    ],
)
def test_one_cause_gives_one_error(faults, code, host, job):
    errors = diagnose(inject_faults(build(3, servers=1), **faults)).errors
    assert [(error.code, error.host, error.fix and error.fix.job) for error in errors] == [(code, host, job)]


def test_causes_of_their_own_come_in_the_order_of_the_codes_and_before_all_warnings():
    simulated = inject_faults(build(7), node1=fill, node2=b.stop, node4=b.wipe, node6=s.alter_a_value)
    diagnosis = diagnose(simulated)
    assert diagnosis.codes == ["data-differs", "lost-data", "member-down", "alarm"]
    assert diagnosis.codes == sorted(diagnosis.codes, key=get_args(ErrorCode).index)
    assert diagnosis.findings[:4] == diagnosis.errors


def test_an_effect_is_a_warning_that_names_its_cause_and_has_no_cure():
    findings = diagnose(inject_faults(build(3), node2=b.power_off, node3=b.power_off)).findings
    effects = [finding for finding in findings if finding.is_effect]
    assert [effect.host for effect in effects] == ["node1", "node2", "node3"]
    assert all(effect.severity != ERROR and not effect.fix and "no-quorum" in effect.remedy for effect in effects)
    assert [command.job for finding in findings for command in commands_in(finding.remedy)] == ["restore"]


def test_an_interrupted_restore_explains_the_stopped_members():
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Start the restored", etcd_restore_from="/a.db", etcd_restore_confirm="c1")
    assert diagnose(simulated).codes == ["restore-unfinished"]


def test_an_expired_ca_explains_the_certificates_and_the_unknown_members():
    assert diagnose(build(3, servers=1, tls=True, expired=True)).codes == ["ca-expired"]
