"""Doing harm at a chosen moment of a run."""

from lab import wait_until

TASK = "TASK [quorate.etcd.etcd : "
# A dead run's lock, and a member that will never come, are waited for less long than by default.
BRISK = {"etcd_lock_ttl": 4, "etcd_start_timeout": 20}


def kill_at(run, task):
    """Kill the controller as soon as it prints the task with this number, counted from 0."""
    for _ in range(task + 1):
        run.wait_for(TASK)
    run.kill()


def strike(run, step, hosts, harm):
    """Do harm once the step is at work on a host, and return the ended run."""
    run.wait_for(TASK + step)
    wait_until(
        lambda: (
            not run.running
            or any(host.is_on and host.run("pgrep -u root python3", check=False).stdout for host in hosts)
        ),
        "the step to reach its host",
        interval=0.01,
    )
    harm()
    return run.wait(check=False)


def assert_converges_or_names(run, host):
    assert "Traceback" not in run.output
    assert host.name in run.output.rpartition(TASK)[2] or host.name in run.output.partition("fatal:")[2], run.output
