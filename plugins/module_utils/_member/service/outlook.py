"""Adding to a host's observation its free disk space, what would block the next start, and data left behind."""

from __future__ import annotations

from dataclasses import replace

from ..._model.node import Node
from ..._model.outlook import Outlook
from ..data.disk_space import read_disks
from ..data.left_behind import find_left_behind
from .next_start import find_start_problems


def with_outlook(node: Node) -> Node:
    setup = node.setup
    data = node.data
    # For a member that is down or stuck, a start costs nothing, and its journal says why that fails.
    is_up = bool(setup.exists and setup.pid and not node.failure)
    disks = read_disks(data, setup.user) if data.exists else ()
    start_problems = find_start_problems(setup, data) if is_up and not data.disposable else ()
    left_behind = find_left_behind(setup, data) if setup.unit_file and not setup.wrapper else ()
    return replace(node, outlook=Outlook(disks, start_problems), left_behind=left_behind)
