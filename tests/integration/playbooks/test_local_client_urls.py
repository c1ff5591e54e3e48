"""Members that advertise a client URL which leads every host to itself."""

import pytest
from lab import etcd
from support.advice import assert_healthy, commands_in, consent, status
from support.breakages import tls, units
from support.clusters import assert_unharmed, assert_voters, by_hand
from support.old_clusters import age, old_cluster, stop_watcher

pytestmark = pytest.mark.slow

ADVERTISE = "ETCD_ADVERTISE_CLIENT_URLS"
LISTEN = "ETCD_LISTEN_CLIENT_URLS"
LOOPBACK = "http://127.0.0.1:2379"


def advertise(host, url, listen=None):
    units.set_to(host, ADVERTISE, url)
    if listen:
        units.set_to(host, LISTEN, listen)
    units.restart(host)


def warnings_in(report):
    return [finding for finding in report["findings"] if finding["code"] == "blocked-client-port"]


def assert_corrected(lab, hosts, scheme="http"):
    assert_voters(hosts)
    advertised = [list(member.client_urls) for member in etcd.members(hosts[0])]
    assert advertised == [[f"{scheme}://{host.address}:2379"] for host in hosts]
    for host in hosts:
        assert etcd.get(hosts[0], "precious", endpoint=f"{scheme}://{host.address}:2379") == "data"
    report = status(lab)
    assert_healthy(report, hosts)
    assert warnings_in(report) == []


def test_the_printed_correction_is_a_rolling_change(lab):
    hosts = old_cluster(lab, 3)
    stop_watcher(hosts[0])
    for host in hosts:
        advertise(host, LOOPBACK)
    report = status(lab)
    assert_healthy(report, hosts)
    assert [finding["host"] for finding in warnings_in(report)] == [host.name for host in hosts]
    with lab.witness(hosts) as witness:
        consent(lab, warnings_in(report)[0])
    assert_unharmed(witness, pause=3)
    assert_corrected(lab, hosts)


@pytest.mark.parametrize("version", ["3.3", "3.4"])
def test_two_of_three_members_that_also_listen_on_loopback_alone_are_opened_in_turn(lab, version):
    hosts = by_hand(lab, 3, etcd=version)
    advertise(hosts[0], "http://localhost:2379", listen=LOOPBACK)
    advertise(hosts[1], LOOPBACK, listen=LOOPBACK)
    report = status(lab)
    assert_healthy(report, hosts)
    first, second = warnings_in(report)
    assert "over plain HTTP" in first["remedy"]
    assert "etcd_allow_downtime" not in commands_in(second)[0].variables
    untouched = hosts[2].main_pid()
    with lab.witness(hosts[2:]) as witness:
        consent(lab, first)
    assert_unharmed(witness, pause=3)
    assert hosts[2].main_pid() == untouched
    assert_corrected(lab, hosts)


def test_with_tls_the_certificates_get_the_address_first(lab):
    authority = tls.Authority()
    hosts = tls.cluster(lab, 3, authority)
    age(hosts)
    stop_watcher(hosts[0])
    for host, name in zip(hosts, ("0.0.0.0", "0.0.0.0", "127.0.0.1"), strict=True):
        # This certificate covers another host's address, and 127.0.0.1.
        tls.give(host, "server", authority.issue(hosts[0] if host is not hosts[0] else hosts[1]))
        units.set_to(host, LISTEN, "https://127.0.0.1:2379")
        advertise(host, f"https://{name}:2379")
    report = status(lab)
    assert_healthy(report, hosts)
    consent(lab, warnings_in(report)[0])
    assert_corrected(lab, hosts, "https")


def test_other_jobs_roll_too_and_a_member_that_stops_midway_is_noticed(lab):
    hosts = by_hand(lab, 3, settings={ADVERTISE: LOOPBACK})
    with lab.witness(hosts) as witness:
        run = lab.playbook("defrag", vars={"etcd_defrag_min_mib": 0, "etcd_defrag_min_percent": 0})
    assert_unharmed(witness, pause=3)
    assert run.changed >= 3

    units.make_leader(hosts[2], hosts)
    before = [host.main_pid() for host in hosts]
    restart = lab.start_playbook("restart")
    restart.wait_for("spare failure")
    units.freeze(hosts[1])
    run = restart.wait(check=False)
    assert run.rc != 0
    assert "Writes would stop while" in run.output, run.output
    assert hosts[2].main_pid() == before[2]


def test_a_member_whose_host_cannot_be_reached_is_unknown_and_a_stopped_one_is_down(lab):
    hosts = by_hand(lab, 3, settings={ADVERTISE: LOOPBACK})
    hosts[2].block_port(22, reject=True)
    report = status(lab)
    assert report.health == {"etcd1": "healthy", "etcd2": "healthy", "etcd3": "unknown"}
    assert "remove" not in report.playbooks
    hosts[2].unblock_port(22)
    units.stop(hosts[2])
    assert "another etcd" not in status(lab).only_error("member-down", hosts[2])["cause"]
