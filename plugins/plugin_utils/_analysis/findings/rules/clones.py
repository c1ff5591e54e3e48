"""A member's data on a second host, as after a virtual machine was cloned.

Such a host looks like one that has moved. `readdress` must not give it the member, because its copy lacks later writes.
"""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, Finding
from ...core.wording import listed
from ...hosts.placement import Placement, State


def of_clones(placement: Placement) -> Iterator[Finding]:
    holders: dict[str, list[str]] = {}
    for placed in placement.with_moved_members.members:
        holders.setdefault(placed.member.id, []).append(placed.host.name)
    for place in placement.places:
        member = place.member
        if not member:
            continue
        if len(holders.get(member.id, ())) > 1:
            cause = "These hosts hold the same member's data."
            fix = "List each machine once. If one is a clone, stop its etcd and move its data away."
            yield Finding(ERROR, "duplicate-host", listed(holders[member.id]), cause, fix)
        elif place.state is State.MOVED and member.is_identified and not place.host.node.is_running:
            cause = (
                f"This host holds a copy of the data of {member.label}, which runs on another machine, at "
                f"{listed(member.peer_urls)}."
            )
            fix = "Take this host out of the inventory, and include that machine."
            yield Finding(ERROR, "duplicate-host", place.host.name, cause, fix)
