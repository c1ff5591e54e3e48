"""The roles' loop without Ansible: the real engine, runner and lock files, around a job of the test's own.

A run is a generator that stops after each task, so that a test can interleave two runs or break a host between tasks.
"""

import json
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

from ansible.errors import AnsibleConnectionFailure
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._base.outcome import Outcome
from ansible_collections.quorate.etcd.plugins.module_utils._member.state import lock
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Node
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.member import Configure
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.observe import ObserveHost
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step import table
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step.runner import perform
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.decide import decide
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.finish import finish
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.observe import observe
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.task import LOCK, PLAN, SEEN, TURN, Task
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.turn import take_lock, take_turn
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.core.steps import Plan, Step
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job import Job


class Hosts:
    """Hosts that each need one change, which the job `example` makes in turn."""

    def __init__(self, monkeypatch, folder, names=("a", "b", "c")):
        self.names = names
        self._folder = folder
        self._monkeypatch = monkeypatch
        self.changed = []
        self.calls = []
        self.failing = set()
        self.down = set()
        self.forgetful = set()
        self._current = ""
        for kind, handler in ((ObserveHost, self._observe), (Configure, self._work)):
            table.handler_of(kind)
            monkeypatch.setitem(table.HANDLERS.handlers, kind, handler)
        self.define(Job(self.plan))

    def define(self, job):
        self._monkeypatch.setitem(JOBS, "example", job)

    def plan(self, world, placement):
        due = (host.name for host in world.seen if not host.node.last_error)
        return Plan(tuple(Step(f"Change {name}", {name: (Configure({}),)}) for name in due), more=bool(self.forgetful))

    def on(self, name):
        """The lock module, pointed at this host's folder."""
        self._current = name
        self._monkeypatch.setattr(lock, "RUN_FOLDER", str(self._folder / name))
        self._monkeypatch.setattr(lock, "STATE_FOLDER", str(self._folder / f"{name}-disk"))
        return lock

    def locked(self):
        """The hosts whose lock somebody holds."""
        return [name for name in self.names if self.on(name).read_lock("etcd").seconds_left]

    def execute(self, name, arguments, check_mode):
        self.calls.append(name)
        if name in self.down:
            raise AnsibleConnectionFailure("no route to host")
        self.on(name)
        try:
            outcome = perform(arguments["request"], arguments["secrets"], check_mode)
        except QuorateError as error:
            return {"failed": True, "cause": str(error)}
        return {"changed": outcome.changed, **outcome.values}

    def _observe(self, context, operation):
        done = self._current in self.changed and self._current not in self.forgetful
        return Outcome(
            values={"node": Node(lock=lock.read_lock("etcd"), last_error="changed" * done), "clock": time.time()}
        )

    def _work(self, context, operation):
        if self._current in self.failing:
            raise QuorateError("The disk is full.")
        if not context.check_mode:
            self.changed.append(self._current)
        return Outcome(changed=True)


@dataclass
class Play:
    hosts: Hosts
    variables: dict = field(default_factory=dict)
    check_mode: bool = False
    strategy: str = "linear"
    titles: list = field(default_factory=list)
    # Each failed host's message.
    failures: dict = field(default_factory=dict)
    # What the run printed last, and each host's etcd_result.
    lines: list = field(default_factory=list)
    results: dict = field(default_factory=dict)

    def __post_init__(self):
        self._registered = {name: {} for name in self.hosts.names}
        self._tasks = self._loop()

    @property
    def registered(self):
        """Each host's latest results, which a verbose run prints."""
        return json.dumps(self._registered)

    def until(self, title):
        """Run up to the task with this title, and stop before it."""
        assert title in self._tasks, self.titles
        return self

    def step(self):
        """Run one more task. False once the run has ended."""
        return next(self._tasks, None) is not None

    def end(self):
        while self.step():
            pass
        return self

    def _loop(self):
        again = False
        while self._alive():
            yield from self._task("Observe", observe, SEEN, job="example", again=again)
            yield from self._task("Plan", decide, PLAN, once=True, job="example", again=again)
            if not self._alive():
                return
            plan, again = self._registered[self._alive()[0]][PLAN], True
            if plan["next"] == "_lock.yml":
                yield from self._task("Take the lock", take_lock, LOCK)
                yield from self._task("Plan under the lock", decide, PLAN, once=True, locking=True)
                plan = self._registered[self._alive()[0]][PLAN]
            assert plan["next"] != "_others.yml", "The example job asks for no other group."
            for turn in plan.get("agenda", ()):
                yield from self._task(turn["title"], take_turn, TURN, index=turn["position"])
            if plan["next"] in ("_report.yml", "_refuse.yml"):
                yield from self._task("Finish", finish, "etcd_result")
                self.lines = plan["lines"]
                self.results = {name: self._registered[name]["etcd_result"] for name in self._alive()}
                return

    def _alive(self):
        return [name for name in self.hosts.names if name not in self.failures]

    def _task(self, title, phase, register, once=False, **arguments):
        yield title
        self.titles.append(title)
        alive = self._alive()
        for name in alive[:1] if once else alive:
            task = Task(self._action(name, arguments), self._variables(name, alive))
            try:
                result = json.loads(json.dumps({**phase(task), **task.result}))
            except QuorateError as error:
                self.failures[name], result = str(error), {"failed": True}
            for holder in alive if once else [name]:
                self._registered[holder][register] = result

    def _variables(self, name, alive):
        hostvars = {host: {**self.variables, **own} for host, own in self._registered.items()}
        groups = {"etcd": list(self.hosts.names)}
        magic = {"inventory_hostname": name, "ansible_play_batch": alive, "groups": groups, "hostvars": hostvars}
        return {**hostvars[name], **magic}

    def _action(self, name, arguments):
        task = SimpleNamespace(
            args=arguments,
            check_mode=self.check_mode,
            delegate_to=None,
            get_play=lambda: SimpleNamespace(strategy=self.strategy),
        )
        return SimpleNamespace(
            _task=task,
            _templar=None,
            _execute_module=lambda _, given, task_vars: self.hosts.execute(name, given, self.check_mode),
        )
