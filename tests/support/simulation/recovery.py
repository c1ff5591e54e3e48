"""Bringing a simulated cluster back to health as an operator would: by the commands that are printed."""

from dataclasses import replace

from . import building as b
from .diagnosis import commands_in, diagnose, run_fix

# Like the codes that end in "-unfinished", these warnings name work that a run has left.
_UNFINISHED = ("learner", "restart-owed")
_MOST_COMMANDS = 12


def mend_the_hosts(simulated):
    """What no playbook can do: the hosts get their power and their network back."""
    simulated.blocked = set()
    for server in simulated.servers:
        server.ssh = True
    for machine in simulated.machines:
        machine.ssh = True
        b.power_on(simulated, machine)
    simulated.let_time_pass()


class Operator:
    """Runs what `status` prints, until it has no error and no unfinished work."""

    def __init__(self, simulated):
        self.simulated = simulated
        self.results = []
        self._story = []
        self._tried = []

    def follow_the_fixes(self):
        while findings := self._findings():
            self._require(len(self.results) < _MOST_COMMANDS, "the fixes do not end")
            has_acted = any(self._act_on(finding) for finding in findings)
            self._require(has_acted, f"no printed command is left for {findings[0].code}: {findings[0]}")

    def _findings(self):
        diagnosis = diagnose(self.simulated)
        unfinished = [one for one in diagnosis.findings if one.code.endswith("-unfinished") or one.code in _UNFINISHED]
        return list(dict.fromkeys([*diagnosis.errors, *unfinished]))

    def _act_on(self, finding):
        """A finding with no fix needs a decision. The operator then runs each of its commands, in their order."""
        self._story.append(f"status: {finding.code}: {finding}")
        if finding.fix:
            result = self._note(run_fix(self.simulated, finding))
            self._require(not _is_refused_outright(result), f"the fix of {finding.code} is refused")
            return True
        untried = [command for command in commands_in(finding.remedy) if (finding, command) not in self._tried]
        if not untried:
            return False
        result = self._note(untried[0].run(self.simulated))
        # A run that rolls back an earlier run's trial fails, and says to run again.
        if result.end != "failed" and not self._follow_refusal(untried[0], result):
            self._tried.append((finding, untried[0]))
        return True

    def _follow_refusal(self, command, result):
        """A refusal may print another command, or ask to accept a pause. Returns whether that has done something."""
        commands = commands_in(result.message)
        if "etcd_allow_downtime" in result.message:
            commands.append(replace(command, variables={**command.variables, "etcd_allow_downtime": "true"}))
        if not _is_refused_outright(result) or not commands:
            return False
        followed = self._note(commands[0].run(self.simulated))
        return followed.end == "done" and bool(followed.titles)

    def _note(self, result):
        self.results.append(result)
        self._story.append(f"run: {result.end} {result.message}")
        return result

    def _require(self, condition, verdict):
        assert condition, "\n".join([verdict, *self._story])


def assert_healthy(simulated):
    """This is judged from the simulated world's truth, and not from what `status` says."""
    raft = simulated.raft
    assert simulated.takes_writes(raft), "the cluster takes no writes"
    side = simulated.quorum_of(raft)
    assert {machine.disk.member_id for machine in side} == set(raft.voters) == set(raft.entries), "a member is missing"
    assert not any(map(simulated.shuts_out, side)), "a member shuts its clients out"
    others = {machine.raft for machine in simulated.machines if machine.up} - {raft}
    assert not any(map(simulated.has_quorum, others)), "a second cluster takes writes"
    # The removal of a stacked member stops the API server beside it for good.
    removed = [machine.name for machine in simulated.machines if machine not in side]
    for server in simulated.servers:
        if server.name not in removed:
            assert server.running, f"the API server on {server.name} does not run"
            assert simulated.is_served(server), f"the API server on {server.name} is not served"


def _is_refused_outright(result):
    return result.end == "refused" and not result.titles
