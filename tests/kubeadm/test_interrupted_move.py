"""Kill the controller anywhere in the move from one stacked member to three external ones, and run it again."""

import pytest
from support.stacked import LEAVE, assert_moved, control_planes, witnessed
from support.striking import SHORT_WAITS, host_tasks, kill_at_host_task

pytestmark = pytest.mark.slow
# Each run, with its variables and the number of its tasks that reach a host.
RUNS = (("cluster", {**LEAVE, **SHORT_WAITS}, 11), ("remove", {**LEAVE, **SHORT_WAITS, "etcd_remove": "cp1"}, 10))


def test_undisturbed(lab):
    """This also shows that the kills below reach every task."""
    servers = control_planes(lab, 1, "etcd1", "etcd2", "etcd3")
    with witnessed(lab, list(lab)):
        tasks = [host_tasks(lab.playbook(playbook, vars=variables).output) for playbook, variables, _ in RUNS]
    assert_moved(servers, list(lab)[1:])
    assert [len(titles) for titles in tasks] == [count for _, _, count in RUNS], tasks


@pytest.mark.parametrize("task", range(max(count for _, _, count in RUNS)))
def test_controller_killed(lab, task):
    servers = control_planes(lab, 1, "etcd1", "etcd2", "etcd3")
    with witnessed(lab, list(lab)):
        for playbook, variables, count in RUNS:
            if task < count:
                kill_at_host_task(lab.start_playbook(playbook, vars=variables), task)
            lab.playbook(playbook, vars=variables)
    assert_moved(servers, list(lab)[1:])
