"""Everything that the collection needs from Ansible, and for which Ansible has no public interface.

Look here first when a new ansible-core breaks something. These functions read Ansible's state, and never change it.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from ansible import context
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.mod_args import ModuleArgsParser
from ansible.playbook.block import Block


def command_line_option(name: str) -> Any:
    """The value of one of ansible-playbook's options, or None."""
    return context.CLIARGS.get(name)


def load_playbook(path: str) -> Any:
    return DataLoader().load_from_file(path)


def is_within_limit(group: str, groups: Mapping[str, Sequence[str]], limit: str) -> bool:
    """Whether the limit selects a host of the group. Ansible itself reads its patterns, ranges and files."""
    inventory = InventoryManager(DataLoader(), parse=False)
    for name, hosts in groups.items():
        inventory.add_group(name)
        for host in hosts:
            inventory.add_host(host, group=name)
    inventory.subset(limit)
    return bool(inventory.get_hosts(group))


def hosts_within_limit(ansible_task: Any) -> set[str]:
    """All hosts of the inventory that --limit allows, whether or not they are in the play."""
    inventory = ansible_task.get_variable_manager()._inventory
    return {host.name for host in inventory.get_hosts("all", ignore_restrictions=True)}


def can_be_rescued(ansible_task: Any) -> bool:
    """Whether a block around this task, or around the role, has a `rescue` section."""
    parent = ansible_task._parent
    while parent is not None:
        if isinstance(parent, Block) and parent.rescue:
            return True
        parent = parent._parent
    return False


def is_block(entry: Mapping[str, Any]) -> bool:
    """Whether this entry of a task file is a block."""
    return bool(Block.is_block(entry))


def block_keywords() -> set[str]:
    return set(Block.fattributes)


def parse_action(entry: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """The action of one entry of a task file, and its arguments. An unknown action raises an AnsibleError."""
    action, arguments, dummy = ModuleArgsParser(entry, collection_list=entry.get("collections")).parse()
    return action, arguments


def shell_of(connection: Any) -> Any:
    """The connection's shell plugin, which knows the task's temporary folder on the host."""
    return connection._shell


def run_on_busy_connection(connection: Any, command: str) -> bytes:
    """The output of a command, while the connection runs a module. Only OpenSSH's connection can do that."""
    dummy, output, dummy = copy.copy(connection).exec_command(command, sudoable=False)
    return bytes(output)


def task_of_result(result: Any) -> Any:
    """The task of a result that a callback is given. Its public name exists only from ansible-core 2.19."""
    return result.task if hasattr(result, "task") else result._task


def values_of_result(result: Any) -> Mapping[str, Any]:
    """What the task has returned, after Ansible has applied `no_log`."""
    values: Mapping[str, Any] = result.result if hasattr(result, "result") else result._result
    return values


def task_of_include(included_file: Any) -> Any:
    """The task that has included the file."""
    return included_file._task
