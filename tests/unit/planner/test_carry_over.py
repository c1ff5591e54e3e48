"""A restore changes the data and nothing else, and its confirmation lists what it cannot keep."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Backup, HostBackups
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.database import DatabaseFacts
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.history import HistoryMarks
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from support.simulation import building as b
from support.simulation.building import build, inject_faults, new_ca
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.hosts import CLIENT_URLS, NOW
from support.simulation.playbook import killed_anywhere, play

FILE = {"etcd_restore_from": "/backups/etcd.db"}
CONFIRMED = {**FILE, "etcd_restore_confirm": "c1"}
LATEST = {"etcd_restore_backup": "latest"}
OFF_SITE = {"etcd_backup_repository": "s3:https://store.test/etcd", "etcd_backup_password": "secret"}
BILLION = 10**9


def members_of(simulated):
    return sorted(entry.name for entry in simulated.raft.entries.values())


def codes_of(simulated):
    return [finding.code for finding in diagnose(simulated).findings]


def with_database(simulated, revision=10, **facts):
    for machine in simulated.machines:
        machine.backups = HostBackups(database=DatabaseFacts(marks=HistoryMarks(revision), **facts))
    return simulated


def backup(seconds_old=0, **facts):
    return Backup("etcd-c1-1.db", "c1", NOW - seconds_old, **{"revision": 12, "member_names": ("node1",), **facts})


def first_revision(simulated):
    return simulated["node1"].record.restore_start.revision


def test_a_removed_host_stays_out_wherever_the_restore_is_killed():
    simulated = build(4)
    play(simulated, "remove", named=["node1"], etcd_remove="node1")
    assert "node1: This host was removed from the cluster, and stays out" in play(simulated, "restore", **FILE).message
    for world in killed_anywhere(simulated, "restore", **CONFIRMED):
        assert members_of(world) == ["node2", "node3", "node4"]
        assert play(world, "cluster").titles == []


@pytest.mark.parametrize("is_wiped", [False, True])
def test_a_host_whose_member_was_replaced_is_a_member_afterwards(is_wiped):
    simulated = inject_faults(build(3), node2=b.wipe)
    play(simulated, "replace", named=["node2"], etcd_replace="node2")
    if is_wiped:
        inject_faults(simulated, node1=b.wipe, node2=b.wipe, node3=b.wipe)
    assert play(simulated, "restore", **FILE, etcd_restore_confirm="empty" if is_wiped else "c1").end == "done"
    assert members_of(simulated) == ["node1", "node2", "node3"]


def test_a_ca_rotation_goes_on_after_a_restore_wherever_that_is_killed():
    simulated = build(3, servers=1, tls=True)
    play(simulated, "rotate_ca")
    new = pki.read_all(simulated["node1"].record.rotation.new)
    for world in list(killed_anywhere(simulated, "restore", **CONFIRMED))[::5]:
        assert codes_of(world) == ["rotation-unfinished"]
        assert play(world, "rotate_ca", etcd_rotate_ca_finish=True).end == "done"
        assert {pki.read_all(machine.trusted) for machine in world.machines} == {new}


def test_a_ca_that_a_forgotten_rotation_has_left_is_a_finding_and_another_rotation_drops_it():
    simulated = build(3, tls=True)
    assert codes_of(simulated) == []
    left_over, _ = new_ca()
    for machine in simulated.machines:
        machine.pems[f"{b.PKI}/ca.crt"] += left_over
    play(simulated, "restart")

    (finding,) = diagnose(simulated).findings
    assert finding.code == "unused-ca"
    assert run_fix(simulated, finding).end == "done"
    assert play(simulated, "rotate_ca", etcd_rotate_ca_finish=True).end == "done"
    assert [len(pki.read_all(machine.trusted)) for machine in simulated.machines] == [1, 1, 1]
    assert codes_of(simulated) == []


@pytest.mark.parametrize("tls", [False, True])
def test_hosts_with_new_addresses_keep_their_scheme_and_their_names(tls):
    simulated = build(3, tls=tls)
    for number, machine in enumerate(simulated.machines, 101):
        machine.address, machine.settings["ETCD_NAME"], machine.running = f"192.0.2.{number}", f"infra{number}", None
    scheme = "https" if tls else "http"
    assert f"Clients reach it at {scheme}://192.0.2.101:2379 afterwards" in play(simulated, "restore", **FILE).message
    assert play(simulated, "restore", **CONFIRMED).end == "done"
    assert members_of(simulated) == ["infra101", "infra102", "infra103"]
    assert simulated["node3"].settings[CLIENT_URLS] == f"{scheme}://192.0.2.103:2379"


@pytest.mark.parametrize(
    ("client", "peer", "tls", "expected"),
    [
        ("http", "http", "auto", ("http", "http")),
        ("https", "https", "auto", ("https", "https")),
        ("http", "https", "auto", ("http", "https")),
        ("https", "http", "auto", ("https", "http")),
        ("http", "http", "generate", ("https", "https")),
    ],
)
def test_new_hosts_get_the_backups_schemes_unless_others_are_asked_for(client, peer, tls, expected):
    simulated = build(0, empty=2)
    simulated.repository = (backup(client_urls=(f"{client}://old:2379",), peer_urls=(f"{peer}://old:2380",)),)
    variables = {**LATEST, **OFF_SITE, "etcd_tls": tls}
    assert ("the old one served" in play(simulated, "restore", **variables).message) == (tls == "generate")
    assert play(simulated, "restore", **variables, etcd_restore_confirm="empty").end == "done"
    entry = simulated.raft.entries[simulated["node2"].disk.member_id]
    assert (entry.client_url.partition(":")[0], entry.peer_url.partition(":")[0]) == expected


def test_a_used_etcd_on_localhost_takes_no_tls_from_a_backup_that_had_it():
    simulated = build(0, empty=1)
    b.found_alone(simulated, simulated["node1"], address="localhost")
    simulated.let_time_pass()
    simulated.repository = (backup(client_urls=("https://old:2379",), peer_urls=("https://old:2380",)),)
    play(simulated, "restore", **LATEST, **OFF_SITE, etcd_restore_confirm=simulated["node1"].raft.id)
    assert simulated["node1"].settings[CLIENT_URLS] == "https://192.0.2.1:2379"


def test_the_revision_is_above_the_replaced_clusters():
    simulated = with_database(build(3), revision=BILLION + 162)
    assert (
        f"the revision {2 * BILLION + 162}, above today's {BILLION + 162}" in play(simulated, "restore", **FILE).message
    )
    play(simulated, "restore", **CONFIRMED)
    assert first_revision(simulated) == 2 * BILLION + 162

    # The record still knows it when the data is gone.
    inject_faults(simulated, node1=b.wipe, node2=b.wipe, node3=b.wipe)
    for machine in simulated.machines:
        machine.backups = HostBackups()
    play(simulated, "restore", **FILE, etcd_restore_confirm="empty")
    assert first_revision(simulated) == 3 * BILLION + 162


def test_an_unseen_clusters_margin_grows_with_the_age_of_the_backup():
    simulated = build(0, empty=1)
    simulated.repository = (backup(seconds_old=100),)
    assert "cannot be seen" in play(simulated, "restore", **LATEST, **OFF_SITE).message
    play(simulated, "restore", **LATEST, **OFF_SITE, etcd_restore_confirm="empty")
    assert first_revision(simulated) == 12 + BILLION + 100 * 10_000


@pytest.mark.parametrize(
    ("version", "variables", "said"),
    [
        ("3.5.30", {"etcd_version": "3.4.23"}, "node1: It has etcd 3.5.30, and gets 3.4.23"),
        ("3.5.30", {"etcd_version": "3.4.23"}, "etcd 3.4.23 cannot raise the revision"),
        ("3.4.23", {}, "etcd 3.4.23 cannot raise the revision"),
        ("3.5.30", {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 5}}, "node2: These settings change: ETCD_SNAPSHOT_COUNT."),
    ],
)
def test_the_confirmation_lists_what_will_differ(version, variables, said):
    result = play(build(3, version=version), "restore", **FILE, **variables)
    assert (result.end, result.titles) == ("refused", [])
    assert said in result.message


def test_the_confirmation_lists_nothing_of_hosts_that_stay_as_they_are():
    message = play(with_database(build(3, tls=True)), "restore", **FILE).message
    assert not any(f"{name}: " in message.partition("meanwhile.")[2] for name in ("node1", "node2", "node3"))


def test_the_confirmation_lists_the_members_that_come_and_go():
    message = play(inject_faults(build(3, empty=1), node3=b.unlist), "restore", **FILE).message
    assert "node3: This member has no host in the group" in message
    assert "node4: This host is no member now, and is one afterwards" in message


@pytest.mark.parametrize("is_lost", [False, True])
def test_authentication_is_never_lost_without_consent(is_lost):
    simulated = build(0, empty=3) if is_lost else with_database(build(3), auth_enabled=True)
    older = backup(seconds_old=100, auth_enabled=False)
    simulated.repository = (older, replace(older, name="etcd-c1-2.db", taken=NOW, auth_enabled=True))
    variables = {**OFF_SITE, "etcd_restore_backup": older.name}
    assert "etcd_restore_allow_no_auth=true" in play(simulated, "restore", **variables).message
    variables["etcd_restore_confirm"] = "empty" if is_lost else "c1"
    refused = play(simulated, "restore", **variables)
    assert (refused.end, refused.titles) == ("refused", [])
    result = play(simulated, "restore", **variables, etcd_restore_allow_no_auth=True)
    assert result.end == "done"
    assert "Authentication is OFF afterwards" in "".join(result.warnings)
