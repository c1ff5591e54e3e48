"""Why a member that serves now would not come back from a restart. No job restarts such a member."""

from __future__ import annotations

from collections.abc import Iterator

from .._base.errors import QuorateError
from .node import Node
from .outlook import StartProblem
from .settings.setting_checks import DEFAULTS, check_values
from .settings.setting_keys import flag_of
from .versions import dotted, minor


def restart_problems(node: Node) -> list[StartProblem]:
    """Those that the host has seen itself, and those that follow from its program and its settings."""
    if not node.setup.pid or node.failure:
        return []
    return [*node.outlook.start_problems, *_of_program(node), *_of_flags(node), *_of_values(node)]


def _of_program(node: Node) -> Iterator[StartProblem]:
    """A package may have been replaced under the running process."""
    setup = node.setup
    software = node.software
    if setup.wrapper or not software.binary or not software.running_version:
        return
    fix = f"Install etcd {software.running_version} there again, without restarting the service."
    if not software.version:
        yield StartProblem(f"{software.binary} has been replaced by a file that does not run.", fix)
        return
    members = node.cluster.members if node.cluster else ()
    versions = [member.version for member in members]
    if node.cluster:
        versions.append(node.cluster.downgrade_target)
    oldest = min((minor(version) for version in versions if version), default=())
    if not oldest or software.version == software.running_version:
        return
    minors_ahead = minor(software.version)[1] - oldest[1]
    if minors_ahead not in (0, 1):
        cause = f"{software.binary} is now etcd {software.version}, which cannot take over from etcd {dotted(oldest)}."
        yield StartProblem(cause, fix)


def _of_flags(node: Node) -> Iterator[StartProblem]:
    """etcd ignores a variable that it does not know, and exits on such a flag."""
    setup = node.setup
    for key in sorted(node.unknown_settings):
        origin = setup.origins.get(key)
        if origin and origin.kind == "flag":
            cause = f"etcd {node.software.version} does not know the flag --{flag_of(key)}, and would exit on it."
            yield StartProblem(cause, f"Correct it in {origin.path}, or take it out.", key)


def _of_values(node: Node) -> Iterator[StartProblem]:
    """Only edits that wait for a restart count. kubelet and a script may put other text in a value's place."""
    setup = node.setup
    if setup.wrapper:
        return
    for key in (key for key in setup.restart_keys if key in setup.settings):
        try:
            check_values({key: setup.settings[key]}, {**DEFAULTS, **setup.settings})
        except QuorateError as error:
            yield StartProblem(str(error), f"It is set in {setup.origins[key].path}.", key)
