"""Why a cluster is slow: each cause on real hosts, with its verdict, its finding and its advice."""

import time
from contextlib import closing

import pytest
from lab import etcd, handbuilt, slow_disk, slow_link, wait_until
from support.advice import consent, status
from support.breakages.units import make_leader
from support.clusters import by_hand, found
from support.gateway import Gateway, encoded
from support.inspecting import follow, inspect, printed_commands, speed_causes, under_load
from support.old_clusters import old_cluster, stop_watcher

pytestmark = pytest.mark.slow
OF_SPEED = ("slow-disk", "slow-network", "unstable-leader")


def of_speed(report):
    return {(one["code"], one["host"]): one for one in report["findings"] if one["code"] in OF_SPEED}


def look(lab):
    return of_speed(status(lab, with_all=True))


def write_steadily(gateway, number):
    gateway.put({f"/load/{number % 500}": "l" * 500})
    gateway.call("kv/range", key=encoded(f"/load/{number % 500}"))


def test_a_healthy_cluster_under_load_draws_no_finding(lab):
    hosts = lab.hosts("etcd1", "etcd2", "etcd3")
    found(lab, hosts, {"etcd_backup_schedule": "daily"})
    with under_load(hosts[0], write_steadily):
        report = inspect(lab)
        assert status(lab, with_all=True)["findings"] == []
    assert (speed_causes(report), report["findings"]) == ([("none", "")], [])
    assert all(member["writes"] > 100 and member["wal_fsync"] for member in report["speed"]["members"])
    assert all(len(member["round_trips"]) == 2 for member in report["speed"]["members"])


@pytest.mark.parametrize("version", [pytest.param(None, marks=pytest.mark.supplied), "3.3", "3.4"])
def test_a_slow_disk_on_one_member_of_an_idle_cluster_is_named_only_while_it_lasts(lab, version):
    one, _, three = hosts = old_cluster(lab, 3, **({"etcd": version} if version else {}))
    make_leader(one, hosts)
    revision = etcd.status(one).revision
    with slow_disk.delayed(three, 40):
        report = inspect(lab)
        assert speed_causes(report) == [("disk", "etcd3")]
        assert "on the other hosts" in report["speed"]["verdicts"][0]["text"]
        assert list(of_speed(report)) == list(look(lab)) == [("slow-disk", "etcd3")]
    assert look(lab) == {}
    assert etcd.status(one).revision == revision


def test_a_delayed_link_to_one_member_and_the_timers_that_allow_for_it(lab):
    one, _, three = hosts = old_cluster(lab, 3)
    stop_watcher(one)
    make_leader(one, hosts)
    with slow_link.delayed([three], 80):
        report = inspect(lab)
        assert speed_causes(report) == [("network", "etcd3")]
        assert 0.08 <= report["speed"]["members"][0]["round_trips"]["etcd3"] < 0.16
        findings = look(lab)
        assert list(findings) == list(of_speed(report)) == [("slow-network", "etcd3")]
        assert findings["slow-network", "etcd3"]["fix"] is None
        consent(lab, findings["slow-network", "etcd3"])
        report = inspect(lab)
    assert (of_speed(report), speed_causes(report)) == ({}, [("network", "etcd3")])
    assert "The timers allow for that" in report["speed"]["verdicts"][0]["remedy"]


def test_timers_that_do_not_fit_the_network_or_each_other(lab):
    hosts = by_hand(lab, 3)
    with slow_link.delayed(hosts, 35):
        report = inspect(lab)
    assert (speed_causes(report), list(of_speed(report))) == ([("timers", "")], [("slow-network", "etcd")])

    path = handbuilt.SHAPES["debian"].config_file
    hosts[2].write(path, hosts[2].read(path) + "ETCD_HEARTBEAT_INTERVAL=900\nETCD_ELECTION_TIMEOUT=9000\n")
    hosts[2].run("systemctl restart etcd")
    report = inspect(lab)
    assert speed_causes(report) == [("timers", "etcd1")]
    follow(lab, printed_commands(report["speed"]["verdicts"][0]["remedy"]))
    assert speed_causes(inspect(lab)) == [("none", "")]


def test_reads_of_many_keys_are_load_on_the_member_that_serves_them(lab):
    one, two, _ = hosts = by_hand(lab, 3, settings=handbuilt.SLOW_TIMERS)
    make_leader(one, hosts)
    with closing(Gateway(one)) as gateway:
        gateway.put({f"/many/{number}": "m" for number in range(150_000)})

    def read_all(gateway, number):
        gateway.call("kv/range", key=encoded("/many/"), range_end=encoded("/many0"), sort_target="MOD", limit="1")

    with under_load(two, read_all, clients=2):
        report = inspect(lab)
    assert speed_causes(report) == [("load", "etcd2")]
    assert "took too long" in two.journal()


@pytest.mark.parametrize("version", [pytest.param(None, marks=pytest.mark.supplied), "3.3"])
def test_lost_leaders_are_unstable_and_handovers_and_restarts_are_not(lab, version):
    hosts = by_hand(lab, 3, **({"etcd": version} if version else {}))
    for host in (*hosts, *hosts):
        make_leader(host, hosts)
    lab.playbook("restart")
    assert ("unstable-leader", "etcd") not in look(lab)

    for _ in range(3):
        frozen = etcd.leader(hosts)
        rest = [host for host in hosts if host is not frozen]
        frozen.run(f"kill -STOP {frozen.main_pid()}")
        wait_until(lambda rest=rest: any(etcd.status(host).is_leader for host in rest), "another leader")
        frozen.run(f"kill -CONT {frozen.main_pid()}")
        wait_until(lambda frozen=frozen: not etcd.status(frozen).is_leader, "the old leader to step down")
        etcd.wait_healthy(*hosts)
    time.sleep(1)
    finding = look(lab)["unstable-leader", "etcd"]
    assert "has lost its leader 3 times in the last hour" in finding["cause"]
    assert "Nothing is slow now, so the cause comes and goes." in consent(lab, finding).output
