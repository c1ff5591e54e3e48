"""Kill the controller at each task of `undelete`, of a restore to a revision and of a salvage. A rerun finishes it."""

import pytest
from lab import etcd
from support.breakages import disks, units
from support.clusters import assert_voters, by_hand
from support.striking import SHORT_WAITS, host_tasks, kill_at_host_task
from support.undeleting import compact_all, listing

pytestmark = pytest.mark.slow


def with_a_mistake(lab, members):
    hosts = by_hand(lab, members)
    lab.playbook("backup")
    etcd.put(hosts[0], "precious/later", "data")
    before = etcd.status(hosts[0]).revision
    hosts[0].etcdctl("del", "--prefix", "precious")
    compact_all(hosts[0])
    return hosts, before


def undelete(lab):
    hosts, _ = with_a_mistake(lab, 1)
    return hosts, "undelete", listing(lab, etcd_undelete_prefix="precious")[1].variables


def roll_forward(lab):
    hosts, before = with_a_mistake(lab, 2)
    source = {"etcd_restore_backup": "latest", "etcd_restore_revision": before}
    return hosts, "restore", {**source, "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id}


def salvage(lab):
    """One host has lost its log, and with it its IDs. The other has lost its database."""
    first, second = hosts = by_hand(lab, 2)
    variables = {"etcd_restore_confirm": etcd.status(first).cluster_id, "etcd_restore_allow_loss": True}
    etcd.put(first, "precious/later", "data")
    assert etcd.get(second, "precious/later") == "data"
    for host in hosts:
        units.stop(host)
    first.run(f"rm -r {disks.WAL}")
    second.run(f"truncate --size=8192 {disks.DB}")
    return hosts, "restore", {"etcd_restore_survivor": "auto", **variables}


TASKS = {undelete: 4, roll_forward: 16, salvage: 15}


def named(value):
    return getattr(value, "__name__", None)


def assert_done(hosts):
    assert_voters(hosts)
    assert [etcd.get(hosts[-1], key) for key in ("precious", "precious/later")] == ["data", "data"]


@pytest.mark.parametrize("set_up", TASKS, ids=named)
def test_undisturbed(lab, set_up):
    """This also shows that the kills below reach every task."""
    hosts, playbook, variables = set_up(lab)
    run = lab.playbook(playbook, vars=variables)
    assert_done(hosts)
    assert len(host_tasks(run.output)) == TASKS[set_up], host_tasks(run.output)


@pytest.mark.parametrize(("set_up", "task"), [(one, task) for one in TASKS for task in range(TASKS[one])], ids=named)
def test_controller_killed(lab, set_up, task):
    hosts, playbook, variables = set_up(lab)
    kill_at_host_task(lab.start_playbook(playbook, vars={**SHORT_WAITS, **variables}), task)
    lab.playbook(playbook, vars={**SHORT_WAITS, **variables})
    assert_done(hosts)
