"""A run that has skipped what was asked fails, after it has done the rest."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from lab import etcd, handbuilt, playbook
from support.clusters import assert_voters, by_hand, refusal
from support.simulation.diagnosis import commands_in

slow = pytest.mark.slow
PROGRAMS = Path(sys.executable).parent


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def start(folder, *command):
    """The exit status and the output, as one line."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, env=playbook.environment(folder), **options)
    return done.returncode, " ".join(done.stdout.split())


def through_runner(folder, inventory, name, *options):
    write(folder / "project/job.yml", [{"ansible.builtin.import_playbook": f"quorate.etcd.{name}"}])
    command = [PROGRAMS / "ansible-runner", "run", folder, "--inventory", inventory, "-p", "job.yml"]
    return start(folder, *command, *options)


def urls(hosts):
    return [f"http://{host.address}:2379" for host in hosts]


@pytest.fixture
def inventory(tmp_path):
    """No task runs on its hosts."""
    return write(tmp_path / "hosts.ini", "[etcd]\ndb1\n[web]\nweb1\n[all:vars]\nansible_connection=local\n")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--limit=web", "--limit web leaves out every host of the group etcd"),
        ("--tags=backup", "This playbook has no tags"),
    ],
)
def test_an_option_that_skips_the_whole_job_fails_the_run(tmp_path, inventory, option, cause):
    direct = start(tmp_path, PROGRAMS / "ansible-playbook", "-i", inventory, "quorate.etcd.backup", option)
    wrapped = through_runner(tmp_path, inventory, "backup", f"--cmdline={option}")
    for status, output in (direct, wrapped):
        assert status != 0 and cause in output, output


def test_a_playbook_that_does_other_things_too_can_still_be_limited_to_those(tmp_path, inventory):
    web = {"hosts": "web", "gather_facts": False, "tasks": [{"debug": {"msg": "web is served"}}]}
    site = write(tmp_path / "site.yml", [{"import_playbook": "quorate.etcd.cluster"}, web])
    status, output = start(tmp_path, PROGRAMS / "ansible-playbook", "-i", inventory, site, "--limit=web")
    assert status == 0 and "web is served" in output, output


@slow
def test_an_unreachable_joiner_fails_the_run_after_the_api_server_has_the_other_joiner(lab, tmp_path):
    hosts = by_hand(lab, 2, 2)
    server = lab.kube.unit(hosts[0], urls(hosts[:2]))
    hosts[3].power_off()
    groups = {"etcd": hosts, "kube_apiserver": hosts[:1]}

    status, output = through_runner(tmp_path, lab.inventory(groups), "cluster")

    assert status != 0, output
    assert "etcd4: This host is unreachable" in output and "so it was not joined" in output, output
    assert_voters(hosts[:3])
    assert sorted(server.etcd_servers()) == urls(hosts[:3])
    # Its own work needs no particular host.
    lab.playbook("backup", groups)
    assert lab.playbook("cluster", {**groups, "etcd": hosts[:3]}).changed == 0


@slow
def test_an_api_server_that_is_skipped_fails_the_run_only_while_it_has_work_pending(lab):
    hosts = by_hand(lab, 1, 1)
    (control,) = lab.add("control1")
    server = lab.kube.unit(control, urls(hosts[:1]))
    groups = {"etcd": hosts, "kube_apiserver": [control]}

    run = lab.playbook("cluster", groups, args=["--limit=etcd"], check=False)
    assert run.rc != 0 and "control1: --limit leaves this API server out" in run.output, run.output
    assert_voters(hosts)
    assert server.etcd_servers() == urls(hosts[:1])

    renamed = {"etcd": hosts, "masters": [control]}
    run = lab.playbook("cluster", renamed, group_vars={"all": {"kube_apiserver_group": "masters"}}, check=False)
    assert run.rc != 0 and "-e kube_apiserver_group=masters" in run.output, run.output

    lab.playbook("cluster", renamed, vars={"kube_apiserver_group": "masters"})
    assert sorted(server.etcd_servers()) == urls(hosts)
    lab.playbook("cluster", groups, args=["--limit=etcd"])


@slow
@pytest.mark.long
def test_a_restart_that_misses_a_member_fails_and_the_printed_removal_passes(lab):
    hosts = by_hand(lab, 5)
    hosts[4].power_off()
    before = [host.main_pid() for host in hosts[:4]]

    run = lab.playbook("restart", check=False)

    assert run.rc != 0 and "etcd5: The member was not restarted" in run.output, run.output
    assert not set(before) & {host.main_pid() for host in hosts[:4]}
    command = commands_in(run.output.partition("was not restarted")[2])[0]
    lab.playbook(command.job, vars=command.variables)
    assert_voters(hosts[:4])


@slow
def test_one_play_on_two_clusters_is_refused_and_no_host_gets_the_other_clusters_result(lab, tmp_path):
    prod, edge = lab.hosts("prod1", "edge1")
    for host in (prod, edge):
        handbuilt.cluster([host], "debian")
    groups = {"prod": [prod], "edge": [edge]}
    backup = {"import_role": {"name": "quorate.etcd.etcd", "tasks_from": "backup"}}
    show = {"debug": {"msg": "{{ inventory_hostname }} has {{ etcd_result.cluster_id | default('none') }}"}}
    site = write(tmp_path / "site.yml", [{"hosts": "prod:edge", "gather_facts": False, "tasks": [backup, show]}])

    own_groups = {name: {"etcd_group": name} for name in groups}
    refusal(lab, site, groups, "edge1: etcd_group is edge here, and prod on prod1", group_vars=own_groups)
    misspelt = {"etcd_group": "prod", "kube_apiserver_group": "kube_apiservers"}
    refusal(lab, site, groups, "The inventory has no group kube_apiservers", vars=misspelt)

    run = lab.playbook(site, groups, vars={"etcd_group": "prod", "etcd_backup_repo": "/srv/repo"})
    assert f"prod1 has {etcd.status(prod).cluster_id}" in run.output and "edge1 has none" in run.output
    assert "etcd_backup_repo is not one of quorate.etcd's" in run.output
    assert "Did you mean etcd_backup_repository?" in run.output
