"""Running a playbook on a simulated world: observe, plan and act, round after round, as the roles do."""

import random
from dataclasses import dataclass, field

from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import NeedHashes, NeedListing
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan

from .failure import Failure
from .hosts import NOW
from .judge import Judge
from .observation import observe
from .operations import Operations

_MOST_ROUNDS = 12


@dataclass
class Result:
    # done, refused, failed or killed
    end: str = "done"
    message: str = ""
    titles: list = field(default_factory=list)
    warnings: list = field(default_factory=list)
    # What the run fails for at its end, after it has taken all steps.
    undone: list = field(default_factory=list)
    # How many moments there were at which the run could have been killed.
    moments: int = 0


def play(simulated, job, *, named=(), kill_at=None, kill_before=None, **variables):
    """The run is killed at the moment numbered `kill_at`, or before the step whose title begins with `kill_before`."""
    judge = Judge(simulated, job, variables, named)
    result = Result()
    order = random.Random(kill_at or 0)
    try:
        for part in _plays_of(simulated, job):
            for step, key_store in _steps(simulated, part, variables, result):
                if kill_before and step.title.startswith(kill_before):
                    result.end = "killed"
                    return result
                result.titles.append(step.title)
                judge.acting()
                work = [
                    Operations(simulated, judge, key_store, step, host, variables).perform(part)
                    for host, part in step.work.items()
                ]
                for _ in _interleaved(work, order):
                    simulated.let_time_pass()
                    judge.look()
                    result.moments += 1
                    if result.moments == kill_at:
                        result.end = "killed"
                        return result
    except Refusal as refusal:
        result.end = "refused"
        result.message = str(refusal)
    except Failure as failure:
        result.end = "failed"
        result.message = str(failure)
    return result


def _plays_of(simulated, job):
    """The playbook `cluster` has a second play, which points the API servers at the members."""
    if job == "cluster" and simulated.servers:
        return ("cluster", "apiservers")
    return (job,)


def consult(planner, simulated, job, variables, **more):
    """Call `planner` with an observation, and with another if it asks a host for the members' hashes or a listing."""
    comparer = ""
    listers = ()
    while True:
        try:
            return planner(observe(simulated, job, variables, comparer, listers, **more))
        except NeedHashes as need:
            assert not comparer, "the hashes are asked for again"
            comparer = need.host
        except NeedListing as need:
            assert not set(need.hosts) & set(listers), "a listing is asked for again"
            listers += tuple(need.hosts)


def _steps(simulated, job, variables, result):
    """Each step, with the CA keys that the controller holds for this run."""
    done = ()
    taken = ()
    key_store = {"rebuilt": {}, "spaces": {}}
    if variables.get("etcd_ca_cert"):
        key_store[pki.public_half(variables["etcd_ca_key"])] = variables["etcd_ca_key"]
    for _ in range(_MOST_ROUNDS):
        key = pki.new_key()
        fresh_ca = pki.new_ca(key, NOW)
        key_store[pki.read_all(fresh_ca)[0].public_key] = key
        kept = pki.new_ca(key, NOW, spreads=False) if job == "rotate_ca" else ""
        so_far = {"taken": taken, "rebuilt": dict(key_store["rebuilt"]), "undeleted": key_store.get("undeleted")}
        so_far["spaces"] = dict(key_store["spaces"])
        plan = consult(make_plan, simulated, job, variables, fresh_ca=fresh_ca, fresh_ca_kept=kept, **so_far)
        result.warnings += plan.warnings
        for step in plan.steps:
            done += (step.title,)
            taken += (step.as_taken,)
            yield step, key_store
        if not plan.more:
            result.undone += plan.undone
            return
    raise AssertionError(f"the job goes round in circles: {done}")


def _interleaved(work, order):
    """The hosts of a step work at once, each at its own pace."""
    while work:
        host = order.choice(work)
        try:
            yield next(host)
        except StopIteration:
            work.remove(host)


def killed_anywhere(simulated, job, **variables):
    """Each world in which the job was killed at another moment, and then run again."""
    for moment in range(1, play(simulated.copy(), job, **variables).moments + 1):
        world = simulated.copy()
        assert play(world, job, kill_at=moment, **variables).end == "killed"
        again = play(world, job, **variables)
        assert again.end == "done", (moment, again)
        yield world
