"""`status`, `backup` and `inspect` over several clusters in one run."""

import json
import re
import subprocess

import pytest
from lab import etcd, handbuilt, kube, store
from lab.playbook import ansible_bin
from lab.shell import in_parallel
from support.advice import Command
from support.clusters import USUAL, boot
from support.inspecting import Page, files_in
from support.pages import blocks, reader_of

ACCEPTED = {"etcd_ignore_findings": [*USUAL, "old-version", "state-new", "initial-cluster"]}


def fleet_of(lab, **sizes):
    """Hand-built clusters of these sizes, by their groups."""
    hosts = boot(lab, sum(sizes.values()))
    groups = {name: [hosts.pop(0) for _ in range(size)] for name, size in sizes.items()}
    in_parallel(handbuilt.cluster, groups.values())
    return groups


def overview(run):
    """The state and the group in each line of the table with which the output ends."""
    table = run.output.rpartition("\nSTATE ")[2].partition("\n\n")[0].partition("\nfatal")[0]
    assert run.output.rpartition(table)[2].lstrip().startswith(("PLAY RECAP", "NO MORE HOSTS")), run.output
    return [tuple(line.split()[:2]) for line in table.splitlines()[1:]]


def test_the_worst_cluster_comes_first_and_hides_no_other(lab, tmp_path):
    groups = fleet_of(lab, well=1, dark=1, stuck=2)
    groups["dark"][0].power_off()
    groups["stuck"][1].run("systemctl kill --signal=KILL etcd; systemctl stop etcd")
    path = tmp_path / "fleet.json"
    variables = {"etcd_group": "well, dark,stuck", "etcd_report_file": str(path), **ACCEPTED}
    run = lab.playbook("status", groups, vars=variables, check=False)
    assert (run.rc, run.changed) == (2, 0)
    assert overview(run) == [("NO-QUORUM", "stuck"), ("FAILED", "dark"), ("OK", "well")]
    assert "The run fails for 2 of 3 clusters. Start with stuck." in run.output
    stuck, dark, well = json.loads(path.read_text())["clusters"]
    assert "etcd2: This host is unreachable" in dark["reasons"][0]
    assert (well["state"], well["cluster_id"]) == ("ok", etcd.status(groups["well"][0]).cluster_id)
    assert stuck["findings"][0]["fix"] == {"playbook": "quorate.etcd.cluster", "variables": {"etcd_group": "stuck"}}

    folder = tmp_path / "fetched"
    own_folder = {"well": {"etcd_backup_dir": "/srv/well"}}
    variables = {"etcd_group": ["dark", "well"], "etcd_backup_fetch": str(folder), **ACCEPTED}
    run = lab.playbook("backup", groups, vars=variables, group_vars=own_folder, check=False)
    assert (run.rc, overview(run)) == (2, [("FAILED", "dark"), ("OK", "well")])
    (fetched,) = folder.iterdir()
    assert groups["well"][0].exists(f"/srv/well/{fetched.name}")


@pytest.mark.slow
@pytest.mark.long
def test_of_ten_clusters_of_three_the_one_without_quorum_is_named_first(lab, tmp_path):
    groups = fleet_of(lab, **{f"site{number}": 3 for number in range(10)})
    for host in groups["site6"][1:]:
        host.run("systemctl stop etcd")
    groups["site8"][0].power_off()
    page = tmp_path / "fleet.html"
    variables = {"etcd_group": list(groups), "etcd_report_file": str(page), **ACCEPTED}
    run = lab.playbook("status", groups, vars=variables, check=False)
    others = [("OK", name) for name in groups if name not in ("site6", "site8")]
    assert (run.rc, overview(run)) == (2, [("NO-QUORUM", "site6"), ("ERROR", "site8"), *others])
    shown = Page(page.read_text())
    shown.assert_self_contained()
    assert re.findall(r"site\d", shown.text)[:2] == ["site6", "site8"]


@pytest.mark.slow
def test_each_cluster_has_its_own_variables_api_servers_and_result(lab, tmp_path):
    groups = fleet_of(lab, east=1, west=1)
    (east,), (west,) = groups.values()
    for command in ("user add root:of-the-west", "user grant-role root root", "auth enable"):
        west.etcdctl(*command.split())
    (server,) = lab.add("api1")
    kube.unit(server, [f"http://{east.address}:2379", f"http://{east.address}:2380"])
    playbook = tmp_path / "site.yml"
    tasks = [
        {"import_role": {"name": "quorate.etcd.etcd", "tasks_from": "inspect"}},
        {"debug": {"msg": "{{ inventory_hostname }} is of {{ etcd_result.cluster_id | default('no cluster') }}"}},
    ]
    play = {"hosts": "all", "gather_facts": False, "vars": {"etcd_group": ["east", "west"]}, "tasks": tasks}
    playbook.write_text(json.dumps([play]))
    bundle = tmp_path / "bundle.tar.gz"

    def findings(server_groups, of_east):
        own = {name: {"etcd_report_file": str(tmp_path / f"{name}.json")} for name in groups}
        own["east"] |= of_east
        own["west"] |= {"etcd_auth_user": "root", "etcd_auth_password": "of-the-west"}
        variables = {"etcd_inspect_bundle": str(bundle), **ACCEPTED}
        run = lab.playbook(playbook, groups | server_groups, group_vars=own, vars=variables)
        assert f"etcd1 is of {etcd.status(east).cluster_id}" in run.output
        assert "api1 is of no cluster" in run.output
        reports = (json.loads((tmp_path / f"{name}.json").read_text()) for name in groups)
        return {one["group"]: [(f["code"], f["host"]) for f in one["findings"] if not f["ignored"]] for one in reports}

    of_own_group = findings({"east_api": [server]}, {"kube_apiserver_group": "east_api"})
    assert ("apiserver-peer-port", "api1") in of_own_group["east"] and of_own_group["west"] == []
    assert findings({"kube_apiserver": [server]}, {}) == of_own_group
    files = files_in(bundle.read_bytes())
    assert {"etcd-bundle/east/etcd1/metrics.txt", "etcd-bundle/west/timeline.log"} <= set(files)
    assert len(json.loads(files["etcd-bundle/report.json"])["clusters"]) == 2

    server.run("rm /etc/sudoers.d/*")
    without_sudo = findings({"east_api": [server]}, {"kube_apiserver_group": "east_api"})
    assert [host for _, host in without_sudo["east"]] == ["api1"] and without_sudo["west"] == []


@pytest.mark.slow
def test_a_failed_backup_and_a_wrong_variable_stop_no_other_and_one_repository_is_shared(lab):
    groups = fleet_of(lab, broken=3, mistaken=1, first=1, second=1)
    members = [host for hosts in groups.values() for host in hosts]
    bucket = store.minio(*lab.add("store"))
    store.offer_restic(members)
    own = {name: dict(bucket.variables) for name in ("first", "second")}
    own["broken"] = {"etcd_backup_dir": "/etc/hostname/below", "etcd_backup_schedule": "daily"}
    own["mistaken"] = {"etcd_backup_keep": "many"}
    variables = {"etcd_group": list(groups), **ACCEPTED}
    run = lab.playbook("backup", groups, vars=variables, group_vars=own, check=False)
    assert overview(run) == [("FAILED", "broken"), ("FAILED", "mistaken"), ("OK", "first"), ("OK", "second")]
    assert "etcd1: /etc/hostname is not a folder" in run.output
    assert "etcd4: etcd_backup_keep: 'many' is not valid" in run.output
    assert not any(host.exists("/var/lib/quorate-etcd/backup/etcd/schedule.json") for host in groups["broken"])
    cluster_ids = {etcd.status(groups[name][0]).cluster_id for name in ("first", "second")}
    assert {name.split("-")[1] for name in bucket.names()} == cluster_ids
    bucket.restic("check")


@pytest.mark.slow
def test_a_job_that_changes_a_cluster_prints_a_loop_that_works(lab):
    groups = fleet_of(lab, east=1, west=1)
    hosts = [host for (host,) in groups.values()]
    pids = [host.main_pid() for host in hosts]
    variables = {"etcd_group": "east,west"}
    for job in ("cluster", "restart"):
        run = lab.playbook(job, groups, vars=variables, check=False)
        assert (run.rc, run.changed) == (2, 0)
        assert "Only backup, inspect and status serve several clusters in one run" in run.output
    (loop,) = re.findall(r"`(\(for .*)`", run.output)
    assert Command.parse(loop.partition("do ")[2].partition(" ||")[0]).playbook == "quorate.etcd.restart"
    environment = {**lab.environment(), "PATH": f"{ansible_bin()}:/usr/bin:/bin"}

    def follow(command):
        return subprocess.run(["sh", "-c", command], env=environment, capture_output=True, stdin=subprocess.DEVNULL)

    refused = follow(loop)
    assert refused.returncode == 2 and b"etcd2" not in refused.stdout
    assert follow(loop.replace(" || ", " -e etcd_allow_downtime=true || ")).returncode == 0
    assert not set(pids) & {host.main_pid() for host in hosts}


@pytest.mark.slow
def test_groups_that_are_misspelt_share_a_host_or_are_left_out(lab, tmp_path):
    groups = fleet_of(lab, east=1, west=1)

    def status(named, groups=groups, **options):
        run = lab.playbook("status", groups, vars={"etcd_group": named, **ACCEPTED}, check=False, **options)
        assert run.rc and "Traceback" not in run.output, run.output
        return run

    assert "The inventory has no group wset" in status("east,wset").output
    sharing = groups | {"events": groups["east"]}
    assert "etcd1: The groups east and events both have this host" in status("east,events", sharing).output
    path = tmp_path / "fleet.json"
    limited = status("east,west", args=["--limit", "west", "-e", f"etcd_report_file={path}"])
    assert [cluster["state"] for cluster in json.loads(path.read_text())["clusters"]] == ["failed", "ok"]
    assert overview(limited) == [("FAILED", "east"), ("OK", "west")]
    assert "east: No host of this group is in the play" in limited.output
    unwritable = lab.playbook(
        "status", groups, vars={"etcd_group": "east,west", "etcd_report_file": "/proc/report", **ACCEPTED}, check=False
    )
    assert unwritable.rc and "etcd_report_file: /proc/report cannot be written" in unwritable.output
    assert overview(unwritable) == [("OK", "east"), ("OK", "west")]
    alone = lab.playbook("status", groups, vars={"etcd_group": ["west", "west"]})
    assert "\nSTATE " not in alone.output


@pytest.mark.slow
def test_the_pages_command(lab, tmp_path):
    groups = fleet_of(lab, paris=1, oslo=1, tokyo=1)
    sections = (f"[{name}]\n{host.name} ansible_host={host.address}\n" for name, (host,) in groups.items())
    (tmp_path / "inventory.ini").write_text("".join(sections))
    reader_of(lab, tmp_path)(*blocks("docs/how-to/fleet.md", "sh"))
    assert all(name in Page((tmp_path / "fleet.html").read_text()).text for name in groups)
