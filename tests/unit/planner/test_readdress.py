"""New addresses in the simulation, whose judge fails a run that loses quorum or an API server's last endpoint."""

import copy
import itertools

import pytest
from support.simulation import building as b
from support.simulation.diagnosis import diagnose
from support.simulation.hosts import CLIENT_URLS
from support.simulation.interrupted import NEW_ADDRESSES
from support.simulation.playbook import killed_anywhere, play
from support.simulation.recovery import Operator, assert_healthy

OLD = {f"node{number}": f"192.0.2.{number}" for number in (1, 2, 3)}


def assert_at(simulated, addresses, member_ids):
    assert_healthy(simulated)
    assert list(simulated.raft.entries) == member_ids
    assert not any(machine.aside or machine.routes for machine in simulated.machines)
    for name, address in addresses.items():
        machine = simulated[name]
        assert simulated.raft.entries[machine.disk.member_id].peer_url.endswith(f"//{address}:2380")
        urls = [url for key, value in machine.running.items() if key.endswith("_URLS") for url in value.split(",")]
        assert {url.split("/")[-1].split(":")[0] for url in urls} - {"127.0.0.1"} == {address}
    endpoints = {machine.running[CLIENT_URLS] for machine in simulated.machines if machine.up}
    assert all(set(server.endpoints) == endpoints for server in simulated.servers if not simulated.machines[0].stacked)
    assert not [one for one in diagnose(simulated).findings if one.code in ("moved", "readdress-unfinished")]


def refused(simulated, *texts, job="readdress", **variables):
    result = play(simulated, job, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert all(text in result.message for text in texts), result.message


@pytest.mark.parametrize("tls", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_planned_move_that_is_killed_anywhere_goes_on(tls):
    simulated = b.plan_move(b.build(3, servers=1, tls=tls), **NEW_ADDRESSES)
    member_ids = list(simulated.raft.entries)
    for world in killed_anywhere(simulated, "readdress"):
        assert_at(world, NEW_ADDRESSES, member_ids)


def test_the_api_server_restarts_once_and_a_second_run_does_nothing():
    simulated = b.plan_move(b.build(3, servers=1, tls=True), **NEW_ADDRESSES)
    assert sum(title.startswith("Point the API server") for title in play(simulated, "readdress").titles) == 1
    assert play(simulated, "readdress").titles == []


@pytest.mark.slow
def test_a_move_goes_on_without_its_variable_and_goes_back_with_the_old_address():
    simulated = b.plan_move(b.build(3, servers=1, tls=True), **NEW_ADDRESSES)
    member_ids = list(simulated.raft.entries)
    for moment in range(12, play(simulated.copy(), "readdress").moments, 3):
        for addresses in (OLD, NEW_ADDRESSES):
            world = simulated.copy()
            play(world, "readdress", kill_at=moment)
            if not any(machine.record.unfinished_address_move for machine in world.machines):
                continue
            for name, address in OLD.items():
                world[name].variables = {"etcd_address": address} if addresses is OLD else {}
            assert play(world, "readdress").end == "done", moment
            assert_at(world, addresses, member_ids)


@pytest.mark.parametrize("tls", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("addresses", list(itertools.permutations([*OLD.values(), "192.0.2.101", "192.0.2.102"], 3)))
def test_following_status_mends_any_assignment_of_old_and_new_addresses(tls, addresses):
    simulated = b.build(3, servers=1, tls=tls)
    member_ids = list(simulated.raft.entries)
    moved = {name: address for name, address in zip(OLD, addresses, strict=True) if address != OLD[name]}
    b.boot_at(simulated, **moved)
    errors = diagnose(simulated).errors
    assert [(error.code, error.host) for error in errors] == [("moved", name) for name in moved]
    operator = Operator(simulated)
    operator.follow_the_fixes()
    assert len(operator.results) <= 1
    assert_at(simulated, moved, member_ids)


@pytest.mark.slow
@pytest.mark.parametrize("addresses", [NEW_ADDRESSES, {"node1": OLD["node2"], "node2": OLD["node1"]}])
@pytest.mark.parametrize("build", [lambda: b.build(3, servers=1, tls=True, auth=True), lambda: b.build_stacked(3)])
def test_a_move_without_quorum_that_is_killed_anywhere_goes_on_also_after_a_power_cut(build, addresses):
    simulated = b.boot_at(build(), **addresses)
    member_ids = list(simulated.raft.entries)
    for moment, has_power_cut in itertools.product(range(1, play(simulated.copy(), "readdress").moments), (0, 1)):
        world = simulated.copy()
        play(world, "readdress", kill_at=moment)
        if has_power_cut:
            b.boot_at(world, **{machine.name: machine.address for machine in world.machines})
        Operator(world).follow_the_fixes()
        assert_at(world, addresses, member_ids)


def test_the_address_of_a_lost_host_can_be_taken_over():
    simulated = b.inject_faults(b.build(3, tls=True), node3=b.power_off)
    simulated["node3"].address = "192.0.2.103"
    member_ids = list(simulated.raft.entries)
    b.boot_at(simulated, node1=OLD["node3"], node2="192.0.2.102")
    result = play(simulated, "readdress")
    assert simulated.has_quorum(simulated.raft)
    assert "node3: The member was not checked for a new address" in " ".join(result.undone)
    b.power_on(simulated, simulated["node3"])
    Operator(simulated).follow_the_fixes()
    assert_at(simulated, {"node1": OLD["node3"], "node3": "192.0.2.103"}, member_ids)


@pytest.mark.parametrize("job", ["readdress", "cluster", "restart"])
@pytest.mark.parametrize(
    ("original", "named"),
    [(None, "node3 and node4"), (b.stop, "node3 and node4"), (b.unlist, "node4"), (b.cut_ssh, "node4")],
)
@pytest.mark.parametrize("listens_everywhere", [False, True])
def test_a_clone_is_not_taken_for_a_member_that_has_moved(job, original, named, listens_everywhere):
    simulated = b.build(3, empty=1)
    member, clone = simulated["node3"], simulated["node4"]
    clone.binary, clone.settings, clone.disk = member.binary, dict(member.settings), copy.copy(member.disk)
    if listens_everywhere:
        clone.settings["ETCD_LISTEN_PEER_URLS"] = "http://0.0.0.0:2380"
        clone.settings["ETCD_LISTEN_CLIENT_URLS"] = "http://0.0.0.0:2379"
    if original:
        original(simulated, member)
    diagnosis = diagnose(simulated)
    assert [(error.code, error.host) for error in diagnosis.errors] == [("duplicate-host", named)]
    assert not any("readdress" in finding.remedy for finding in diagnosis.findings)
    refused(simulated, diagnosis.errors[0].cause, job=job)


def test_a_minority_is_told_which_hosts_are_lost_and_not_that_it_is_lost_itself():
    simulated = b.inject_faults(b.build(3), node2=b.power_off, node3=b.power_off)
    b.boot_at(simulated, node1="192.0.2.101")
    (error,) = diagnose(simulated).errors
    assert error.code == "no-quorum"
    assert "Bring back node2 and node3." in error.remedy
    refused(simulated, "Bring back node2 and node3.")


@pytest.mark.parametrize("members", [1, 2])
def test_a_small_cluster_needs_consent_only_while_it_serves(members):
    addresses = dict(list(NEW_ADDRESSES.items())[:members])
    planned = b.plan_move(b.build(members, servers=1, tls=True), **addresses)
    member_ids = list(planned.raft.entries)
    refused(planned, "etcd_allow_downtime")
    assert play(planned, "readdress", etcd_allow_downtime=True).end == "done"
    assert_at(planned, addresses, member_ids)
    moved = b.boot_at(b.build(members, servers=1, tls=True), **addresses)
    assert play(moved, "readdress").end == "done"
    assert_at(moved, addresses, member_ids)


def test_an_address_that_the_host_lacks_is_refused_as_is_the_old_one_in_the_inventory():
    simulated = b.build(3)
    simulated["node1"].variables["etcd_address"] = "192.0.2.77"
    refused(simulated, "node1: etcd_address is 192.0.2.77, and this host has 192.0.2.1.")
    simulated["node1"].variables["etcd_address"] = OLD["node1"]
    b.boot_at(simulated, node1="192.0.2.101")
    (error,) = diagnose(simulated).errors
    assert (error.code, error.fix) == ("moved", None)
    refused(simulated, "node1: etcd_address is 192.0.2.1, and this host has 192.0.2.101.")


def test_old_urls_in_etcd_settings_are_refused():
    simulated = b.boot_at(b.build(3), node1="192.0.2.101")
    simulated["node1"].variables["etcd_settings"] = {CLIENT_URLS: "http://192.0.2.1:2379"}
    refused(simulated, f"node1: {CLIENT_URLS} in etcd_settings has the old address 192.0.2.1")


def test_a_member_is_not_opened_to_the_internet_unasked():
    simulated = b.boot_at(b.build(3), node1="192.1.2.3")
    refused(simulated, "node1: The member had 192.0.2.1", "Set etcd_address")
    simulated["node1"].variables["etcd_address"] = "192.1.2.3"
    assert play(simulated, "readdress").end == "done"


def test_without_the_key_of_the_ca_nothing_is_changed():
    simulated = b.boot_at(b.build(3, tls=True), **NEW_ADDRESSES)
    for machine in simulated.machines:
        del machine.keys[f"{b.PKI}/ca.key"]
    refused(simulated, "node1: /etc/etcd/pki/server.crt does not cover 192.0.2.101", "etcd_ca_key")


def test_the_old_addresses_stay_while_an_api_server_cannot_be_seen():
    simulated = b.plan_move(b.build(3, servers=1), **NEW_ADDRESSES)
    member_ids = list(simulated.raft.entries)
    simulated.servers[0].ssh = False
    assert "api1: This API server may still need the old addresses." in " ".join(play(simulated, "readdress").undone)
    assert simulated.is_served(simulated.servers[0])
    simulated.servers[0].ssh = True
    assert play(simulated, "readdress").undone == []
    assert_at(simulated, NEW_ADDRESSES, member_ids)


def test_a_learner_that_has_moved_joins_again():
    simulated = b.boot_at(b.inject_faults(b.build(4), node4=b.demote), node4="192.0.2.104")
    assert diagnose(simulated).errors[0].fix.job == "replace"
    assert "A learner's peer URL cannot be changed." in " ".join(play(simulated, "readdress").undone)


@pytest.mark.parametrize(
    ("job", "variables"),
    [
        ("restore", {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}),
        ("replace", {"etcd_replace": "node1"}),
    ],
)
def test_no_job_stops_anything_for_a_static_pod_that_would_not_start(job, variables):
    simulated = b.boot_at(b.build_stacked(1 if job == "restore" else 3), node1="192.0.2.101")
    refused(simulated, "which this host no longer has", "quorate.etcd.readdress", job=job, **variables)


def test_a_lone_member_that_serves_at_any_address_asks_for_consent_before_any_step():
    simulated = b.build(1)
    simulated["node1"].settings.update(
        ETCD_LISTEN_PEER_URLS="http://0.0.0.0:2380", ETCD_LISTEN_CLIENT_URLS="http://0.0.0.0:2379"
    )
    b.boot_at(simulated, node1="192.0.2.101")
    refused(simulated, "etcd_allow_downtime")
