"""Work on one cluster must not harm another on the same hosts."""

import base64

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.packing import pack
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.maintain import SuspendMember
from ansible_collections.quorate.etcd.plugins.module_utils._model.request import Request
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.transfer.host_code import CODE_DIGEST
from lab import etcd, programs, reboots
from support import containers
from support.breakages import tls
from support.clusters import by_hand, refusal
from support.upgrades import stopped_early

pytestmark = pytest.mark.slow
REBOOT = {"etcd_maintain_reboot": True}


def at(host):
    return {"endpoint": f"http://{host.address}:2479"}


def add_events(hosts, unit_lines="", service_lines=""):
    """A second cluster in events.service, which runs the package's etcd."""
    for host in hosts:
        command = " ".join(["/usr/bin/etcd", *containers.flags(host, hosts, "/var/lib/events", port=2479)])
        host.write(
            "/etc/systemd/system/events.service",
            f"[Unit]\n{unit_lines}\n[Service]\n{service_lines}\nExecStart={command}\n"
            "[Install]\nWantedBy=multi-user.target\n",
        )
        host.run("systemctl enable --now events")
    for host in hosts:
        etcd.wait_healthy(host, **at(host))


def test_maintain_waits_for_the_other_member_and_refuses_while_one_is_down(lab, tmp_path):
    hosts = by_hand(lab, 3)
    add_events(hosts, service_lines="ExecStartPre=/bin/sh -c '! test -e /slow || sleep 8'")
    # Its authentication is none of this run's business.
    hosts[0].etcdctl("user", "add", "root:a-long-password", **at(hosts[0]))
    hosts[0].etcdctl("auth", "enable", **at(hosts[0]))
    hosts[2].run("systemctl stop events")
    texts = ("etcd1: Another etcd runs here in events.service", "First bring back etcd3")
    refusal(lab, "maintain", {"etcd": hosts}, *texts, vars={**REBOOT, "etcd_allow_downtime": True})

    hosts[2].run("systemctl start events")
    for host in hosts:
        host.write("/slow", "")
    endpoints = [at(host)["endpoint"] for host in hosts]
    with lab.witness(endpoints, user="root", password="a-long-password") as witness, reboots.allowed(hosts) as boots:
        lab.playbook("maintain", vars=REBOOT)
    assert sum(boots.values()) == 3
    assert witness.result.acknowledged and witness.result.missing == []
    assert all(host.main_pid("events") for host in hosts)


def test_a_container_that_stays_away_ends_the_run_and_a_host_checks_again_before_it_stops(lab, tmp_path):
    hosts = by_hand(lab, 3)
    containers.cluster(hosts, tls.Authority(), port=2479)
    (tmp_path / "stop.yml").write_text(
        "- command: ctr containers label kv containerd.io/restart.status=stopped\n- command: ctr tasks kill -s 9 kv\n"
    )
    variables = {"etcd_maintain_tasks": str(tmp_path / "stop.yml"), "etcd_start_timeout": 15}
    run = lab.playbook("maintain", vars=variables, check=False)
    assert run.rc and "The other etcd that ran here in a container" in run.output, run.output
    running = [host for host in hosts if "RUNNING" in host.run("ctr tasks list").stdout]
    assert len(running) == 2

    # The step of a plan that was made before that member went down.
    host = running[0]
    before = etcd.status(host)
    pid = host.main_pid()
    request = Request((SuspendMember(before.member_id, False),), cluster_id=before.cluster_id)
    secrets = base64.b64encode(b'{"password": ""}').decode()
    result = lab.module(host, "quorate.etcd._step", request=pack(request), secrets=secrets, digest=CODE_DIGEST)
    assert result["failed"] and "that leaves 1 healthy of 3 voters" in result["msg"], result
    assert host.main_pid() == pid


def test_a_unit_that_would_stop_along_is_refused_with_advice_that_works(lab):
    (host,) = hosts = by_hand(lab, 1)
    add_events(hosts, unit_lines="Requires=etcd.service")
    variables = {"etcd_allow_downtime": True}
    refusal(lab, "restart", {"etcd": hosts}, "would also stop another etcd, in events.service", vars=variables)
    pid = host.main_pid("events")
    host.run("sed -i s/Requires=/Wants=/ /etc/systemd/system/events.service && systemctl daemon-reload")
    lab.playbook("restart", vars=variables)
    assert host.main_pid("events") == pid


def test_a_shared_package_restarts_no_other_member_and_is_refused_where_that_could_not_start(lab):
    (host,) = hosts = by_hand(lab, 1, etcd="3.4")
    dropped = "ETCD_EXPERIMENTAL_BACKEND_BBOLT_FREELIST_TYPE"
    add_events(hosts, service_lines=f"Environment={dropped}=true")
    host.offer("3.5")
    version = programs.etcd_version("3.5")
    variables = {"etcd_version": version, "etcd_allow_downtime": True}
    stopped_early(lab, hosts, variables, "events.service also runs /usr/bin/etcd", f"Take {dropped} out of")
    host.run(f"sed -i /{dropped}/d /etc/systemd/system/events.service")

    pid = host.main_pid("events")
    assert "events.service runs the same binary" in lab.playbook("upgrade", vars=variables).output
    assert host.main_pid("events") == pid
    advice = f"etcd_service=events and etcd_version={version}"
    refusal(lab, "maintain", {"etcd": hosts}, advice, vars={**variables, **REBOOT})
    pid = host.main_pid()
    lab.playbook("upgrade", vars={**variables, "etcd_service": "events"})
    assert (etcd.status(host, **at(host)).version, host.main_pid()) == (version, pid)
