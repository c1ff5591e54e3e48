"""A cluster for Kubernetes' events gets the CA of the main cluster on its hosts."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.events_cluster import (
    MAIN_CLUSTERS_CA,
    is_for_events,
)
from support.simulation import observation
from support.simulation.building import PKI, build, certify, new_ca
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import killed_anywhere, play

CA, KEY = new_ca()


def beside_a_main_cluster(simulated, ca=CA, key=KEY):
    for machine in simulated.machines:
        machine.pems[MAIN_CLUSTERS_CA] = ca
        if key:
            machine.keys["/main/ca.key"] = key
    return simulated


def trusted(simulated):
    return {machine.pems[f"{PKI}/ca.crt"] for machine in simulated.machines}


@pytest.mark.parametrize(
    ("service", "shares"),
    [("etcd-events", True), ("etcd@events", True), ("etcd_event", True), ("etcd-patroni", False), ("prevents", False)],
)
def test_only_a_service_that_is_named_for_events_shares(service, shares):
    assert is_for_events(service) is shares


def test_a_new_cluster_gets_that_ca_wherever_the_run_is_killed():
    for world in killed_anywhere(beside_a_main_cluster(build(0, empty=3)), "cluster", etcd_bootstrap_size=3):
        assert trusted(world) == {CA}


@pytest.mark.parametrize(("ca", "way"), [("", "enable_tls"), (CA, "etcd_ca_key")], ids=["no TLS", "no key"])
def test_a_cluster_that_no_api_server_could_use_needs_to_be_asked_for(ca, way):
    simulated = beside_a_main_cluster(build(0, empty=1), ca, key="")
    result = play(simulated, "cluster", etcd_bootstrap_size=1)
    assert (result.end, result.titles) == ("refused", [])
    assert way in result.message
    assert play(simulated, "cluster", etcd_bootstrap_size=1, etcd_tls="generate").end == "done"
    assert trusted(simulated) != {CA}


def test_a_rotation_moves_to_that_ca_and_never_away_from_it():
    simulated = beside_a_main_cluster(build(3, tls=True))
    assert play(simulated, "rotate_ca").end == "done"
    assert play(simulated, "rotate_ca", etcd_rotate_ca_finish=True).end == "done"
    assert trusted(simulated) == {CA}
    assert "First begin the rotation there" in play(simulated, "rotate_ca").message


def test_the_advice_lets_in_an_api_server_that_has_the_main_clusters_files(monkeypatch):
    simulated = beside_a_main_cluster(build(3, servers=1, tls=True))
    (server,) = simulated.servers
    server.pems[server.ca_file] = CA
    certify(server, "client", CA, KEY)
    describe = observation.describe

    def as_override(simulated, server):
        seen = describe(simulated, server)
        main = {"endpoints": ("https://192.0.2.1:1379",), "cluster_id": "main"}
        return replace(seen, overrides=(seen.endpoints,), override_cluster_ids=(seen.cluster_id,), **main)

    monkeypatch.setattr(observation, "describe", as_override)
    (error,) = diagnose(simulated).errors
    assert error.code == "apiserver-locked-out"
    assert [command.run(simulated).end for command in commands_in(error.remedy)] == ["done", "done"]
    assert simulated.is_served(server)
    assert diagnose(simulated).errors == []
