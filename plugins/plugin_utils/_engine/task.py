"""One task of a role, on one host: its variables, the run's state, and the way to the host."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.packing import pack, unpack
from ...module_utils._model.connection import Connection
from ...module_utils._model.lock import LockGuard
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.request import Request
from .._analysis.hosts.world import Host
from .._analysis.inputs.options import Options
from .._analysis.inputs.repository import repository_secret
from . import ansible_internals
from .run import Run
from .transfer.host_code import CODE_DIGEST, step_code
from .transfer.large_files import copy_file
from .variables import Variables

# The variables in which the roles register each phase's result.
SEEN = "__etcd_seen"
OTHERS = "__etcd_others"
PLAN = "__etcd_plan"
LOCK = "__etcd_lock"
TURN = "__etcd_turn"
END = "__etcd_end"


class Unreachable(QuorateError):
    pass


class Task:
    """The only code that touches Ansible's action plugin interface, apart from the plugin itself."""

    def __init__(self, action: Any, task_vars: dict[str, Any]) -> None:
        self._action = action
        self.vars = task_vars
        self.arguments: Mapping[str, Any] = action._task.args
        self.check_mode = bool(action._task.check_mode)
        self.host = str(task_vars["inventory_hostname"])
        self.target = str(action._task.delegate_to or self.host)
        self.own = Variables(task_vars, action._templar)
        self.of_target = self.own
        if self.target != self.host:
            delegated = task_vars["ansible_delegated_vars"][self.target]
            self.of_target = Variables(delegated, action._templar.copy_with_new_env(available_variables=delegated))
        # What the module's replies add to the task's result.
        self.result: dict[str, Any] = {"changed": False}
        self.notes: list[str] = []

    @property
    def hosts_in_play(self) -> list[str]:
        return [str(name) for name in self.vars["ansible_play_batch"]]

    @property
    def strategy(self) -> str:
        return str(self._action._task.get_play().strategy)

    @property
    def has_handlers(self) -> bool:
        return bool(self._action._task.get_play().handlers)

    @property
    def can_be_rescued(self) -> bool:
        return ansible_internals.can_be_rescued(self._action._task)

    @property
    def inventory(self) -> tuple[str, ...]:
        return tuple(str(source) for source in self.vars.get("ansible_inventory_sources", ()))

    @property
    def groups(self) -> Mapping[str, Sequence[str]]:
        return self.vars["groups"]

    def group(self, name: str) -> list[str]:
        return [str(host) for host in self.groups.get(name, ())]

    def within_limit(self) -> set[str]:
        return ansible_internals.hosts_within_limit(self._action._task)

    def limit_excludes(self, group: str) -> bool:
        return "ansible_limit" in self.vars and not set(self.group(group)) <= self.within_limit()

    def of(self, host: str) -> Variables:
        return Variables(self.vars["hostvars"][host])

    def registered(self, variable: str, host: str = "") -> Mapping[str, Any]:
        variables = self.vars if host in ("", self.host) else self.vars["hostvars"][host]
        found = variables.get(variable)
        return found if isinstance(found, Mapping) else {}

    def options(self) -> Options:
        """Those that count for the whole run."""
        return self.own.options()

    def loop_results(self, host: str) -> list[Mapping[str, Any]]:
        """The hosts of the other group, as this host has observed them by delegation."""
        return list(self.registered(OTHERS, host).get("results", ()))

    def observations_of_others(self, names: Sequence[str]) -> list[Host]:
        """These hosts of the other group, as they have been observed."""
        return [seen_in(result) for result in self.loop_results(self.host)]

    def run(self) -> Run:
        return unpack(Run, self.registered(PLAN)["run"])

    def warn(self, warning: str) -> None:
        self.result["warnings"] = [*self.result.get("warnings", ()), warning]

    def failure_text(self, error: Exception) -> str:
        """The host, what was done there before the error, and the error."""
        return " ".join((f"{self.target}:", *self.notes, str(error)))

    def find_file(self, path: str, folder: str = "files") -> str:
        """A file in that folder of the caller's role or playbook, as `copy` would find it."""
        return str(self._action._loader.path_dwim_relative_stack(self._action._task.get_search_path(), folder, path))

    def load_yaml(self, path: str) -> Any:
        """As Ansible reads it, with its tags and with Vault."""
        return self._action._loader.load_from_file(path)

    def call(
        self,
        operations: Sequence[Operation],
        options: Options,
        *,
        secrets: Mapping[str, str] | None = None,
        cluster_id: str = "",
        endpoints: tuple[str, ...] = (),
        member_ids: tuple[str, ...] = (),
        guard: LockGuard | None = None,
        progress_file: str = "",
    ) -> dict[str, Any]:
        """Run operations on the target in one module call, and return their values."""
        connection = Connection(
            endpoints=(),
            ca_cert=options.server_ca_file,
            client_cert=options.client_cert_file,
            client_key=options.client_key_file,
            user=options.auth_user,
            timeout=options.timeout or Connection.timeout,
            patient=bool(options.timeout),
            transport=options.transport,
        )
        request = Request(
            operations=tuple(operations),
            service=options.service,
            config_file=options.config_file,
            data_dir=options.data_dir,
            connection=connection,
            wait=options.start_timeout,
            cluster_id=cluster_id,
            endpoints=endpoints,
            member_ids=member_ids,
            guard=guard,
            progress_file=progress_file,
        )
        given = {"password": self.of_target.text("etcd_auth_password"), **(secrets or {})}
        if options.backup_repository and any(operation.uses_repository for operation in operations):
            given["repository"] = repository_secret(self.of_target.get)
        hidden = json.dumps(given)
        arguments = {"request": pack(request), "secrets": base64.b64encode(hidden.encode()).decode()}
        reply = self._run_step(arguments)
        if reply.get("lacks_code"):
            reply = self._run_step({**arguments, "code": base64.b64encode(step_code()).decode()})
        self.result["changed"] |= bool(reply.get("changed"))
        if reply.get("failed"):
            crash = reply.get("module_stderr") or reply.get("module_stdout")
            raise QuorateError(reply.get("cause") or f"{reply.get('msg')} {_last_line(crash or '')}".strip())
        if reply.get("msg"):
            self.notes.append(reply["msg"])
        return unpack(dict, reply["packed"])

    def _run_step(self, arguments: Mapping[str, str]) -> Mapping[str, Any]:
        try:
            given = {**arguments, "digest": CODE_DIGEST}
            reply: Mapping[str, Any] = self._action._execute_module("quorate.etcd._step", given, task_vars=self.vars)
        except AnsibleConnectionFailure as error:
            raise Unreachable(_last_line(error)) from None
        except AnsibleError as error:
            # Such as a missing password for sudo. Ansible would drop the host, or the one that stands in for it.
            raise QuorateError(_last_line(error)) from None
        for key in ("warnings", "diff"):
            if reply.get(key):
                self.result[key] = [*self.result.get(key, ()), *reply[key]]
        if reply.get("ansible_facts"):
            self.result["ansible_facts"] = reply["ansible_facts"]
        return reply

    def run_beside(self, command: str) -> str:
        """The output of a command, while a module is at work. Only OpenSSH's connection takes two at once."""
        connection = self._action._connection
        with suppress(AnsibleError, OSError):
            if connection.transport == "ssh":
                return ansible_internals.run_on_busy_connection(connection, command).decode("ascii", "ignore")
        return ""

    def remote_path(self, name: str) -> str:
        """A path in the login user's temporary folder on the target, which Ansible removes after the task."""
        shell = ansible_internals.shell_of(self._action._connection)
        return str(shell.join_path(shell.tmpdir or self._action._make_tmp_path(), name))

    def upload(self, path: str, name: str = "upload") -> str:
        try:
            remote = self.remote_path(name)
            copy_file(
                self._action._connection, os.path.getsize(path), lambda: self._action._transfer_file(path, remote)
            )
        except AnsibleConnectionFailure as error:
            raise Unreachable(_last_line(error)) from None
        return remote

    def download(self, remote: str, local: str, size: int) -> None:
        connection = self._action._connection
        copy_file(connection, size, lambda: connection.fetch_file(remote, local))


def seen_in(result: Mapping[str, Any]) -> Host:
    """The observation in a registered result."""
    return _unpacked_host(str(result["seen"]))


@cache
def _unpacked_host(packed: str) -> Host:
    """The planning of a fleet reads every host once for each cluster."""
    return unpack(Host, packed)


def _last_line(error: object) -> str:
    lines = str(error).strip().splitlines()
    return lines[-1].strip() if lines else ""
