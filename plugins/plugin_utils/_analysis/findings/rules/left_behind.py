"""An etcd that has started empty, beside the data that it had under another name."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.node import Data
from ...hosts.placement import Placement
from ...hosts.world import Host, World


def of_left_behind(world: World, placement: Placement) -> Iterator[Finding]:
    cluster = placement.cluster
    for host in world.seen:
        for data in host.node.left_behind:
            if len(cluster.members) <= 1:
                yield _finding(ERROR, host, data)
                continue
            # The other members have all its writes, so the folder matters only while its member waits for it.
            member = cluster.member(data.member_id) if data.cluster_id == cluster.id else None
            if member and not member.reachable:
                yield _finding(WARNING if cluster.has_quorum else ERROR, host, data)


def _finding(severity: str, host: Host, data: Data) -> Finding:
    setup = host.node.setup
    cause = (
        f"{data.path} holds etcd data that the member no longer uses. The name of the data directory follows the "
        "member's or the host's name, so after a rename etcd starts empty in a new one."
    )
    restart = "systemctl daemon-reload && " + shlex.join(["systemctl", "restart", setup.service])
    set_aside = shlex.join(["mv", data.path, f"{data.path}.aside-unused"])
    fix = (
        f"To get that data back, set ETCD_DATA_DIR={data.path} in {setup.config_file or setup.unit_file}, and run "
        f"`{restart}` there. Writes since the rename stay behind in the new folder. "
        f"If nobody needs the old data, run `{set_aside}` there."
    )
    return Finding(severity, "data-left-behind", host.name, cause, fix)
