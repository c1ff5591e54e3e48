"""Running `undelete` as an operator does: first for the listing, and then with the command that it prints."""

import re

from support.advice import Command


def listing(lab, groups=None, **variables):
    """What the run has said, the command that it prints, and the revision before the deletion."""
    run = lab.playbook("undelete", groups, vars=variables, check=False)
    printed = re.findall(r"To put these back, run `([^`]*)`", run.output)
    assert run.rc != 0 and printed and run.changed == 0, run.output
    before = int(re.findall(r"The revision just before it is (\d+)", run.output)[0])
    return run.output, Command.parse(printed[0]), before


def compact_all(host, *options):
    host.etcdctl(*options, "put", "elsewhere", "data")
    revision = re.findall(r'"revision":(\d+)', host.etcdctl(*options, "get", "health", "-w", "json").stdout)[0]
    host.etcdctl(*options, "compact", "--physical", revision)
