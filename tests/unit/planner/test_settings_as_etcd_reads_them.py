"""The planner takes a setting as etcd does, however it is spelled."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Node
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.tls_files import trusted_ca_file
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Setup
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.setups import keeps_member_list, quota_in
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import Host
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inspection.links import timers_of


def host_with(**settings):
    return Host("etcd1", node=Node(setup=Setup(settings=settings)))


@pytest.mark.parametrize(
    ("text", "quota"),
    [("8589934592", 8 << 30), ("8_589_934_592", 8 << 30), ("0x200000000", 8 << 30), ("0", 2 << 30), ("-1", 0)],
)
def test_the_quota(text, quota):
    assert quota_in({"ETCD_QUOTA_BACKEND_BYTES": text}) == quota


def test_the_timers():
    assert timers_of(host_with(ETCD_ELECTION_TIMEOUT="5_000")) == (100, 5000)


@pytest.mark.parametrize("key", ["ETCD_DISCOVERY", "ETCD_DISCOVERY_SRV", "ETCD_DISCOVERY_ENDPOINTS"])
def test_no_member_list_is_written_beside_any_kind_of_discovery(key):
    assert keeps_member_list(host_with(**{key: ""}))
    assert not keeps_member_list(host_with(**{key: "discovery.example"}))


def test_the_older_name_of_the_ca_file_counts_where_the_newer_is_not_set():
    settings = {"ETCD_CA_FILE": "/old", "ETCD_PEER_CA_FILE": "/old-peer", "ETCD_PEER_TRUSTED_CA_FILE": "/peer"}
    assert (trusted_ca_file(settings), trusted_ca_file(settings, is_peer=True)) == ("/old", "/peer")
