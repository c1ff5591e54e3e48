"""The defaults of a new cluster, the way there for an older one, and the guards on who can connect."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.compaction import RETENTION
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.corruption_checks import GATES, INITIAL_CHECK
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.tls.peer_names import (
    ALLOWED_CN,
    ALLOWED_HOSTNAME,
    PEER_NAME,
)
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.playbook import killed_anywhere, play

LIMITING = {"etcd_settings": {ALLOWED_HOSTNAME: PEER_NAME}}


def created(size=3, **variables):
    simulated = build(0, empty=size)
    assert play(simulated, "cluster", etcd_bootstrap_size=size, **variables).end == "done"
    return simulated


def finding(simulated, code, **variables):
    return next((one for one in diagnose(simulated, with_all=True, **variables).findings if one.code == code), None)


def assert_peers_alone_are_admitted(simulated):
    for machine in simulated.machines:
        assert machine.running[ALLOWED_HOSTNAME] == PEER_NAME
        assert pki.read_all(machine.certificate("PEER_"))[0].covers(PEER_NAME)
        assert not pki.read_all(machine.certificate())[0].covers(PEER_NAME)


def test_a_creation_that_is_killed_anywhere_ends_with_every_default():
    for simulated in killed_anywhere(build(0, empty=2), "cluster", etcd_bootstrap_size=2):
        assert_peers_alone_are_admitted(simulated)
        assert {(one.running[RETENTION], one.running[INITIAL_CHECK]) for one in simulated.machines} == {("1h", "true")}


def test_the_operators_settings_come_first():
    simulated = created(etcd_settings={RETENTION: "24h", INITIAL_CHECK: None, ALLOWED_CN: "ours"})
    for machine in simulated.machines:
        assert machine.running[RETENTION] == "24h"
        assert not {INITIAL_CHECK, ALLOWED_HOSTNAME} & set(machine.running)
        assert pki.read_all(machine.certificate("PEER_"))[0].common_name == "ours"


def test_an_old_etcd_on_a_host_is_replaced_for_a_new_cluster_and_kept_for_an_old_one():
    simulated = build(0, empty=2)
    simulated["node1"].binary = "3.4.23"
    result = play(simulated, "cluster", etcd_bootstrap_size=2)
    assert any("etcd 3.4.23 is too old to be safe" in warning for warning in result.warnings)
    assert not finding(simulated, "old-version")

    simulated = build(1, empty=1, version="3.4.23")
    simulated["node2"].binary = "3.4.23"
    assert play(simulated, "cluster").end == "done"
    assert simulated["node2"].running_version == "3.4.23"


def test_an_upgrade_to_feature_gates_keeps_the_checks():
    simulated = created(etcd_version="3.5.36")
    assert play(simulated, "upgrade", etcd_version="3.6.17").end == "done"
    for machine in simulated.machines:
        assert machine.running[GATES] == "InitialCorruptCheck=true,CompactHashCheck=true"
        assert not [key for key in machine.running if "EXPERIMENTAL" in key]


def test_the_fix_for_an_open_peer_port_gives_all_certificates_before_any_restart():
    simulated = build(3, servers=1, tls=True)
    result = run_fix(simulated, finding(simulated, "peer-port-open"))
    verbs = [title.split()[0] for title in result.titles if title.startswith(("Renew", "Restart"))]
    assert verbs == ["Renew", "Renew", "Restart", "Restart", "Restart"]
    assert_peers_alone_are_admitted(simulated)
    assert not finding(simulated, "peer-port-open")


def test_a_small_cluster_is_told_of_the_pause():
    opened = finding(build(1, tls=True), "peer-port-open")
    assert opened.fix is None
    assert "etcd_allow_downtime=true" in opened.remedy


@pytest.mark.parametrize(
    ("job", "faults", "settings", "message"),
    [
        ("restart", {}, {}, "would shut this member out"),
        ("cluster", {"node3": b.cut_ssh}, {}, "cannot be checked"),
        ("cluster", {}, {ALLOWED_CN: "ours"}, "does not start with both"),
    ],
)
def test_no_member_is_restarted_with_a_list_that_would_shut_another_out(job, faults, settings, message):
    simulated = inject_faults(build(3, tls=True), **faults)
    result = play(simulated, job, etcd_settings={**LIMITING["etcd_settings"], **settings})
    assert message in result.message
    assert [machine.starts for machine in simulated.machines] == [1, 1, 1]


def test_the_move_to_tls_limits_the_peers_and_its_cancellation_takes_that_back():
    simulated = build(3)
    before = [dict(machine.settings) for machine in simulated.machines]
    assert run_fix(simulated, finding(simulated, "plain-http")).end == "done"
    assert_peers_alone_are_admitted(simulated)
    assert play(simulated, "enable_tls", etcd_abandon=True).end == "done"
    assert [machine.settings for machine in simulated.machines] == before


def test_growth_does_not_open_an_etcd_on_localhost():
    simulated = build(0, empty=2)
    b.found_alone(simulated, simulated["node1"], keys="precious", address="localhost")
    simulated.raft = simulated["node1"].raft
    simulated.let_time_pass()
    result = play(simulated, "cluster", etcd_allow_downtime=True)
    assert (result.end, result.titles) == ("refused", [])
    assert "anybody on the network" in result.message
    assert "etcd_tls=disabled" in finding(simulated, "localhost-peer-url").remedy
