"""Stop `enable_tls` or `access` anywhere under a real API server, and the same command finishes it."""

import pytest
from support.clusters import assert_unharmed, by_hand
from support.securing import APP_LOGIN, FINISH, SECURED, as_user, assert_tls_alone, authentication_is_on, exported
from support.striking import SHORT_WAITS, host_tasks, kill_at_host_task

# The tasks that reach a host in an undisturbed run: the first and the second of `enable_tls`, and `access`.
TASKS = (23, 12, 10)


@pytest.mark.slow
@pytest.mark.parametrize("task", [None, *range(max(TASKS))])
def test_controller_killed(lab, tmp_path, task):
    """One case kills each of the three runs at its task of this number. With None they are only counted."""
    hosts = by_hand(lab, 3)
    server = lab.kube.unit(hosts[0], [f"http://{host.address}:2379" for host in hosts])
    groups, counts = {"etcd": hosts, "kube_apiserver": hosts[:1]}, []

    def run(playbook, **variables):
        if task is not None and task < TASKS[len(counts)]:
            kill_at_host_task(lab.start_playbook(playbook, groups, vars={**SHORT_WAITS, **variables}), task)
        counts.append(len(host_tasks(lab.playbook(playbook, groups, vars={**SHORT_WAITS, **variables}).output)))
        assert server.ready()

    with lab.witness(hosts) as witness:
        run("enable_tls")
    assert_unharmed(witness, pause=2)
    assert server.etcd_servers() == [f"https://{host.address}:2379" for host in hosts]

    with lab.witness(hosts, tls=exported(lab, groups, tmp_path)) as witness:
        run("enable_tls", **FINISH)
    assert_unharmed(witness, pause=2)
    assert_tls_alone(hosts)

    if task is None or task < TASKS[2]:
        run("access", **SECURED)
        assert authentication_is_on(hosts[0]) and as_user(hosts[0], APP_LOGIN, "put", "/app/a", "b").returncode == 0
        assert "quorate" not in "".join(as_user(hosts[0], SECURED, kind, "list").stdout for kind in ("user", "role"))
    server.create_configmap("afterwards")
    assert task is not None or tuple(counts) == TASKS
