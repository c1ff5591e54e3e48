"""Adding to a host's observation what lies ahead for its member."""

from __future__ import annotations

from dataclasses import replace

from .._model.node import Node
from .._model.outlook import Outlook
from .disk_space import read_disks
from .left_behind import find_left_behind
from .next_start import start_obstacles


def with_outlook(node: Node) -> Node:
    setup = node.setup
    data = node.data
    own = node.cluster.member(data.member_id) if node.cluster else None
    # For a member that does not serve, a start costs nothing, and its journal says why that fails.
    is_serving = bool(own and own.reachable and setup.pid)
    disks = read_disks(data, setup.user) if data.exists else ()
    obstacles = start_obstacles(setup, data) if setup.exists and is_serving and not data.disposable else ()
    left_behind = find_left_behind(setup, data) if setup.unit_file and not setup.wrapper else ()
    return replace(node, outlook=Outlook(disks, obstacles), left_behind=left_behind)
