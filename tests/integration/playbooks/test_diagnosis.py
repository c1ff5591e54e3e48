"""`status` tells the truth about clusters that are unusual, hard to see, or sick."""

import re

import pytest
from lab import control_plane, etcd, wait_until
from support import advice, stacked
from support.advice import assert_healthy, status, text_of
from support.breakages import disks, tls, units
from support.clusters import OWN_TLS, boot, by_hand, refusal, set_aside
from support.old_clusters import old_cluster, routine_lines

pytestmark = pytest.mark.slow
LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": "a-long-password"}


def assert_no_survivor_restore(lab, hosts, cluster_id):
    variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": cluster_id}
    refusal(lab, "restore", {"etcd": hosts}, vars=variables)


def logins(hosts):
    pattern = r'^grpc_server_started_total\{grpc_method="Authenticate".*\} (\d+)$'
    metrics = (host.run(["curl", "--silent", f"http://{host.address}:2379/metrics"]).stdout for host in hosts)
    return sum(int(re.findall(pattern, text, re.MULTILINE)[0]) for text in metrics)


def with_slow_logins(lab):
    hosts = by_hand(lab, 3, settings={"ETCD_BCRYPT_COST": 16})
    assert units.enable_authentication(hosts[0], LOGIN["etcd_auth_password"]) > 2
    return hosts


def test_a_cluster_that_serves_http_on_another_port_is_healthy(lab):
    hosts = tls.cluster(lab, 3)
    tls.serve_http_on_its_own_port(hosts)
    etcd.put(hosts[0], "still", "writable")
    assert_healthy(status(lab), hosts)
    assert_no_survivor_restore(lab, hosts, etcd.status(hosts[0]).cluster_id)


@pytest.mark.parametrize("variables", [{}, {"etcd_server_ca_file": tls.SERVER_CA}], ids=["found", "named"])
def test_a_cluster_whose_servers_and_clients_have_different_cas_is_healthy(lab, variables):
    hosts = tls.cluster(lab, 3)
    tls.serve_under_another_ca(hosts)
    etcd.put(hosts[0], "still", "writable")
    assert_healthy(status(lab, **variables), hosts)


def test_certificates_with_the_subject_of_their_ca_work_or_are_named_as_the_cause(lab):
    hosts = tls.cluster(lab, 3, tls.Authority(like_cfssl=True))
    lab.kube.unit(hosts[0], [f"https://{host.address}:2379" for host in hosts], tls=OWN_TLS)
    report = status(lab, {"etcd": hosts, "kube_apiserver": hosts[:1]})
    assert set(report.error_codes) <= {"health-unknown"}, report.errors
    assert all("subject" in text_of(finding) for finding in report.errors)
    assert not any(finding["code"].startswith("apiserver-") for finding in report["findings"])
    assert set(report.health.values()) == {"unknown" if report.errors else "healthy"}
    assert report["quorum"] != "no"


def test_without_the_gateway_and_etcdctl_health_is_unknown_and_nothing_is_to_be_removed(lab):
    hosts = by_hand(lab, 3)
    units.hide_from_the_collection(hosts)
    etcd.put(hosts[0], "still", "writable")
    report = status(lab)
    assert set(report.error_codes) == {"health-unknown"}, report.errors
    assert all("etcdctl" in text_of(finding) and finding["fix"] is None for finding in report.errors)
    assert set(report.health.values()) == {"unknown"}
    assert (report["quorum"], report["has_quorum"]) == ("yes", True)
    assert not report.playbooks & {"remove", "replace", "restore"}
    assert_no_survivor_restore(lab, hosts, etcd.status(hosts[0]).cluster_id)


def test_a_cluster_with_slow_logins_is_healthy_after_one_login_for_each_host(lab):
    hosts = with_slow_logins(lab)
    before = logins(hosts)
    assert_healthy(status(lab, **LOGIN), hosts)
    assert logins(hosts) - before <= len(hosts)


def test_slow_logins_do_not_fail_a_replacement(lab):
    hosts = with_slow_logins(lab)
    disks.wipe(hosts[2])
    lab.playbook("replace", vars={**LOGIN, "etcd_replace": "etcd3"})
    assert_healthy(status(lab, **LOGIN), hosts)


def test_two_of_three_hosts_without_power_are_one_error_and_no_advice_needs_quorum(lab):
    hosts = by_hand(lab, 3)
    units.lose_quorum(hosts[:1], hosts[1:])
    report = status(lab)
    assert report.only_error("no-quorum")["fix"] is None
    assert (report["quorum"], report["has_quorum"]) == ("no", False)
    assert not report.playbooks & {"remove", "replace"}


def test_the_journal_is_quoted_each_time_while_systemd_keeps_restarting_a_member(lab):
    hosts = by_hand(lab, 3)
    disks.give_the_log_to_root(hosts[2])
    assert "permission denied" in hosts[2].journal(lines=200)
    for _ in range(5):
        assert "permission denied" in text_of(status(lab).only_error("member-down", hosts[2]))


def test_a_printed_command_addresses_the_cluster_that_was_asked_about(lab):
    hosts = by_hand(lab, 3)
    units.add_events_cluster(hosts)
    units.make_leader(hosts[0], hosts)
    hosts[2].power_off()
    etcd.wait_healthy(*hosts[:2])
    etcd.wait_healthy(hosts[0], endpoint=units.events_url(hosts[0]))
    selection = {"etcd_group": "stores", "etcd_service": units.EVENTS_UNIT}
    report = status(lab, {"stores": hosts[:2]}, **selection)
    assert "remove" in report.playbooks, report["findings"]
    for command in report.commands:
        assert selection.items() <= command.variables.items()
        assert command.inventories
    for finding in report["findings"]:
        assert not finding["fix"] or finding["fix"] in [command.fix for command in advice.commands_in(finding)]
    next(command for command in report.commands if command.playbook == "quorate.etcd.remove").run(lab)
    assert len(etcd.members(hosts[0], endpoint=units.events_url(hosts[0]))) == 2
    assert len(etcd.members(hosts[0])) == 3


@pytest.mark.parametrize("form", units.CONTAINER_FORMS)
def test_a_unit_of_another_name_that_runs_a_container_is_used_or_named(lab, form):
    (host,) = boot(lab, 1)
    units.run_in_a_container(host, form)
    etcd.put(host, "precious", "data")
    result = lab.module(host, "quorate.etcd.etcd_config", settings={"ETCD_SNAPSHOT_COUNT": 5000})
    if result.get("failed"):
        assert units.CONTAINER_UNIT in result["msg"]
        assert "container" in result["msg"]
    else:
        assert "ETCD_SNAPSHOT_COUNT=5000" in host.read("/etc/etcd.env")
    assert not {"no-cluster", "no-quorum", "member-down"} & set(status(lab).error_codes)


def assert_damaged(lab, host, words):
    finding = status(lab).only_error("member-down", host)
    assert words in finding["cause"]
    assert finding["fix"]["playbook"] == "quorate.etcd.replace"
    return finding


def assert_only_stopped(lab, host):
    finding = status(lab).only_error("member-down", host)
    assert "invalid database" not in finding["cause"]
    assert finding["fix"]["playbook"] == "quorate.etcd.cluster"
    return finding


def test_damage_is_found_at_the_end_of_a_long_journal_and_also_after_a_reboot(lab):
    hosts = old_cluster(lab, 3)
    disks.damage_the_log(hosts[2])
    assert_damaged(lab, hosts[2], "crc mismatch")
    hosts[2].run("systemctl disable etcd")
    hosts[2].power_off()
    hosts[2].power_on()
    advice.run_fix(lab, assert_damaged(lab, hosts[2], "crc mismatch"))
    assert_healthy(status(lab), hosts)


def test_a_member_that_is_stopped_after_an_old_repaired_crash_is_started(lab):
    hosts = old_cluster(lab, 3)
    units.stop(hosts[2])
    advice.run_fix(lab, assert_only_stopped(lab, hosts[2]))
    assert_healthy(status(lab), hosts)
    assert set_aside(hosts[2]) == []


def test_a_repaired_member_that_lost_power_before_it_could_serve_is_not_damaged(lab):
    hosts = by_hand(lab, 3)
    host = hosts[2]
    units.stop(host)
    host.run(f"cp -p {disks.DB} /root/db")
    disks.overwrite_the_database(host)
    host.cut_off()
    host.run(f"cp -p /root/db {disks.DB} && systemctl disable etcd && systemctl start --no-block etcd")
    wait_until(lambda: "starting a new election" in host.journal(), "etcd to look for its peers")
    host.power_off()
    host.reconnect()
    host.power_on()
    advice.run_fix(lab, assert_only_stopped(lab, host))
    assert_healthy(status(lab), hosts)


def test_damage_is_found_while_the_current_start_of_a_crash_loop_has_said_nothing(lab):
    hosts = old_cluster(lab, 3)
    host = hosts[2]
    units.restart_on_failure(host, "200ms")
    disks.damage_the_log(host)
    units.add_to_the_service(host, "TimeoutStartSec=600", "ExecStartPre=/bin/sleep 500")
    wait_until(lambda: host.run("pgrep --exact sleep", check=False).stdout, "a start that says nothing")
    assert_damaged(lab, host, "crc mismatch")


def test_damage_is_found_in_a_start_that_logs_thousands_of_lines_around_its_crash(lab):
    hosts = by_hand(lab, 3)
    host = hosts[2]
    # A member with many clients has a goroutine for each, and Go prints them all.
    host.write("/run/before", routine_lines(2000))
    host.write("/run/after", "goroutine 7 [select]:\nruntime.gopark(0x0?)\n\truntime/proc.go:462 +0xce\n" * 1000)
    units.add_to_the_service(host, "ExecStartPre=/bin/cat /run/before", "ExecStopPost=/bin/cat /run/after")
    disks.damage_the_log(host)
    assert_damaged(lab, host, "crc mismatch")


def test_a_static_pod_is_judged_by_its_last_start_alone(lab):
    (host,) = lab.hosts("cp1")
    control_plane.cluster([host])

    def node():
        return lab.module(host, "quorate.etcd.etcd_node_info", details=["journal"])

    def crashes():
        return host.run("grep -l 'invalid database' /var/log/pods/*/etcd/*.log", check=False).stdout.split()

    pid = stacked.pid_of(host, "etcd")
    host.run(f"kill -STOP {pid} && mv {disks.DB} /root/db && head -c 32768 /dev/zero >{disks.DB} && kill -KILL {pid}")
    wait_until(crashes, "the pod to crash")
    assert node()["failure"] == "damaged"

    host.run(f"mv /root/db {disks.DB} && systemctl restart kubelet")
    etcd.wait_healthy(host)
    host.run(f"systemctl stop kubelet && kill -KILL {stacked.pid_of(host, 'etcd')}")
    stopped = node()
    assert crashes()
    assert stopped["failure"] == ""
    assert "invalid database" not in stopped["last_error"]
