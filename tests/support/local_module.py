"""Running a module of the collection on this machine, through pytest-ansible."""

from __future__ import annotations

import sys
from unittest import mock

from ansible.cli.adhoc import AdHocCLI
from ansible.utils.context_objects import GlobalCLIArgs
from pytest_ansible.module_dispatcher import v213


def module_runner(ansible_adhoc, name: str):
    """A function that takes the module's options and returns its result, also on failure."""
    hosts = ansible_adhoc(inventory="localhost,", connection="local")
    hosts.options["variable_manager"].set_host_variable("localhost", "ansible_python_interpreter", sys.executable)

    def run(*, check_mode: bool = False, **options) -> dict:
        module = getattr(hosts.localhost, f"quorate.etcd.{name}")
        # pytest-ansible has no switch for either mode, so they go on the command line that it hands to Ansible.
        modes = ["--diff", *(["--check"] if check_mode else [])]
        with mock.patch.object(v213, "AdHocCLI", lambda arguments: AdHocCLI([*arguments, *modes])):
            GlobalCLIArgs._Singleton__instance = None
            return {"failed": False, **module(**options)["localhost"]}

    return run
