"""Doing harm at a chosen moment of a run."""

import re

from lab import wait_until

TASK = "TASK [quorate.etcd.etcd : "
# A dead run's lock, and a member that will never come, are waited for less long than by default.
SHORT_WAITS = {"etcd_lock_ttl": 4, "etcd_start_timeout": 20}
_ON_THE_CONTROLLER = re.compile(
    r"Validating arguments .*|Plan|Plan with both groups|Plan under the lock|Follow the plan"
    r"|Leave the result in etcd_result|The result|Hand over to your tasks|Include your tasks"
)


def host_tasks(output):
    """The titles of the tasks that reach a host. A kill at any other leaves the hosts as one at the next of these."""
    return [title for title in _titles(output) if not _ON_THE_CONTROLLER.fullmatch(title)]


def kill_at_host_task(run, task):
    """Kill the controller as soon as it prints the one of `host_tasks` with this number, counted from 0."""
    printed = 0
    while sum(not _ON_THE_CONTROLLER.fullmatch(title) for title in _titles(run.output)[:printed]) <= task:
        run.wait_for(TASK)
        printed += 1
    run.kill()


def kill_at(lab, job, groups, step, variables):
    """Start the job, and kill the controller as soon as it prints this step."""
    run = lab.start_playbook(job, groups, vars=variables)
    run.wait_for(TASK + step)
    run.kill()


def _titles(output):
    return re.findall(rf"{re.escape(TASK)}(.*)\]", output)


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
    # The recap names every host.
    said = run.output.partition("PLAY RECAP")[0]
    is_named = host.name in said.rpartition(TASK)[2] or host.name in said.partition("[ERROR]")[2]
    assert run.rc == 0 or is_named, run.output
