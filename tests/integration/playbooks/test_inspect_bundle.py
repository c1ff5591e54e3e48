"""The support bundle and the page: what they hold, and what they must never hold."""

import json
import re
import stat

import pytest
from lab import etcd, slow_disk, store
from support.breakages.units import make_leader
from support.clusters import by_hand, found
from support.gateway import encoded
from support.inspecting import Page, files_in, inspect
from support.stacked import control_planes

HOSTILE_KEY = '/<script>alert(1)</script>/"><img src=x onerror=alert(1)>{{ 7 * 7 }}\x1b[2J\nERROR/key'
PASSWORD = "MARKED-password-of-root"


def secrets_in(texts):
    """Every marked text begins with the same word."""
    forms = ["MARKED", encoded("MARKED"), "PRIVATE KEY"]
    return [(name, form) for name, text in texts.items() for form in forms if form in text]


@pytest.mark.runs("inspect")
def test_a_bundle_has_all_hosts_logs_in_one_timeline_and_no_secret_or_value(lab, tmp_path):
    settings = {"ETCD_INITIAL_CLUSTER_TOKEN": "of-this-cluster", "ETCD_ROOT_PASSWORD": "MARKED in a variable"}
    one, two, three = hosts = by_hand(lab, 3, settings={**settings, "ETCD_LOG_LEVEL": "debug"})
    etcd.put(one, HOSTILE_KEY, "MARKED-value" * 1000)
    # etcd logs a slow transaction, and leaves the values in one that is inside another.
    inner = {"success": [{"request_put": {"key": encoded("nested"), "value": encoded("MARKED-nested " * 9000)}}]}
    with slow_disk.delayed(one, 150):
        request = json.dumps({"success": [{"request_txn": inner}]})
        one.run(["curl", "--silent", "--data", "@-", "http://127.0.0.1:2379/v3/kv/txn"], input=request)
    for command in (f"user add root:{PASSWORD}", "user grant-role root root", "auth enable"):
        one.etcdctl(*command.split())
    three.run("systemctl stop etcd")
    assert "MARKED" in one.run("journalctl --unit=etcd --all --output=cat").stdout

    bundle, page = tmp_path / "ticket/bundle.tar.gz", tmp_path / "page.html"
    variables = {"etcd_auth_user": "root", "etcd_auth_password": PASSWORD}
    variables |= {"etcd_inspect_bundle": str(bundle), "etcd_report_file": str(page)}
    before = [host.fingerprint() for host in hosts]
    run = lab.playbook("inspect", vars=variables, args=["-v"])
    assert ([host.fingerprint() for host in hosts], run.changed) == (before, 0)
    assert f"The bundle is in {bundle}." in run.output
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o600

    files = files_in(bundle.read_bytes())
    reports = {f"etcd-bundle/report.{ending}" for ending in ("html", "json", "txt")}
    of_hosts = {f"etcd-bundle/etcd/{host.name}/settings.txt" for host in hosts}
    of_running = {f"etcd-bundle/etcd/{host.name}/metrics.txt" for host in (one, two)}
    assert set(files) == reports | of_hosts | of_running | {"etcd-bundle/etcd/timeline.log"}
    assert "ETCD_NAME=etcd3\n" in files["etcd-bundle/etcd/etcd3/settings.txt"]
    assert "etcd_server_has_leader 1" in files["etcd-bundle/etcd/etcd1/metrics.txt"]
    timeline = re.findall(r"(?m)^(\S+Z) (etcd\d) (.*)", files["etcd-bundle/etcd/timeline.log"])
    assert len(timeline) == files["etcd-bundle/etcd/timeline.log"].count("\n")
    assert [moment for moment, _, _ in timeline] == sorted(moment for moment, _, _ in timeline)
    assert {name for _, name, text in timeline if "elected leader" in text} == {"etcd1", "etcd2", "etcd3"}
    assert [name for _, name, text in timeline if text.startswith("Stopped etcd")] == ["etcd3"]
    assert secrets_in({**files, "page": page.read_text(), "output": run.output}) == []
    assert not [name for name, text in files.items() if "of-this-cluster" in text]

    shown = Page(page.read_text())
    shown.assert_self_contained()
    assert HOSTILE_KEY.replace("\x1b", r"\x1b").replace("\n", r"\n") in shown.text
    assert "member-down on etcd3" in shown.text
    assert "\x1b" not in run.output


@pytest.mark.slow
def test_a_zip_of_a_cluster_with_tls_a_repository_and_a_lost_host(lab, tmp_path):
    hosts = lab.hosts("etcd1", "etcd2", "etcd3")
    bucket = store.minio(*lab.add("store"))
    store.offer_restic(hosts)
    found(lab, hosts, {**bucket.variables, "etcd_backup_schedule": "daily"})
    for _ in range(2):
        lab.playbook("backup", {"etcd": hosts})
    hosts[0].run("rm $(ls /var/backups/etcd/*.db | head -n 1)")
    hosts[2].power_off()
    bundle = tmp_path / "bundle.ZIP"
    report = inspect(lab, {"etcd": hosts}, etcd_inspect_bundle=str(bundle))
    repository = report["backup_schedule"]["repository"]
    assert [backup["name"] for backup in report["backups"]] == sorted(bucket.names(), reverse=True)
    assert (report["backups"][0]["places"], report["backups"][-1]["places"]) == (["etcd1", repository], [repository])

    files = files_in(bundle.read_bytes())
    assert files["etcd-bundle/etcd/timeline.log"].startswith("# etcd3: This host is unreachable")
    assert " days left (" in Page(files["etcd-bundle/report.html"]).text
    passwords = [bucket.variables["etcd_backup_password"], "PRIVATE KEY"]
    assert not [name for name, text in files.items() if any(password in text for password in passwords)]

    bundle.unlink()
    run = lab.playbook("inspect", {"etcd": hosts}, vars={"etcd_inspect_bundle": str(bundle)}, args=["--check"])
    assert "SPACE " in run.output and "SPEED " in run.output and not bundle.exists()


@pytest.mark.slow
def test_a_stacked_member_gives_its_containers_log(lab, tmp_path):
    hosts = [server.host for server in control_planes(lab, 1)]
    bundle = tmp_path / "bundle.tgz"
    report = inspect(lab, {"etcd": hosts}, etcd_inspect_bundle=str(bundle))
    assert "kube-system" in [namespace["name"] for namespace in report["space"]["namespaces"]]
    assert report["speed"]["members"][0]["wal_fsync"]
    assert "ready to serve client requests" in files_in(bundle.read_bytes())["etcd-bundle/etcd/timeline.log"]


@pytest.mark.slow
def test_a_host_that_is_lost_meanwhile_costs_only_its_own_part(lab, tmp_path):
    hosts = by_hand(lab, 3)
    make_leader(hosts[0], hosts)
    bundle = tmp_path / "bundle.tgz"
    bundle.write_text("from yesterday")
    running = lab.start_playbook("inspect", vars={"etcd_inspect_bundle": str(bundle)})
    running.wait_for("Watch the metrics")
    hosts[1].power_off()
    assert "\nSPACE " in running.wait().output
    assert stat.S_IMODE(bundle.stat().st_mode) == 0o600
    timeline = files_in(bundle.read_bytes())["etcd-bundle/etcd/timeline.log"]
    assert timeline.startswith("# etcd2: This host has failed during this run") and "Z etcd3 " in timeline
