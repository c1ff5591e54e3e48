"""Restarting one member, and retiring a whole cluster. Each begins with the command that is refused."""

import json
import re
import shlex

import pytest
from lab import etcd, programs
from support.advice import Command
from support.backups import SCHEDULE_FOLDER, SELDOM, has_timer
from support.clusters import assert_unharmed, assert_voters, refusal
from support.old_clusters import old_cluster, stop_watcher
from support.pages import blocks, reader_of

pytestmark = pytest.mark.slow


def printed(run, program):
    return list(dict.fromkeys(re.findall(rf"`({program} [^`]*)`", run.output)))


def test_one_member_restarts_by_the_command_that_a_limit_prints(lab):
    hosts = old_cluster(lab, 3)
    stop_watcher(hosts[0])
    leader = etcd.leader(hosts)
    refusal(lab, "restart", {"etcd": hosts}, "Correct etcd_restart", vars={"etcd_restart": "etcd1,etcd9"})
    refused = refusal(lab, "restart", {"etcd": hosts}, "etcd_restart", args=["--limit", leader.name])
    (line,) = printed(refused, "ansible-playbook")
    pids = {host: host.main_pid() for host in hosts}
    with lab.witness(hosts) as witness:
        Command.parse(line).run(lab)
    assert_unharmed(witness)
    assert [host for host in hosts if host.main_pid() != pids[host]] == [leader]
    assert_voters(hosts)


@pytest.mark.parametrize("source", ["the page", "the refusal"])
def test_a_retired_cluster_has_no_timer_and_keeps_its_data(lab, tmp_path, source):
    hosts = old_cluster(lab, 3)
    stop_watcher(hosts[0])
    lab.playbook("backup", vars={"etcd_backup_schedule": SELDOM})
    etcd.put(hosts[0], "last", "write")
    revision = etcd.status(hosts[0]).revision
    everybody = {"etcd_remove": "etcd1,etcd2,etcd3"}
    refused = refusal(lab, "remove", {"etcd": hosts}, "Retire a whole cluster", vars=everybody)

    script = "\n".join((*printed(refused, "ansible-playbook"), *printed(refused, "ansible")))
    if source == "the page":
        (script,) = (one for one in blocks("docs/how-to/remove-and-replace.md", "sh") if "state=stopped" in one)
        script = script.replace("inventory.ini", shlex.quote(str(lab.inventory())))
    reader_of(lab, tmp_path)(script)

    for host in hosts:
        host.power_off()
        host.power_on()
        assert not host.main_pid() and not has_timer(host)
        assert not host.exists(f"{SCHEDULE_FOLDER}/credentials.json")
    (backup,) = (tmp_path / "etcd-retired").glob("*.db")
    hosts[0].write("/tmp/last.db", backup.read_bytes())
    etcdutl = programs.on_host(programs.etcd("3.5") / "etcdutl")
    facts = json.loads(hosts[0].run([etcdutl, "snapshot", "status", "--write-out=json", "/tmp/last.db"]).stdout)
    assert facts["revision"] == revision

    lab.playbook("cluster")
    assert_voters(hosts)
    assert etcd.get(hosts[2], "last") == "write"
    assert not any(map(has_timer, hosts))
