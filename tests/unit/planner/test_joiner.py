"""The settings of a host that is to join."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Network, Node
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.identity import PEER_URLS, founder_ids
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import Host
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.joiner.joiner import joiner_on
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.joiner.template import (
    CLIENT_URLS,
    Template,
    fresh_template,
)

LISTEN_PEER, LISTEN_CLIENT = "ETCD_LISTEN_PEER_URLS", "ETCD_LISTEN_CLIENT_URLS"
MODEL = {
    PEER_URLS: "https://192.0.2.1:7001",
    LISTEN_PEER: "https://192.0.2.1:7001",
    CLIENT_URLS: "https://192.0.2.1:4001",
    LISTEN_CLIENT: "https://192.0.2.1:4001,https://127.0.0.1:4001",
}
NETWORK = Network("node2", ("192.0.2.2", "198.51.100.2", "2001:db8::2"), "192.0.2.2", {"b.example": ("192.0.2.2",)})


def settings_of(model=(), own=(), ansible_host="", registered=None, **options):
    node = Node(NETWORK, Setup(settings=dict(own)))
    template = Template({**MODEL, **dict(model)}, words=("node1", "node1", "node1", "192.0.2.1"))
    return joiner_on(
        Host("node2", options=Options(**options), address=ansible_host, node=node), template, registered
    ).settings


@pytest.mark.parametrize(
    ("given", "advertised", "bound"),
    [
        ({}, "192.0.2.2", "192.0.2.2"),
        ({"ansible_host": "198.51.100.2"}, "198.51.100.2", "198.51.100.2"),
        ({"ansible_host": "203.0.113.9"}, "192.0.2.2", "192.0.2.2"),
        ({"address": "2001:db8::2"}, "[2001:db8::2]", "[2001:db8::2]"),
        ({"address": "b.example"}, "b.example", "192.0.2.2"),
        ({"address": "203.0.113.9"}, "203.0.113.9", "0.0.0.0"),
        ({"address": "2001:db8::9"}, "[2001:db8::9]", "[::]"),
    ],
)
def test_it_advertises_its_address_and_binds_one_that_it_has(given, advertised, bound):
    settings = settings_of(**given)
    assert (settings[PEER_URLS], settings[CLIENT_URLS]) == (f"https://{advertised}:7001", f"https://{advertised}:4001")
    assert settings[LISTEN_PEER] == f"https://{bound}:7001"


def test_a_wildcard_stays_and_has_its_port_alone():
    assert settings_of({LISTEN_CLIENT: "https://0.0.0.0:4001"})[LISTEN_CLIENT] == "https://0.0.0.0:4001"
    assert settings_of(address="203.0.113.9")[LISTEN_CLIENT] == "https://0.0.0.0:4001"


def test_it_gets_every_setting_that_is_not_a_members_own():
    shared = {"ETCD_ELECTION_TIMEOUT": "5000", "ETCD_INITIAL_CLUSTER_TOKEN": "live", "ETCD_OF_A_LATER_VERSION": "9"}
    model = {**shared, "ETCD_FORCE_NEW_CLUSTER": "true", "ETCD_DISCOVERY_SRV": "example", "ETCD_CONFIG_FILE": "/a"}
    settings = settings_of(model, settings={"ETCD_INITIAL_CLUSTER_TOKEN": "other"})
    assert {key: settings[key] for key in model if key in settings} == shared
    assert settings["ETCD_INITIAL_CLUSTER_STATE"] == "existing"


@pytest.mark.parametrize(
    ("key", "model", "own"),
    [
        (CLIENT_URLS, "https://192.0.2.1:1,https://[2001:db8::1]:1", "https://192.0.2.2:1,https://[2001:db8::2]:1"),
        (LISTEN_PEER, "https://198.51.100.1:1,https://192.0.2.1:1", "https://198.51.100.2:1,https://192.0.2.2:1"),
        (CLIENT_URLS, "https://198.51.100.1:1", "https://198.51.100.2:1"),
        ("ETCD_LISTEN_METRICS_URLS", "http://127.0.0.1:2381", "http://127.0.0.1:2381"),
        ("ETCD_LISTEN_CLIENT_HTTP_URLS", "https://192.0.2.1:2381", "https://192.0.2.2:2381"),
        ("ETCD_WAL_DIR", "/wal/node1.wal", "/wal/node2.wal"),
    ],
)
def test_it_has_each_kind_of_url_and_folder_that_the_model_has(key, model, own):
    assert settings_of({key: model})[key] == own


@pytest.mark.parametrize("url", ["unix://etcd.sock:0", "https://203.0.113.1:4001", "https://lb.example:4001"])
def test_a_url_that_it_cannot_have_is_named(url):
    template = Template({**MODEL, LISTEN_CLIENT: f"{MODEL[LISTEN_CLIENT]},{url}"}, words=("a", "a", "a", "192.0.2.1"))
    joiner = joiner_on(Host("node2", node=Node(NETWORK)), template)
    assert joiner.urls(LISTEN_CLIENT) == ("https://192.0.2.2:4001", "https://127.0.0.1:4001")
    assert joiner.lacks == (f"a URL like {url} in {LISTEN_CLIENT}",)


def test_paths_named_for_the_model_are_named_for_the_joiner():
    settings = settings_of({"ETCD_CERT_FILE": "/ssl/member-node1.pem", "ETCD_KEY_FILE": "/ssl/node10.key"})
    assert (settings["ETCD_CERT_FILE"], settings["ETCD_KEY_FILE"]) == ("/ssl/member-node2.pem", "/ssl/node10.key")


def test_a_file_copied_from_a_member_is_put_right():
    settings = settings_of(own={**MODEL, "ETCD_NAME": "node1", "ETCD_FORCE_NEW_CLUSTER": "true"})
    assert (settings["ETCD_NAME"], settings[PEER_URLS]) == ("node2", "https://192.0.2.2:7001")
    assert settings["ETCD_FORCE_NEW_CLUSTER"] is None


def test_a_host_that_somebody_prepared_keeps_its_urls():
    assert settings_of(own={PEER_URLS: "https://198.51.100.2:7777"})[PEER_URLS] == "https://198.51.100.2:7777"


def test_etcd_settings_do_not_undo_its_identity():
    registered = Member("a2", peer_urls=("https://198.51.100.2:7001",))
    desired = {"ETCD_NAME": None, "ETCD_DATA_DIR": "/other", PEER_URLS: "https://192.0.2.2:1"}
    settings = settings_of(registered=registered, data_dir="/data", settings=desired)
    assert [settings[key] for key in desired] == ["node2", "/data", "https://198.51.100.2:7001"]


def test_a_second_cluster_on_a_host_shares_no_port_or_file():
    options = Options(service="etcd-events", client_port=2381, peer_port=2382)
    host = Host("node2", options=options, node=Node(NETWORK, Setup(service="etcd-events")))
    joiner = joiner_on(host, fresh_template(host, "token", ""))
    assert joiner.urls(LISTEN_PEER, LISTEN_CLIENT) == (
        "https://192.0.2.2:2382",
        "https://192.0.2.2:2381",
        "https://127.0.0.1:2381",
    )
    assert joiner.config_file == "/etc/default/etcd-events"
    assert joiner.settings["ETCD_CERT_FILE"] == "/etc/etcd-events/pki/server.crt"


@pytest.mark.parametrize(
    ("host", "way"), [(Host("node2"), "Set etcd_address"), (Host("a,b", node=Node(NETWORK)), "Set etcd_name")]
)
def test_it_needs_an_address_and_a_name(host, way):
    with pytest.raises(Refusal, match=way):
        joiner_on(host, Template(MODEL))


def test_the_ids_are_those_that_etcd_gives_itself_by_default():
    assert founder_ids(["http://localhost:2380"], "etcd-cluster") == ("8e9e05c52164694d", "cdf818194e3a8c32")
