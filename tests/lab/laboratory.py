"""The lab itself: a private network with hosts on it, and Ansible to run against them."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from . import (
    bytecode,
    etcd,
    handbuilt,
    image,
    inventory,
    kube,
    module,
    namespaces,
    network,
    playbook,
    programs,
    workspace,
)
from .host import Host
from .inventory import Groups, Variables
from .playbook import Run, RunningPlaybook
from .revisions import Revisions
from .shell import LabError, in_parallel, run
from .ssh import Ssh
from .witness import Credentials, Witness

_FIRST_NUMBER = 11
_COLLECTION = "quorate.etcd."


def _playbooks_in(arguments: Sequence[object]) -> set[str]:
    words = map(str, arguments)
    return {word.removeprefix(_COLLECTION) for word in words if word.startswith(_COLLECTION)}


class Lab:
    """Inside ``with Lab() as lab``, the calling thread and all that it starts are on the lab's network."""

    etcd = etcd
    handbuilt = handbuilt
    kube = kube
    programs = programs

    def __init__(self, keep_bytecode: bool = True) -> None:
        """A benchmark turns ``keep_bytecode`` off, as real hosts share no compiled modules."""
        self._keep_bytecode = keep_bytecode
        self._hosts: dict[str, Host] = {}
        self._numbers = itertools.count(_FIRST_NUMBER)
        self._revisions = Revisions()
        # The bare names of the checkout's playbooks that have run to a good end on lab hosts, outside check mode.
        self.finished_playbooks: set[str] = set()

    def __enter__(self) -> Self:
        if os.geteuid():
            raise LabError("The lab needs root. `make test` asks for it through sudo.")
        workspace.clean()
        image.base()
        programs.root().mkdir(exist_ok=True)
        with ExitStack() as stack:
            self.workspace = workspace.Workspace()
            stack.callback(self.workspace.remove)
            namespaces.enter()
            stack.callback(namespaces.leave)
            run("mount", "-t", "tmpfs", "-o", "mode=700,size=75%", "tmpfs", self.workspace.memory)
            network.create_bridge()
            self.names = network.Names(self.workspace.memory)
            self.ssh = Ssh(self.workspace.scratch("ssh"))
            self.settings_layer = self.workspace.scratch("settings")
            image.write_settings(self.settings_layer, self.ssh.public_key)
            self.bytecode = self.workspace.scratch("bytecode")
            if self._keep_bytecode:
                bytecode.share(self.settings_layer, self.bytecode)
            self._ansible_home = self.workspace.scratch("ansible")
            stack.callback(self.hosts)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def __getitem__(self, name: str) -> Host:
        return self._hosts[name]

    def __iter__(self) -> Iterator[Host]:
        return iter(self._hosts.values())

    def hosts(self, *names: str, etcd: str | None = programs.DEFAULT, disk: bool = False) -> list[Host]:
        """Destroy all earlier hosts and boot fresh ones."""
        in_parallel(Host.destroy, self._hosts.values())
        self._hosts.clear()
        self._revisions = Revisions()
        self._numbers = itertools.count(_FIRST_NUMBER)
        return self.add(*names, etcd=etcd, disk=disk)

    def add(self, *names: str, etcd: str | None = programs.DEFAULT, disk: bool = False) -> list[Host]:
        """Boot more hosts. Their disks are in memory unless ``disk`` is true."""
        if len({*names, *self._hosts}) != len(names) + len(self._hosts):
            raise LabError(f"Host names must differ: {', '.join([*self._hosts, *names])}")
        if names and etcd:
            programs.etcd(etcd)
        hosts = [Host(self, name, etcd, disk) for name in names]
        self._hosts.update({host.name: host for host in hosts})
        self.publish_names()
        in_parallel(Host.power_on, hosts)
        return hosts

    def next_number(self) -> int:
        return next(self._numbers)

    def free_address(self) -> str:
        """An address of the lab's network that no host has had, or will get by itself."""
        return network.address(self.next_number())

    def publish_names(self) -> None:
        self.names.publish({name: host.address for name, host in self._hosts.items()})

    def witness(
        self, endpoints: Iterable[Host | str], tls: Credentials | None = None, *, user: str = "", password: str = ""
    ) -> Witness:
        """A client that writes throughout a ``with`` block, to the cluster of the first endpoint that answers."""
        return Witness(self.workspace, endpoints, tls, {"user": user, "password": password} if user else {})

    def environment(self) -> dict[str, str]:
        """The environment in which an Ansible command finds this checkout."""
        return playbook.environment(self._ansible_home)

    def inventory(
        self,
        groups: Groups | None = None,
        host_vars: Mapping[str, Variables] | None = None,
        group_vars: Mapping[str, Variables] | None = None,
    ) -> Path:
        """Write an inventory. Without ``groups``, every host is in ``etcd``."""
        return inventory.write(
            self.workspace.scratch("inventory") / "hosts.json",
            self.ssh.options_for_ansible,
            {"etcd": self._hosts.values()} if groups is None else groups,
            host_vars or {},
            group_vars or {},
        )

    def start_playbook(
        self,
        name: str | Path,
        groups: Groups | None = None,
        *,
        vars: Variables | None = None,
        host_vars: Mapping[str, Variables] | None = None,
        group_vars: Mapping[str, Variables] | None = None,
        args: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> RunningPlaybook:
        """Start a playbook by path, by full name, or by its bare name in the collection."""
        if isinstance(name, str) and name.isidentifier():
            name = f"quorate.etcd.{name}"
        folder = self.workspace.scratch("variables")
        arguments = [name, "--inventory", self.inventory(groups, host_vars, group_vars)]
        if vars:
            arguments += ["--extra-vars", f"@{inventory.write_json(folder / 'vars.json', dict(vars))}"]
        return self.start_command([*arguments, *args], env)

    def start_command(self, arguments: Sequence[object], env: Mapping[str, str] | None = None) -> RunningPlaybook:
        """Start ansible-playbook with these arguments, and no others."""
        folder = self.workspace.scratch("playbook")
        cgroup = self.workspace.cgroup.child(folder.name)
        environment = {**self.environment(), **(env or {})}
        is_checkout = environment["ANSIBLE_COLLECTIONS_PATH"] == self.environment()["ANSIBLE_COLLECTIONS_PATH"]
        names = set() if "--check" in arguments else _playbooks_in(arguments)
        if "restore" in names:
            self._revisions.note_before_restore(self)

        def check_result(ended: Run) -> None:
            if "restore" in names:
                self._revisions.check_after_restore(self, ended)
            if is_checkout and ended.rc == 0 and set(ended.recap) & set(self._hosts):
                self.finished_playbooks.update(names)

        return RunningPlaybook(arguments, environment, folder, cgroup, check_result=check_result)

    def playbook(self, name: str | Path, groups: Groups | None = None, *, check: bool = True, **options: Any) -> Run:
        """Run a playbook to its end, with the options of ``start_playbook``. ``check`` makes a failure raise."""
        return self.start_playbook(name, groups, **options).wait(check)

    def module(
        self, host: Host, name: str, /, check_mode: bool = False, diff: bool = False, **args: Any
    ) -> dict[str, Any]:
        """Run one module with become and return its result, in which ``failed`` tells of a failure."""
        path = self.workspace.scratch("module") / "playbook.yml"
        path.write_text(module.playbook(name, args), encoding="utf-8")
        flags = [flag for flag, wanted in (("--check", check_mode), ("--diff", diff)) if wanted]
        return module.result(self.playbook(path, {"target": [host]}, args=flags, check=False))
