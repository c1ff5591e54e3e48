"""Stop `readdress` anywhere, and following `status` brings back the same cluster with every acknowledged write."""

import pytest
from support.advice import assert_healthy, run_fix, status
from support.moving import assert_moved, boot_at, identity, witnessed
from support.old_clusters import old_cluster, stop_watcher
from support.striking import SHORT_WAITS, host_tasks, kill_at_host_task

pytestmark = pytest.mark.slow
# The tasks that reach a host in an undisturbed run after all hosts have moved. The second shape has TLS.
TASKS = {"debian": 16, "kubeadm": 17}


def cases():
    return [(shape, task) for shape, count in TASKS.items() for task in (None, *range(count))]


@pytest.mark.parametrize(("shape", "task"), cases())
def test_controller_killed(lab, shape, task):
    """With None the tasks are only counted."""
    hosts = old_cluster(lab, 3, shape=shape)
    stop_watcher(hosts[0])
    before = identity(hosts)
    new = [lab.free_address() for _ in hosts]
    with witnessed(lab, hosts, new):
        boot_at(hosts, new)
        if task is None:
            titles = host_tasks(lab.playbook("readdress").output)
            assert len(titles) == TASKS[shape], titles
        else:
            kill_at_host_task(lab.start_playbook("readdress", vars=SHORT_WAITS), task)
        report = status(lab)
        advising = [one for one in report["findings"] if one["code"] in ("moved", "readdress-unfinished")]
        if advising:
            assert advising[0] is (report.errors or advising)[0]
            run_fix(lab, advising[0])
            report = status(lab)
    assert_healthy(report, hosts)
    assert not {"moved", "readdress-unfinished"} & {finding["code"] for finding in report["findings"]}
    assert_moved(hosts, before)
