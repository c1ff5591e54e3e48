"""Running `status` on a simulated world, and the commands that it prints."""

import re
import shlex
from dataclasses import dataclass

import yaml
from ansible.parsing.splitter import parse_kv
from ansible_collections.quorate.etcd.plugins.module_utils._model.findings import ERROR
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.findings import find
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.consent import with_consents

from .building import new_ca
from .playbook import consult, play

# The fixes are tried in the planner, where one may need a new CA.
_CA, _ = new_ca()
_USUAL = ("no-backup", "plain-http", "peer-port-open")


@dataclass(frozen=True)
class Diagnosis:
    cluster: Cluster
    findings: list

    @property
    def errors(self):
        return [finding for finding in self.findings if finding.severity == ERROR]

    @property
    def codes(self):
        return [error.code for error in self.errors]


@dataclass(frozen=True)
class PrintedCommand:
    job: str
    variables: dict
    inventory: tuple = ()

    def run(self, simulated):
        words = ",".join(self.variables.get(name, "") for name in ("etcd_remove", "etcd_replace")).split(",")
        named = [m.name for m in simulated.machines if m.name in words or (m.disk and m.disk.member_id in words)]
        return play(simulated, self.job, named=named, **self.variables)


def diagnose(simulated, inventory=(), with_all=False, **variables):
    """The warnings that nearly every simulated cluster has are kept on request only."""

    def report(world):
        placement = place_hosts(world)
        findings = with_consents(world, find(world, placement, with_servers=True))
        return Diagnosis(placement.cluster, [one for one in findings if with_all or one.code not in _USUAL])

    return consult(report, simulated, "status", variables, inventory=inventory, fresh_ca=_CA, fresh_ca_kept=_CA)


def commands_in(text):
    """The commands as a shell and then ansible-playbook would read them."""
    return [_parsed(shlex.split(line)) for line in re.findall(r"`ansible-playbook ([^`]*)`", text)]


def run_fix(simulated, finding):
    """Run the printed command that says what the finding's `fix` says."""
    command = PrintedCommand(finding.fix.job, dict(finding.fix.variables))
    assert command in commands_in(finding.remedy), f"no printed command agrees with the fix of {finding}"
    return command.run(simulated)


def _parsed(words):
    inventory = []
    playbooks = []
    variables = {}
    rest = iter(words)
    for word in rest:
        if word == "-i":
            inventory.append(next(rest))
        elif word == "-e":
            text = next(rest)
            variables |= yaml.safe_load(text) if text.startswith("{") else parse_kv(text)
        else:
            playbooks.append(word)
    (playbook,) = playbooks
    return PrintedCommand(playbook.removeprefix("quorate.etcd."), variables, tuple(inventory))
