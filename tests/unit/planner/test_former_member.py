"""A host that is replaced keeps its member's name, and the URLs whose DNS names still lead to it."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record, Removal
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.joiner.joiner import joiner_on
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.membership.growth import live_template
from support.simulation.building import build
from support.simulation.hosts import CLIENT_URLS, PEER_URLS
from support.simulation.observation import observe

PEER = "http://peer.example:2380"
CLIENT = "http://client.example:2379"
PEER_BY_ADDRESS = "http://192.0.2.3:2380"
CLIENT_BY_ADDRESS = "http://192.0.2.3:2379"
DNS = {"peer.example": ("192.0.2.3",), "client.example": ("192.0.2.3",), "moved.example": ("192.0.2.99",)}


def settings_after(peers=(PEER,), clients=(CLIENT,), name="infra3", tls=False, **variables):
    """The settings of the empty host node3, whose member was removed. Only the members have looked its names up."""
    simulated = build(2, empty=1, tls=tls)
    simulated["node1"].record = Record("c1", 1, (Removal("abc", name, "node3", peers, clients),))
    simulated["node3"].variables = variables
    world = observe(simulated, "replace", {"etcd_verify_data": False})
    *members, empty = world.hosts
    members = [replace(one, node=replace(one.node, network=replace(one.node.network, resolved=DNS))) for one in members]
    return joiner_on(empty, live_template(place_hosts(replace(world, hosts=(*members, empty))))).settings


@pytest.mark.parametrize(
    ("given", "peers", "clients"),
    [
        ({}, PEER, CLIENT),
        ({"peers": (PEER_BY_ADDRESS,)}, PEER_BY_ADDRESS, CLIENT),
        ({"clients": (CLIENT_BY_ADDRESS,)}, PEER, CLIENT_BY_ADDRESS),
        ({"clients": (CLIENT, CLIENT_BY_ADDRESS)}, PEER, f"{CLIENT},{CLIENT_BY_ADDRESS}"),
        ({"clients": (CLIENT, "http://192.0.2.99:2379")}, PEER, CLIENT),
        ({"peers": ("http://moved.example:2380",)}, PEER_BY_ADDRESS, CLIENT),
        ({"etcd_address": "peer.example"}, PEER, CLIENT),
        ({"etcd_client_port": 4001}, PEER, "http://client.example:4001"),
        ({"tls": True}, "https://peer.example:2380", "https://client.example:2379"),
    ],
)
def test_the_urls_that_still_lead_to_the_host_stay(given, peers, clients):
    settings = settings_after(**given)
    assert (settings["ETCD_NAME"], settings[PEER_URLS], settings[CLIENT_URLS]) == ("infra3", peers, clients)


def test_it_listens_at_the_address_and_on_the_port_of_its_url():
    settings = settings_after(peers=("http://peer.example:7001",))
    assert settings["ETCD_LISTEN_PEER_URLS"] == "http://192.0.2.3:7001"
    assert settings["ETCD_LISTEN_CLIENT_URLS"] == f"{CLIENT_BY_ADDRESS},http://127.0.0.1:2379"


@pytest.mark.parametrize(
    ("given", "name"), [({"etcd_name": "new"}, "new"), ({"name": "default"}, "node3"), ({"name": "node1"}, "node3")]
)
def test_a_name_that_is_overruled_or_taken_does_not_stay(given, name):
    assert settings_after(**given)["ETCD_NAME"] == name


@pytest.mark.parametrize(
    "given",
    [
        {"peers": ("http://gone.example:2380",), "clients": ("http://moved.example:2379",)},
        {"peers": (PEER_BY_ADDRESS,), "clients": (CLIENT_BY_ADDRESS,)},
        {"etcd_address": "192.0.2.3"},
    ],
)
def test_with_no_dns_name_to_keep_it_is_like_any_new_member(given):
    settings = settings_after(**given)
    assert settings["ETCD_NAME"] == "node3"
    assert (settings[PEER_URLS], settings[CLIENT_URLS]) == (PEER_BY_ADDRESS, CLIENT_BY_ADDRESS)
