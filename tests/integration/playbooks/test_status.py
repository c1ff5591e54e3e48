"""Each finding of `status`, caused on real hosts."""

import json

import pytest
from lab import etcd, handbuilt, programs, wait_until
from support.clusters import apart_from_the_usual, boot, by_hand, fill, findings

ENV = "/etc/default/etcd"


def append(host, line):
    host.write(ENV, f"{host.read(ENV)}{line}\n")


def test_a_healthy_cluster_then_faults_in_files_then_hosts_down(lab, tmp_path):
    one, two, three = hosts = by_hand(lab, 3)
    lab.playbook("cluster")
    path = tmp_path / "healthy.json"
    run = lab.playbook("status", vars={"etcd_report_file": str(path)})
    report = json.loads(path.read_text())
    assert (report["format"], apart_from_the_usual(report["findings"]), report["spare_failures"]) == (1, [], 1)
    assert [member["id"] for member in report["members"]] == [member.id for member in etcd.members(one)]
    assert sorted(member["role"] for member in report["members"]) == ["follower", "follower", "leader"]
    assert "HEALTH   VERSION  DB SIZE  RAFT LAG" in run.output
    assert "can take 1 more failure" in run.output

    append(one, 'ETCD_SNAPSHOT_COUNT="5000"  #tuned')
    append(two, 'DAEMON_ARGS="--name etcd2"')
    append(three, f"ETCD_INITIAL_CLUSTER=etcd3=http://{three.address}:2380")
    three.block_port(2380)
    # Whether the member still works depends on who opened its connections.
    assert findings(lab, tmp_path) - {("member-down", "etcd3")} == {
        ("glued-comment", "etcd1"),
        ("cannot-start", "etcd1"),
        ("restart-owed", "etcd1"),
        ("flag-and-variable", "etcd2"),
        ("initial-cluster", "etcd3"),
        ("blocked-peer-port", "etcd3"),
    }
    three.unblock_port(2380)
    assert ("not-in-inventory", "etcd3") in findings(lab, tmp_path, {"etcd": hosts[:2]})
    one.power_off()
    two.power_off()
    assert {("no-quorum", "etcd"), ("pending", "etcd1"), ("member-down", "etcd2")} <= findings(lab, tmp_path)


@pytest.mark.slow
@pytest.mark.supplied
def test_joins_that_went_wrong(lab, tmp_path):
    one, two, three = hosts = by_hand(lab, 1, 2)
    handbuilt.register(three, one, learner=True)
    assert ("learner", "etcd3") in findings(lab, tmp_path)
    one.etcdctl("member", "remove", etcd.members(one)[0].id)
    handbuilt.register(two, one)
    handbuilt.lay_out(two, members=hosts[:2], state="new", names={"etcd2": "etcd1"})
    handbuilt.lay_out(three)
    handbuilt.start(three)
    etcd.put(three, "theirs", "data")
    assert {
        ("unstarted-voter", "etcd2"),
        ("no-quorum", "etcd"),
        ("state-new", "etcd2"),
        ("duplicate-name", "etcd2"),
        ("even-size", "etcd"),
        ("foreign-data", "etcd3"),
    } <= findings(lab, tmp_path)


def test_lost_data_a_removed_member_and_mixed_versions(lab, tmp_path):
    one, two, _, four, five = by_hand(lab, 5, etcd="3.4")
    two.run(f"install {programs.on_host(programs.etcd('3.5'))}/etcd /usr/bin/etcd && systemctl restart etcd")
    gone = etcd.status(five).member_id
    wait_until(lambda: one.etcdctl("member", "remove", gone, check=False).returncode == 0, "the removal", interval=0.5)
    four.run("systemctl stop etcd && rm -r /var/lib/etcd/member")
    assert {("lost-data", "etcd4"), ("removed-member", "etcd5"), ("mixed-versions", "etcd")} <= findings(lab, tmp_path)


@pytest.mark.slow
@pytest.mark.supplied
def test_two_clusters_and_a_localhost_founder(lab, tmp_path):
    hosts = boot(lab, 5)
    handbuilt.cluster(hosts[:2])
    handbuilt.cluster(hosts[2:4])
    assert ("two-clusters", "etcd3 and etcd4") in findings(lab, tmp_path, {"etcd": hosts[:4]})
    # With a listener on 0.0.0.0, etcd would put the default route's address in place of localhost.
    local = dict.fromkeys(("ETCD_INITIAL_ADVERTISE_PEER_URLS", "ETCD_LISTEN_PEER_URLS", "ETCD_INITIAL_CLUSTER"))
    handbuilt.cluster(hosts[4:], settings=local)
    etcd.put(hosts[4], "precious", "data")
    assert ("localhost-peer-url", "etcd5") in findings(lab, tmp_path, {"etcd": hosts[4:]})


@pytest.mark.slow
@pytest.mark.supplied
def test_a_database_that_fills_its_quota(lab, tmp_path):
    (host,) = by_hand(lab, 1, settings={"ETCD_QUOTA_BACKEND_BYTES": 12_000_000})
    for number in range(12):
        if etcd.status(host).db_size < 9_700_000:
            fill(host, 1, prefix=str(number))
            host.etcdctl("defrag")
    listed = findings(lab, tmp_path)
    assert ("quota", "etcd1") in listed
    assert ("alarm", "etcd1") not in listed
    assert "database space exceeded" in fill(host, 30).stderr
    assert ("alarm", "etcd1") in findings(lab, tmp_path)


def test_api_servers_with_stale_endpoints_the_peer_port_or_a_shadowed_manifest(lab, tmp_path):
    one, two, three = hosts = by_hand(lab, 3)
    lab.kube.unit(one, [f"http://{one.address}:2379"], wait=False)
    lab.kube.unit(two, [f"http://{host.address}:2380" for host in hosts], wait=False)
    pod = lab.kube.static_pod(three, [f"http://{host.address}:2379" for host in hosts], wait=False)
    three.run(["cp", pod.path, f"{pod.path}.bak"])
    listed = findings(lab, tmp_path, {"etcd": hosts, "kube_apiserver": hosts})
    assert {finding for finding in listed if finding[0] != "state-new"} == {
        ("apiserver-stale", "etcd1"),
        ("apiserver-peer-port", "etcd2"),
        ("shadowed-manifest", "etcd3"),
    }
