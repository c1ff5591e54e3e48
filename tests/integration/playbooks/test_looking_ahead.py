"""A member that serves now, and would not survive its next start or the next hour."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from lab import etcd
from support.advice import status
from support.breakages import ahead, disks, tls, units
from support.clusters import PLAIN, by_hand, refusal
from support.old_clusters import old_cluster

slow = pytest.mark.slow
DOWNTIME = {"etcd_allow_downtime": True}
PKI = tls.PKI


def assert_found_and_never_restarted(lab, hosts, code, text):
    # Without its CA file, the member's health cannot be checked either.
    (error,) = [one for one in status(lab).errors if one["code"] != "health-unknown"]
    assert (error["code"], error["host"]) == (code, hosts[-1].name)
    assert text in error["cause"], error
    refusal(lab, "restart", {"etcd": hosts}, "would not come back from a restart", vars=DOWNTIME)


def assert_does_not_come_back(host):
    """The finding was right."""
    host.run("systemctl daemon-reload; systemctl stop etcd; timeout 10 systemctl start etcd", check=False)
    assert host.etcdctl("get", "precious", "--command-timeout=1s", check=False).stdout != "precious\ndata\n"
    host.run("systemctl stop etcd; systemctl reset-failed etcd", check=False)


@pytest.mark.slow
@pytest.mark.supplied
def test_a_full_disk_is_an_error_and_no_job_restarts_its_member(lab):
    hosts = by_hand(lab, 1)
    ahead.leave_one_mebibyte(hosts[0])
    assert_found_and_never_restarted(lab, hosts, "disk-space", "has only 1 MiB free")
    warnings = lab.module(hosts[0], "quorate.etcd.etcd_node_info")["warnings"]
    assert any("has only 1 MiB free" in warning for warning in warnings)
    disks.free_the_disk(hosts[0])
    report = status(lab)
    assert report.errors == []
    assert {"disk-space", "data-in-memory"} <= {finding["code"] for finding in report["findings"]}


@slow
def test_every_full_disk_is_named_and_the_other_jobs_refuse_too(lab):
    hosts = by_hand(lab, 3)
    for host in hosts:
        ahead.leave_one_mebibyte(host)
    assert [(one["code"], one["host"]) for one in status(lab).errors] == [("disk-space", host.name) for host in hosts]
    for job, variables in (
        ("cluster", {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 500}}),
        ("upgrade", {"etcd_version": "3.5.99"}),
        ("maintain", {"etcd_maintain_reboot": True}),
        ("defrag", {"etcd_defrag_min_percent": 0, "etcd_defrag_min_mib": 0}),
    ):
        refusal(lab, job, {"etcd": hosts}, "MiB free", vars=variables)


# Each has the words of its finding, the shell command that causes it, and the one that undoes it.
_KEEP = "mv {0} /root/kept"
_BACK = "mv /root/kept {0}"
_DROP_IN = "/etc/systemd/system/etcd.service.d/fault.conf"
_IN_THE_UNIT = f"mkdir -p $(dirname {_DROP_IN}); printf '[Service]\\n{{0}}\\n' >{_DROP_IN}"
_OLD_ETCD = "/opt/lab/etcd-3.3/etcd"
FAULTS = (
    ("cannot-start", "ca.crt is missing", _KEEP.format(f"{PKI}/ca.crt"), _BACK.format(f"{PKI}/ca.crt")),
    ("certificate", "peer.crt does not match", _KEEP.format(f"{PKI}/peer.key"), _BACK.format(f"{PKI}/peer.key")),
    ("cannot-start", f"can no longer use {PKI}/", f"chmod 700 {PKI}", f"chmod 755 {PKI}"),
    ("cannot-start", f"can no longer use {disks.DB}", f"chown root {disks.DB}", f"chown etcd {disks.DB}"),
    (
        "cannot-start",
        "next start would look in /srv/etcd",
        f"echo ETCD_DATA_DIR=/srv/etcd >>{units.ENV}",
        f"sed -i /srv.etcd/d {units.ENV}",
    ),
    (
        "cannot-start",
        "could not listen on http://192.0.2.1:2381",
        f"echo ETCD_LISTEN_METRICS_URLS=http://192.0.2.1:2381 >>{units.ENV}",
        f"sed -i /192.0.2.1/d {units.ENV}",
    ),
    (
        "cannot-start",
        "does not know the flag --snapshot-cuont",
        f"echo DAEMON_ARGS=--snapshot-cuont=5 >>{units.ENV}",
        f"sed -i /cuont/d {units.ENV}",
    ),
    (
        "cannot-start",
        "at least five times",
        f"echo ETCD_ELECTION_TIMEOUT=200 >>{units.ENV}",
        f"sed -i /TIMEOUT=200/d {units.ENV}",
    ),
    ("cannot-start", "no such user", _IN_THE_UNIT.format("User=gone"), f"rm {_DROP_IN}"),
    (
        "cannot-start",
        "cannot take over from etcd",
        f"mv /usr/bin/etcd /root/kept && cp {_OLD_ETCD} /usr/bin/etcd",
        _BACK.format("/usr/bin/etcd"),
    ),
)


@slow
@pytest.mark.parametrize("faults", [FAULTS[:4], FAULTS[4:]], ids=["files", "settings and program"])
def test_what_would_keep_etcd_from_starting_is_found_while_it_serves(lab, faults):
    (host,) = hosts = tls.cluster(lab, 1)
    for code, text, cause, undo in faults:
        host.run(cause)
        assert_found_and_never_restarted(lab, hosts, code, text)
        assert_does_not_come_back(host)
        host.run(f"{undo} && systemctl daemon-reload && systemctl start etcd")
    assert status(lab).errors == []


@slow
def test_a_deleted_database_is_found_and_the_advice_rebuilds_the_member(lab):
    hosts = old_cluster(lab, 3)
    for pattern, text in ((f"{disks.DATA}/member/snap/*.snap", "have been deleted"), (disks.DB, "has been deleted")):
        hosts[-1].run(f"rm {pattern}")
        assert_found_and_never_restarted(lab, hosts, "cannot-start", text)
        lab.playbook("replace", vars={"etcd_replace": hosts[-1].name, "etcd_replace_force": True})
    assert status(lab).errors == []


@slow
def test_a_unit_that_prepares_its_own_start_is_believed(lab):
    (host,) = by_hand(lab, 1)
    units.add_to_the_service(host, f"ExecStartPre=+/bin/chown -R etcd {disks.DATA}")
    ahead.take_the_database_from_etcds_user(host)
    assert status(lab).errors == []
    lab.playbook("restart", vars=DOWNTIME)
    assert etcd.get(host, "precious") == "data"


@slow
def test_a_renamed_host_is_found_before_and_after_its_restart(lab):
    host = ahead.found_under_the_hosts_name(lab)
    old = f"/var/lib/etcd/{host.name}.etcd"
    ahead.rename(host)
    assert_found_and_never_restarted(lab, [host], "cannot-start", f"keeps its data in {old}")

    units.restart(host)
    refusal(lab, "cluster", {"etcd": [host]}, old, vars={"etcd_bootstrap_size": 1})
    etcd.put(host, "since", "the rename")
    error = status(lab).only_error("data-left-behind", host)
    assert error["cause"].startswith(old)
    assignment, path = re.search(r"set (ETCD_DATA_DIR=\S+) in (\S+),", error["remedy"]).groups()
    restart, set_aside = re.findall(r"`([^`]+)`", error["remedy"])
    host.run(set_aside)
    assert status(lab).errors == []

    host.run(f"mv {old}.aside-* {old}")
    host.write(path, host.read(path).replace("[Service]\n", f"[Service]\nEnvironment={assignment}\n"))
    host.run(restart)
    assert etcd.get(host, "precious") == "data"
    assert status(lab).errors == []


def test_status_gates_a_pipeline(lab, tmp_path):
    (host,) = by_hand(lab, 1, settings={"ETCD_QUOTA_BACKEND_BYTES": 50_000_000})
    strict = {**PLAIN, "etcd_fail_on": "warning", "etcd_ignore_findings": "slow-disk"}
    run = lab.playbook("status", vars=strict, check=False)
    assert run.rc != 0
    (accepted,) = set(re.findall(r"with etcd_ignore_findings=([\w,-]+)", run.output))
    report = status(lab, with_all=True, **{**strict, "etcd_ignore_findings": accepted})
    assert {"no-backup", "no-compaction"} <= {finding["code"] for finding in report["findings"]}
    assert all(finding["ignored"] for finding in report["findings"])
    assert "IGNORED etcd: No backup" in report.run.output
    assert abs(datetime.fromisoformat(report["time"]) - datetime.now(UTC)) < timedelta(minutes=5)
    (member,) = report["members"]
    assert member["quota"] == 50_000_000
    assert member["db_size_in_use"] == disks.size_in_use(host)
