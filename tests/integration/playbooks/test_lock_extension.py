"""The lock of a `maintain` run that is killed while the user's tasks last."""

import re

import pytest
from lab import reboots
from support.clusters import assert_voters, by_hand

REBOOT_AND_WAIT = """
- ansible.builtin.reboot:
- name: Work after the reboot
  ansible.builtin.wait_for: {path: /go-on, timeout: 600}
"""


@pytest.mark.slow
def test_the_lock_outlasts_a_reboot_among_the_tasks_and_the_printed_command_frees_it(lab, tmp_path):
    (host,) = by_hand(lab, 1)
    (tmp_path / "patch.yml").write_text(REBOOT_AND_WAIT)
    variables = {"etcd_maintain_tasks": str(tmp_path / "patch.yml"), "etcd_allow_downtime": True, "etcd_lock_ttl": 2}
    with reboots.allowed([host]):
        run = lab.start_playbook("maintain", vars=variables)
        run.wait_for("Work after the reboot")
    run.kill()
    # As if the killed run had been on another controller, whose processes the next run cannot see.
    host.run(["sed", "-i", 's/"process": "/&another-/', "/var/lib/quorate-etcd/etcd.lock"])

    (tmp_path / "patch.yml").write_text("- ansible.builtin.ping:\n")
    blocked = lab.playbook("maintain", vars={**variables, "etcd_lock_wait": 0}, check=False)
    assert blocked.rc and "The cluster is locked by the `maintain` run" in blocked.output, blocked.output
    (command,) = re.findall(r"free the lock on etcd1 with `([^`]*)`", blocked.output)
    host.run(command)

    lab.playbook("maintain", vars={**variables, "etcd_lock_wait": 0})
    assert_voters([host])
    assert not host.exists("/var/lib/quorate-etcd/etcd.lock")
