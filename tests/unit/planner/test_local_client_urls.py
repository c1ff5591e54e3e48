"""Members that advertise a client URL which leads every host to itself."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster, Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.quorum import restart_refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from support.simulation import building as b
from support.simulation.building import PKI, build
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.hosts import CLIENT_URLS
from support.simulation.observation import observe
from support.simulation.playbook import play

LISTEN = "ETCD_LISTEN_CLIENT_URLS"
LOOPBACK = "http://127.0.0.1:2379"


def advertising(simulated, url, listen=None, only=None):
    for machine in simulated.machines[:only]:
        machine.settings[CLIENT_URLS] = url
        machine.settings[LISTEN] = listen or machine.settings[LISTEN]
        simulated.start(machine)
    simulated.let_time_pass()
    return simulated


def warnings_of(simulated):
    return [finding for finding in diagnose(simulated).findings if finding.code == "blocked-client-port"]


def correct(simulated):
    """The simulation has no templates, so each host gets its part of the printed command as a variable of its own."""
    (command,) = commands_in(warnings_of(simulated)[0].remedy)
    variables = dict(command.variables)
    del variables["etcd_settings"]
    for name, settings in variables.pop("by_host").items():
        simulated[name].variables = {"etcd_settings": settings}
    return play(simulated, command.job, **variables)


@pytest.mark.parametrize(
    ("url", "listen", "expected"),
    [
        (LOOPBACK, "http://0.0.0.0:2379", {CLIENT_URLS: "http://192.0.2.1:2379"}),
        ("http://0.0.0.0:4001", "http://0.0.0.0:4001", {CLIENT_URLS: "http://192.0.2.1:4001"}),
        (LOOPBACK, f"{LOOPBACK},http://198.51.100.1:2379", {CLIENT_URLS: "http://198.51.100.1:2379"}),
        (
            "http://localhost:2379",
            LOOPBACK,
            {CLIENT_URLS: "http://192.0.2.1:2379", LISTEN: f"http://192.0.2.1:2379,{LOOPBACK}"},
        ),
    ],
)
def test_the_correction_names_only_the_members_and_settings_that_need_it(url, listen, expected):
    (warning,) = warnings_of(advertising(build(3), url, listen, only=1))
    assert commands_in(warning.remedy)[0].variables["by_host"] == {"node1": expected}
    assert ("plain HTTP" in warning.remedy) == (LISTEN in expected)


@pytest.mark.parametrize("members", [2, 3])
def test_the_correction_works_and_pauses_only_a_small_cluster(members):
    simulated = advertising(build(members), LOOPBACK, LOOPBACK)
    assert ("etcd_allow_downtime" in warnings_of(simulated)[0].remedy) == (members == 2)
    assert correct(simulated).end == "done"
    assert warnings_of(simulated) == []


def test_a_certificate_gets_the_address_before_its_member_restarts():
    simulated = advertising(build(3, tls=True), "https://127.0.0.1:2379")
    for machine in simulated.machines:
        b.certify(machine, "server", machine.pems[f"{PKI}/ca.crt"], machine.keys[f"{PKI}/ca.key"], ["127.0.0.1"])
    verbs = [title.split()[0] for title in correct(simulated).titles if title.startswith(("Renew", "Restart"))]
    assert verbs == ["Renew", "Renew", "Restart", "Restart", "Restart"]
    assert all(pki.read_all(machine.certificate())[0].covers(machine.address) for machine in simulated.machines)


def test_the_operator_is_told_if_the_inventory_would_bring_the_old_url_back():
    simulated = advertising(build(3), LOOPBACK)
    simulated.variables["etcd_settings"] = {CLIENT_URLS: LOOPBACK}
    assert "your own etcd_settings" in warnings_of(simulated)[0].remedy


def test_a_members_own_host_decides_that_it_is_down():
    simulated = advertising(build(3), LOOPBACK)
    b.stop(simulated, simulated["node3"])
    world = observe(simulated, "status", {})
    first, *others = world.hosts
    view = first.node.cluster
    members = tuple(replace(member, unknown=not member.healthy) for member in view.members)
    first = replace(first, node=replace(first.node, cluster=replace(view, members=members)))
    judged = place_hosts(replace(world, hosts=(first, *others))).cluster
    assert [(member.healthy, member.unknown) for member in judged.members] == [(True, False)] * 2 + [(False, False)]


def test_a_restart_counts_on_a_member_only_if_its_peer_port_shows_that_it_votes():
    own = Member("1", "one", healthy=True, reachable=True)
    cluster = Cluster("c", (own, Member("2", "two", unknown=True), Member("3", "three", unknown=True)))
    assert restart_refusal(replace(cluster, voting_unseen=("2", "3")), own) == ""
    assert restart_refusal(replace(cluster, voting_unseen=("2",)), own).endswith("find out the health of three.")
