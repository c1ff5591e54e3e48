"""Reading the report of `status`, and running the commands that it prints."""

import json
import re
import shlex
from dataclasses import dataclass

import yaml
from lab import Run
from support.breakages import disks
from support.clusters import apart_from_the_usual

CONSENT = {"etcd_allow_downtime", "etcd_restore_confirm", "etcd_restore_allow_loss"}


@dataclass(frozen=True)
class Command:
    words: list[str]
    inventories: list[str]
    playbook: str
    variables: dict[str, str]

    @classmethod
    def parse(cls, line):
        words, inventories, playbooks, variables = shlex.split(line), [], [], {}
        rest = iter(words[1:])
        for word in rest:
            if word == "-i":
                inventories.append(next(rest))
            elif word == "-e":
                text = next(rest)
                if text.startswith("{"):
                    variables |= yaml.safe_load(text)
                else:
                    variables |= dict(pair.split("=", 1) for pair in shlex.split(text))
            else:
                playbooks.append(word)
        assert len(playbooks) == 1, line
        return cls(words, inventories, playbooks[0], variables)

    @property
    def fix(self):
        return {"playbook": self.playbook, "variables": self.variables}

    def run(self, lab):
        """Run these very words, and nothing more."""
        assert self.inventories, f"The command names no inventory: {shlex.join(self.words)}"
        return lab.start_command(self.words[1:]).wait()


@dataclass(frozen=True)
class Report:
    data: dict
    run: Run

    def __getitem__(self, key):
        return self.data[key]

    @property
    def errors(self):
        return [finding for finding in self["findings"] if finding["severity"] == "error"]

    @property
    def error_codes(self):
        return [finding["code"] for finding in self.errors]

    @property
    def health(self):
        return {member["name"]: member["health"] for member in self["members"]}

    @property
    def commands(self):
        return [command for finding in self["findings"] for command in commands_in(finding)]

    @property
    def playbooks(self):
        """The bare names of all playbooks that the findings advise."""
        return {command.playbook.rpartition(".")[2] for command in self.commands}

    def only_error(self, code, host=None):
        """The report must have one error, of this code."""
        assert self.error_codes == [code], self.errors
        assert host is None or self.errors[0]["host"] == host.name, self.errors
        return self.errors[0]


def status(lab, groups=None, *, with_all=False, **variables):
    """Run `status`, which must change nothing, and fail exactly on an error. The usual warnings need `with_all`."""
    path = lab.workspace.scratch("report") / "report.json"
    run = lab.playbook("status", groups, vars={"etcd_report_file": str(path), **variables}, check=False)
    assert path.exists(), run.output
    data = json.loads(path.read_text())
    report = Report(data if with_all else {**data, "findings": apart_from_the_usual(data["findings"])}, run)
    assert run.changed == 0, run.output
    assert (run.rc != 0) == bool(report.errors), run.output
    return report


def text_of(finding):
    return f"{finding['cause']} {finding['remedy']}"


def commands_in(finding):
    return [Command.parse(line) for line in re.findall(r"`(ansible-playbook [^`]*)`", finding["remedy"])]


def run_fix(lab, finding):
    """Run the printed command that says what the finding's `fix` says."""
    fix = finding["fix"]
    assert fix, f"This finding has no fix: {finding}"
    assert not CONSENT & set(fix["variables"]), f"A fix must not give consent: {fix}"
    agreeing = [command for command in commands_in(finding) if command.fix == fix]
    assert agreeing, f"No printed command agrees with the fix: {finding}"
    return agreeing[0].run(lab)


def consent(lab, finding):
    """Do as a person does who accepts the cost: run the first command that the finding prints."""
    commands = commands_in(finding)
    assert commands, f"This finding prints no command: {finding}"
    return commands[0].run(lab)


def follow(lab, report, look, person=None, limit=3):
    """Cure the first error until `look()` reports none. `person(finding)` is asked where there is no fix."""
    followed = []
    while report.errors:
        assert len(followed) < limit, f"After the advice of {followed}, these errors are left: {report.errors}"
        finding = report.errors[0]
        if finding["fix"] is None and person:
            person(finding)
        else:
            run_fix(lab, finding)
        followed.append(finding)
        report = look()
    return report


def assert_healthy(report, hosts):
    assert report.errors == []
    assert report.health == {host.name: "healthy" for host in hosts}
    assert (report["quorum"], report["has_quorum"]) == ("yes", True)


def assert_same_data(hosts, *options):
    hashes = disks.hashes(hosts, *options)
    assert len(set(hashes)) == 1, hashes
