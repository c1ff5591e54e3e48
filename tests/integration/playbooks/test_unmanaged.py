"""Members that no unit runs are seen as what they are, and left alone."""

import shlex

import pytest
from lab import etcd, handbuilt, wait_until
from support import containers
from support.advice import assert_healthy, run_fix, status
from support.breakages import tls
from support.clusters import PLAIN, USUAL, boot, found, refusal

pytestmark = pytest.mark.slow
WORKING = {"status", "backup", "defrag"}
NO_UNIT = "has no systemd unit"


def test_a_cluster_in_containers_is_healthy_gets_backups_and_is_not_changed(lab):
    hosts = boot(lab, 3)
    containers.cluster(hosts, tls.Authority())
    for host in hosts:
        host.tls = containers.TLS
    # People install the package for its etcdctl.
    handbuilt.install(hosts[0])
    etcd.put(hosts[0], "precious", "data")
    report = status(lab, with_all=True)
    assert_healthy(report, hosts)
    assert report.playbooks <= WORKING
    assert all(member["certificate_expires"] for member in report["members"])
    assert "no playbook configures, stops or starts it" in report.run.output

    run_fix(lab, next(finding for finding in report["findings"] if finding["code"] == "no-backup"))
    for folder in (containers.DATA, containers.INNER_DATA):
        report = status(lab, with_all=True, etcd_data_dir=folder)
        assert_healthy(report, hosts)
        assert {finding["code"] for finding in report["findings"]} <= {*USUAL, "old-version"} - {"no-backup"}
    lab.playbook("defrag", vars={"etcd_defrag_compact": True})
    refusal(lab, "cluster", {"etcd": hosts}, "etcd2: etcd runs in a container", vars={"etcd_bootstrap_size": 3})


def test_stopped_containers_are_to_be_started_and_a_unit_can_take_their_place(lab):
    hosts = boot(lab, 3)
    containers.cluster(hosts)
    etcd.put(hosts[0], "precious", "data")
    containers.stop(hosts[2])
    report = status(lab)
    assert "container kv, which is stopped" in report.only_error("member-down", hosts[2])["cause"]
    assert report.playbooks <= WORKING

    for host in hosts[:2]:
        containers.stop(host)
    report = status(lab)
    assert "Start the missing members" in report.only_error("no-quorum")["remedy"]
    assert report.playbooks <= WORKING
    refusal(lab, "cluster", {"etcd": hosts}, NO_UNIT, vars={"etcd_bootstrap_size": 3})
    for host in hosts:
        containers.start(host)
    etcd.wait_healthy(*hosts)

    # As docs/containers.md says.
    for host in hosts:
        handbuilt.install(host)
        pairs = (word[2:].split("=", 1) for word in containers.flags(host, hosts, containers.DATA))
        lines = (f"ETCD_{name.upper().replace('-', '_')}={shlex.quote(value)}\n" for name, value in pairs)
        host.write("/etc/default/etcd", "".join(lines))
        if host is hosts[0]:
            refusal(lab, "restart", {"etcd": hosts}, "etcd1: etcd runs in a container")
        containers.remove(host)
        host.run(["chown", "-R", "etcd:", containers.DATA])
        handbuilt.start(host)
    lab.playbook("cluster")
    assert_healthy(status(lab), hosts)
    assert etcd.get(hosts[0], "precious") == "data"


def test_a_container_with_its_own_network_and_a_config_file_is_found_and_a_second_cluster_fits_beside_it(lab):
    (host,) = hosts = boot(lab, 1)
    containers.install(host)
    # Only other containers can resolve the name, and the data is in the container's own root folder.
    host.write(
        f"{containers.PKI}/etcd.yml",
        "name: kv\nlisten-client-urls: http://0.0.0.0:2379\nadvertise-client-urls: http://kv.invalid:2379\n"
        f"listen-peer-urls: http://0.0.0.0:2380\ninitial-advertise-peer-urls: http://{containers.INNER_ADDRESS}:2380\n"
        f"initial-cluster: kv=http://{containers.INNER_ADDRESS}:2380\nenable-grpc-gateway: true\n",
    )
    host.run(f"ln -s {containers.INNER_PKI}/etcd.yml {containers.PKI}/link.yml")
    containers.run(host, ["--config-file", f"{containers.INNER_PKI}/link.yml"], own_network=True)
    etcd.wait_healthy(host, endpoint=f"http://{containers.INNER_ADDRESS}:2379")
    report = status(lab)
    assert (report.errors, report.health) == ([], {"kv": "healthy"})
    lab.playbook("backup")

    second = {"etcd_service": "etcd-events", "etcd_client_port": 2479, "etcd_peer_port": 2480}
    found(lab, hosts, {**PLAIN, **second})
    assert_healthy(status(lab, **second), hosts)


def test_processes_that_were_started_by_hand(lab):
    hosts = boot(lab, 3)
    pids = [containers.start_by_hand(host, containers.flags(host, hosts, "relative")) for host in hosts]
    etcd.wait_healthy(*hosts)
    assert_healthy(status(lab), hosts)
    variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id}
    refusal(lab, "restore", {"etcd": hosts}, f"etcd1: etcd runs as process {pids[0]}", vars=variables)

    hosts[2].run(f"kill -9 {pids[2]}")
    report = status(lab)
    assert "no etcd runs on this host" in report.only_error("member-down", hosts[2])["cause"]
    assert report.playbooks <= WORKING


def test_of_several_processes_the_data_directory_names_one(lab):
    (host,) = boot(lab, 1)
    for port in (2479, 2579):
        containers.start_by_hand(host, containers.flags(host, [host], f"/srv/{port}", port=port))
        wait_until(lambda port=port: host.exists(f"/srv/{port}/member/wal"), "etcd to start")
    result = lab.module(host, "quorate.etcd.etcd_node_info")
    assert result["failed"] and "with its data in /srv/2479" in result["msg"], result
    etcd.wait_healthy(host, endpoint=f"http://{host.address}:2579")
    node = lab.module(host, "quorate.etcd.etcd_node_info", data_dir="/srv/2579/")
    assert node["cluster"]["members"][0]["client_urls"] == [f"http://{host.address}:2579"]
