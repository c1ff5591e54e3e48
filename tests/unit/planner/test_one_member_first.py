"""A change goes to one follower, and no further unless clients are served there."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation.building import PKI, build, certify, inject_faults, new_ca, stop
from support.simulation.diagnosis import diagnose
from support.simulation.hosts import NOW
from support.simulation.observation import observe
from support.simulation.playbook import play
from support.simulation.sickness import HARMFUL_SETTING

BAD = {"etcd_settings": dict([HARMFUL_SETTING])}


def threatened(members=3, everybody=True, **more):
    simulated = build(members, **more)
    simulated.harmful, simulated.harms_members_hosts = (HARMFUL_SETTING,), everybody
    return simulated


def harmed(simulated):
    return [m.name for m in simulated.machines if HARMFUL_SETTING in (*m.settings.items(), *(m.running or {}).items())]


@pytest.mark.parametrize(("job", "everybody"), [("cluster", True), ("cluster", False), ("restart", False)])
def test_a_bad_setting_reaches_one_follower_and_is_undone_wherever_the_run_is_killed(job, everybody):
    whole = threatened(3, everybody, servers=1)
    result = play(whole, job, **BAD)
    assert (result.end, harmed(whole)) == ("failed", [])
    assert [machine.starts for machine in whole.machines] == [1, 3, 1]
    for moment in range(1, result.moments + 1):
        simulated = threatened(3, everybody, servers=1)
        play(simulated, job, kill_at=moment, **BAD)
        assert harmed(simulated) in ([], ["node2"])
        assert play(simulated, job, **BAD).end == "failed"
        assert (harmed(simulated), [m.trial for m in simulated.machines]) == ([], [None] * 3)
        assert all(machine.up for machine in simulated.machines)


def test_a_bad_setting_reaches_no_joiner_and_no_member_that_is_only_started():
    growing, stopped = threatened(1, empty=2), inject_faults(threatened(), node3=stop)
    for simulated in (growing, stopped):
        assert play(simulated, "cluster", **BAD).end == "failed"
        assert (harmed(simulated), len(simulated.raft.voters)) == ([], 3)


@pytest.mark.parametrize("members", [1, 3])
def test_a_bad_setting_does_not_stay_on_a_cluster_that_was_stopped(members):
    simulated = threatened(members, everybody=False, servers=1)
    inject_faults(simulated, **dict.fromkeys((machine.name for machine in simulated.machines), stop))
    assert play(simulated, "cluster", etcd_allow_downtime=True, **BAD).end == "failed"
    assert harmed(simulated) == []


def test_a_stopped_cluster_of_one_gets_a_good_setting_with_no_further_pause():
    simulated = inject_faults(build(1), node1=stop)
    assert play(simulated, "cluster", etcd_settings={"ETCD_MAX_WALS": 9}).end == "done"
    assert (simulated["node1"].running["ETCD_MAX_WALS"], simulated["node1"].trial) == ("9", None)


def test_an_upgrade_that_is_taken_up_again_is_proved_again():
    simulated = build(3, version="3.4.23")
    simulated["node2"].binary = "3.5.30"
    simulated.start(simulated["node2"])
    simulated.let_time_pass()
    assert any(
        title.startswith("Keep etcd 3.5 on node3") for title in play(simulated, "upgrade", etcd_version="3.5").titles
    )


def test_each_value_is_proved_once():
    simulated = build(5)
    for machine, count in zip(simulated.machines, (1, 1, 2, 2, 2), strict=True):
        machine.variables = {"etcd_settings": {"ETCD_MAX_WALS": count}}
    titles = play(simulated, "cluster").titles
    assert [title.split()[5] for title in titles if title.startswith("Keep")] == ["node2", "node3"]


def test_a_restart_that_changes_nothing_needs_no_proof():
    assert {title.split()[0] for title in play(build(3, servers=1), "restart").titles} == {"Restart"}


def due(simulated):
    ca = simulated["node1"].pems[f"{PKI}/ca.crt"], simulated["node1"].keys[f"{PKI}/ca.key"]
    for machine in simulated.machines:
        certify(machine, "server", *ca, [machine.address], days=10, now=NOW - pki.DAY)
    return simulated


def test_certificates_are_valid_on_the_host_whose_clock_is_furthest_behind():
    simulated = due(build(3, tls=True))
    simulated["node3"].clock_offset = -3000
    assert play(simulated, "cluster").end == "done"
    assert all(pki.read_all(m.certificate())[0].not_before <= NOW - 3000 - 3599 for m in simulated.machines)


@pytest.mark.parametrize(("days", "cause"), [(-2, "is not valid before"), (800, "no new certificate would be valid")])
def test_a_clock_on_which_no_certificate_would_be_valid_is_refused(days, cause):
    simulated = due(build(3, tls=True))
    simulated["node3"].clock_offset = days * pki.DAY
    result = play(simulated, "cluster")
    assert (result.end, result.titles) == ("refused", [])
    assert result.message.startswith("node3: ") and cause in result.message


def foreign_ca_with_its_key_on_node2():
    """A CA that does not spread is like one that another installer has made."""
    simulated, key = build(3, tls=True), pki.new_key()
    ca = pki.new_ca(key, NOW, spreads=False)
    for machine in simulated.machines:
        machine.pems[f"{PKI}/ca.crt"] = ca
        del machine.keys[f"{PKI}/ca.key"]
        for stem in ("server", "peer"):
            certify(machine, stem, ca, key, [machine.address])
        simulated.start(machine)
    simulated["node2"].keys[f"{PKI}/ca-key.pem"] = key
    simulated.let_time_pass()
    return simulated


def ca_keys(simulated):
    return {
        (m.name, path): pki.public_half(key)
        for m in simulated.machines
        for path, key in m.keys.items()
        if "/ca" in path
    }


def test_a_rotation_leaves_the_key_where_the_old_one_was_wherever_it_is_killed():
    for moment in range(1, 60, 3):
        simulated = foreign_ca_with_its_key_on_node2()
        for variables in ({}, {"etcd_rotate_ca_finish": True}):
            if play(simulated, "rotate_ca", kill_at=moment, **variables).end == "killed":
                assert play(simulated, "rotate_ca", **variables).end == "done"
        assert play(simulated, "cluster").end == "done"
        (ca,) = pki.read_all(simulated["node1"].pems[f"{PKI}/ca.crt"])
        assert ca_keys(simulated) == {("node2", f"{PKI}/ca-key.pem"): ca.public_key}


def test_a_rotation_to_the_users_ca_leaves_no_key_that_does_not_match():
    simulated = foreign_ca_with_its_key_on_node2()
    given = dict(zip(("etcd_ca_cert", "etcd_ca_key"), new_ca(), strict=True))
    for variables in (given, {**given, "etcd_rotate_ca_finish": True}):
        assert play(simulated, "rotate_ca", **variables).end == "done"
    assert ca_keys(simulated) == {}


def test_status_names_a_member_that_advertises_loopback_alone():
    simulated, key = build(3), "ETCD_ADVERTISE_CLIENT_URLS"
    real, simulated["node2"].settings[key] = simulated["node2"].settings[key], "http://127.0.0.1:2379"
    simulated.start(simulated["node2"])
    simulated.let_time_pass()
    assert [(finding.code, finding.host) for finding in diagnose(simulated).findings] == [
        ("blocked-client-port", "node2")
    ]
    simulated["node2"].variables = {"etcd_settings": {key: real}}
    assert play(simulated, "cluster").end == "done"
    assert diagnose(simulated).findings == []


def test_an_upgrade_says_whose_version_counts():
    simulated = build(3, version="3.4.23")
    simulated["node1"].variables = {"etcd_version": "3.5"}
    simulated["node2"].variables = {"etcd_version": "3.5"}
    world = observe(simulated, "upgrade", {})
    plan = make_plan(replace(world, options=world.hosts[0].options))
    assert "node3: etcd_version is not 3.5 here, but the whole cluster is upgraded to that version." in plan.warnings


def test_a_rotation_keeps_the_clients_own_ca_and_puts_no_key_beside_etcdctls_copy():
    simulated, clients = build(3, tls=True), new_ca()
    for machine in simulated.machines:
        machine.pems[f"{PKI}/ca.crt"] += clients[0]
        machine.pems["/home/ca.crt"] = machine.pems[f"{PKI}/ca.crt"]
        certify(machine, "admin", *clients)
        machine.others = {
            "ETCDCTL_CACERT": "/home/ca.crt",
            "ETCDCTL_CERT": f"{PKI}/admin.crt",
            "ETCDCTL_KEY": f"{PKI}/admin.key",
        }
        simulated.start(machine)
    simulated.let_time_pass()
    admin = simulated["node1"].pems[f"{PKI}/admin.crt"]
    for variables in ({}, {"etcd_rotate_ca_finish": True}):
        assert play(simulated, "rotate_ca", **variables).end == "done"
    pems = simulated["node1"].pems
    assert pki.read_all(pems[f"{PKI}/ca.crt"])[1:] == pki.read_all(clients[0])
    assert (pems["/home/ca.crt"], pems[f"{PKI}/admin.crt"]) == (pems[f"{PKI}/ca.crt"], admin)
    assert {path for _, path in ca_keys(simulated)} == {f"{PKI}/ca.key"}


def test_a_joiner_gets_no_setting_that_only_a_failed_member_was_given():
    simulated = threatened(3, everybody=False, servers=1, empty=1)
    inject_faults(simulated, node1=stop)
    simulated["node1"].settings.update([HARMFUL_SETTING])
    assert play(simulated, "cluster", **BAD).end == "failed"
    assert (simulated["node4"].up, harmed(simulated)) == (True, ["node1"])
