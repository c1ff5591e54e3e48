"""A refusal comes before any change, and names the cause and the way forward."""

import re

import pytest
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.playbook import play

FILE = {"etcd_restore_from": "/backups/etcd.db"}
SURVIVOR = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}
OLD = "3.4.23"


def force_new_cluster(simulated, machine):
    machine.settings["ETCD_FORCE_NEW_CLUSTER"] = "true"


def move_data_dir(simulated, machine):
    machine.settings["ETCD_DATA_DIR"] = "/elsewhere"


def move(simulated, machine):
    machine.running, machine.address = None, "192.0.2.99"


def keep_v2_keys(simulated, machine):
    machine.v2_keys = 4


def install_old(simulated, machine):
    machine.binary = OLD


def lose_learner(simulated, machine):
    b.demote(simulated, machine)
    b.power_off(simulated, machine)


def lag(simulated, machine):
    machine.running, machine.disk.commit = None, 1


def refound(simulated, machine):
    """A wiped founder that has started as `new`, and so has its old IDs."""
    member_id = machine.disk.member_id
    machine.disk = b.Disk(b.Raft("c1", "stray", {member_id: b.Entry(machine.settings[b.PEER_URLS])}), member_id)


def case(job, size, faults, message, *, empty=0, servers=0, version="3.5.30", **variables):
    layout = {"members": size, "empty": empty, "servers": servers, "version": version}
    return pytest.param(job, layout, faults, variables, message, id=f"{job}: {message}")


CASES = [
    case("cluster", 0, {}, "needs permission.*etcd_bootstrap_size=3", empty=3),
    case("cluster", 0, {}, "etcd_bootstrap_size is 2, and the group has 3", empty=3, etcd_bootstrap_size=2),
    case("cluster", 0, {"node2": b.power_off}, "node2: .*may hold a cluster", empty=2, etcd_bootstrap_size=2),
    case("cluster", 1, {"node1": b.reinstall}, "api1: .*data was lost.*restore", servers=1, etcd_bootstrap_size=1),
    case("cluster", 1, {"node1": b.power_off}, "No host of the group was observed"),
    case("cluster", 1, {"node2": b.found_alone}, "two clusters", empty=1),
    case("cluster", 3, {"node4": b.found_alone}, "node4: .*another cluster's data.*etcd_reset_stale_data", empty=1),
    case("cluster", 3, {"node2": b.wipe}, "node2: .*no longer has its data.*etcd_replace=node2"),
    case("cluster", 3, {"node1": refound}, "node1: .*no longer has its data"),
    case("cluster", 3, {"node2": move}, "node2: .*another address.*quorate.etcd.readdress"),
    case("cluster", 3, {"node2": b.remove_by_hand}, "node2: .*which the cluster has removed.*etcd_replace=node2"),
    case("cluster", 3, {"node2": b.power_off, "node3": b.power_off}, "no quorum.*Bring back node2 and node3.*restore"),
    case("cluster", 3, {"node2": b.leave_out}, "node2: .*--limit", empty=1),
    case("cluster", 3, {"node2": b.power_off}, "cannot add a member while one is down", empty=1, version=OLD),
    case("cluster", 4, {"node4": lose_learner}, "blocks the join of node5", empty=1),
    case("cluster", 1, {}, "Writes would stop.*etcd_allow_downtime", empty=1, version="3.3.27"),
    case("cluster", 1, {"node2": install_old}, "3.4.23 cannot join", empty=1, etcd_install="package"),
    case("cluster", 1, {}, "etcd_install is `none`", empty=1, etcd_install="none"),
    case("cluster", 1, {}, "The name node1 is a duplicate", empty=1, etcd_name="node1"),
    case("cluster", 0, {}, "192.0.2.1 .*duplicate", empty=2, etcd_bootstrap_size=2, etcd_address="192.0.2.1"),
    case("cluster", 0, {}, "on the client port", empty=1, etcd_bootstrap_size=1, etcd_peer_port=2379),
    case("cluster", 0, {}, "`provided`, so put valid files", empty=1, etcd_bootstrap_size=1, etcd_tls="provided"),
    case("cluster", 3, {}, "etcd_name is other.*identity or its data", etcd_name="other"),
    case("cluster", 3, {}, "has no TLS.*quorate.etcd.enable_tls", etcd_tls="generate"),
    case("cluster", 3, {"node4": b.mask}, "node4: The service etcd is masked.*systemctl unmask etcd", empty=1),
    case("cluster", 2, {"node2": b.stop_and_mask}, "node2: The service etcd is masked"),
    case("restore", 3, {"node3": b.mask}, "node3: The service etcd is masked", etcd_restore_confirm="c1", **FILE),
    case("upgrade", 3, {"node3": b.mask}, "node3: The service etcd is masked", etcd_version="3.5.32"),
    case("restart", 3, {"node3": b.mask}, "node3: The service etcd is masked"),
    case("restart", 2, {}, "Writes would stop.*etcd_allow_downtime"),
    case("restart", 3, {"node3": b.power_off}, "First bring back or replace node3", etcd_allow_downtime=True),
    case("restart", 3, {"node2": force_new_cluster}, "would drop all other members"),
    case("restart", 3, {"node2": move_data_dir}, "would restart without its data"),
    case("remove", 3, {}, "No member was given"),
    case("remove", 1, {}, "last voter", etcd_remove="node1"),
    case("remove", 3, {}, "last voter", etcd_remove="node1, node2, node3"),
    case("remove", 3, {"node3": b.power_off}, "First bring back or remove node3", etcd_remove="node2"),
    case("replace", 3, {}, "not a host of the group", etcd_replace="node9"),
    case("replace", 3, {"node3": b.power_off}, "node3: .*unreachable", etcd_replace="node3"),
    case("replace", 5, {"node4": b.wipe, "node5": b.power_off}, "one is down", version=OLD, etcd_replace="node4"),
    case("restore", 3, {}, "Name one source"),
    case("restore", 3, {}, "set etcd_restore_confirm=c1", **FILE),
    case("restore", 3, {}, "etcd_restore_confirm=c1", etcd_restore_confirm="empty", **FILE),
    case("restore", 0, {}, "set etcd_restore_confirm=empty", empty=1, **FILE),
    case("restore", 3, {}, "has quorum", **SURVIVOR),
    case("restore", 3, {"node1": keep_v2_keys}, "etcd_allow_v2_loss", etcd_restore_confirm="c1", **FILE),
    case("restore", 3, {"node2": b.cut_ssh, "node3": b.cut_ssh}, "beside the new", etcd_restore_confirm="c1", **FILE),
    case(
        "restore",
        3,
        {"node1": lag, "node3": b.power_off},
        "writes would be lost. Set etcd_restore_survivor=node2",
        **{**SURVIVOR, "etcd_restore_survivor": "node1"},
    ),
    case("backup", 3, {"node1": keep_v2_keys}, "4 keys in etcd's v2 store"),
    case("upgrade", 3, {}, "No version was given"),
    case("upgrade", 3, {}, "downgrades end at 3.5", etcd_version="3.4"),
    case("upgrade", 3, {}, "3.5.16 is older than the 3.5.30", etcd_version="3.5.16"),
    case(
        "upgrade", 3, {}, "in one step.*etcd_version=3.5.36`, then .*etcd_version=3.6`", version=OLD, etcd_version="3.6"
    ),
    case("upgrade", 3, {}, "to 3.6 in one step.*etcd_version=3.5.36", etcd_version="3.6"),
    case("upgrade", 3, {}, "to 3.7 in one step.*etcd_version=3.5.36", etcd_version="3.7"),
    case("upgrade", 3, {"node2": b.stop}, "node2: The member is not healthy", etcd_version="3.5.32"),
    case("upgrade", 3, {"node2": move}, "another address", etcd_version="3.5.32"),
    case("upgrade", 3, {"node2": b.unlist}, "has no host in the group", etcd_version="3.5.32"),
    case("rotate_ca", 3, {}, "trust no CA"),
    case("export", 3, {}, "no mutual TLS", etcd_export_dir="out"),
]


@pytest.mark.parametrize(("job", "layout", "faults", "variables", "message"), CASES)
def test_refusal(job, layout, faults, variables, message):
    result = play(inject_faults(build(**layout), **faults), job, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert re.search(message, result.message), result.message


@pytest.mark.parametrize(
    ("version", "target", "key", "dropped", "kept"),
    [
        (OLD, "3.5", "ETCD_LOGGER", "capnslog", "zap"),
        ("3.5.32", "3.6", "ETCD_V2_DEPRECATION", "not-yet", "write-only"),
        ("3.5.32", "3.6", "ETCD_DISCOVERY_FALLBACK", "proxy", "exit"),
    ],
)
def test_an_upgrade_waits_until_a_dropped_value_is_gone(version, target, key, dropped, kept):
    simulated = build(3, version=version)
    simulated["node2"].settings[key] = dropped
    refused = play(simulated, "upgrade", etcd_version=target)
    assert f"node2: etcd {target} has dropped {key}={dropped}" in refused.message
    simulated["node2"].settings[key] = kept
    assert play(simulated, "upgrade", etcd_version=target, kill_before="Fetch").end == "killed"


def test_an_api_server_of_another_cluster_moves_only_with_permission():
    simulated = build(3, servers=1)
    simulated.servers[0].endpoints = ("http://198.51.100.1:2379",)
    assert "kube_apiserver_switch_cluster=true" in play(simulated, "cluster").message
    play(simulated, "cluster", kube_apiserver_switch_cluster=True)
    assert simulated.is_served(simulated.servers[0])
