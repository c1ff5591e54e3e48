"""Why a member that serves now would not come back from a restart. No job restarts such a member."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._model.outlook import StartObstacle
from ...module_utils._model.setting_keys import flag_of
from ...module_utils._model.versions import dotted, minor
from .world import Host


def restart_obstacles(host: Host) -> list[StartObstacle]:
    """Those that the host has seen itself, and those that follow from its program and its flags."""
    node = host.node
    if not node.setup.pid or node.failure:
        return []
    return [*node.outlook.obstacles, *_of_program(host), *_of_flags(host)]


def _of_program(host: Host) -> Iterator[StartObstacle]:
    """A package may have been replaced under the running process."""
    setup = host.node.setup
    software = host.node.software
    if setup.wrapper or not software.binary or not software.running_version:
        return
    remedy = f"Install etcd {software.running_version} there again, without restarting the service."
    if not software.version:
        yield StartObstacle(f"{software.binary} has been replaced by a file that does not run.", remedy)
        return
    members = host.node.cluster.members if host.node.cluster else ()
    oldest = min((minor(member.version) for member in members if member.version), default=())
    if oldest and software.version != software.running_version and not 0 <= minor(software.version)[1] - oldest[1] <= 1:
        cause = f"{software.binary} is now etcd {software.version}, which cannot take over from etcd {dotted(oldest)}."
        yield StartObstacle(cause, remedy)


def _of_flags(host: Host) -> Iterator[StartObstacle]:
    """etcd ignores a variable that it does not know, and exits on such a flag."""
    setup = host.node.setup
    for key in sorted(host.node.unknown_settings):
        origin = setup.origins.get(key)
        if origin and origin.kind == "flag":
            cause = f"etcd {host.node.software.version} does not know the flag --{flag_of(key)}, and would exit on it."
            yield StartObstacle(cause, f"Correct it in {origin.path}, or take it out.", key)
