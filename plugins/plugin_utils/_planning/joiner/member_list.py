"""The step that makes the members' files follow the membership. etcd ignores these keys once it has data."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.members.initial_cluster import initial_cluster, lists_members
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.member import Configure
from ..._analysis.core.steps_taken import StepKind
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.placement import PlacedMember
from ..._analysis.hosts.setups import keeps_member_list
from ..._analysis.hosts.world import Host
from ..core.settings import changed_settings, needs_restart
from ..core.steps import Draft
from .joiner import Joiner


def sync_member_list(
    draft: Draft, members: Sequence[PlacedMember], joiners: Sequence[Joiner] = (), *, apply_settings: bool = False
) -> None:
    work = []
    for placed in members:
        if draft.cluster.member(placed.member.id):
            work.append((placed.host, [*_updating(draft, placed.host, apply_settings), *draft.recording(placed.host)]))
    listing = initial_cluster(draft.cluster.members)
    # The last one to join has the whole list already.
    for joiner in joiners[:-1]:
        if not abilities_of(joiner.host).restarts_when_edited:
            configuring = Configure(settings={"ETCD_INITIAL_CLUSTER": listing}, config_file=joiner.config_file)
            work.append((joiner.host, [configuring]))
    title = "Bring the member list in the files of {hosts} up to date, with no restart"
    draft.add(title, work, kind=StepKind.WRITE_MEMBER_LIST)


def _updating(draft: Draft, host: Host, apply_settings: bool) -> list[Operation]:
    """The edit of one member's files, if they need one."""
    setup = host.node.setup
    live = draft.cluster.members
    settings: dict[str, str | None] = {}
    # A setting that the process has already and the file lacks needs no restart.
    if apply_settings and not needs_restart(host) and not abilities_of(host).restarts_when_edited:
        settings = changed_settings(host)
    if keeps_member_list(host):
        if not lists_members(setup.settings.get("ETCD_INITIAL_CLUSTER", ""), live):
            settings["ETCD_INITIAL_CLUSTER"] = initial_cluster(live)
        if setup.settings.get("ETCD_INITIAL_CLUSTER_STATE") != "existing":
            settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
    locked = [key for key in settings if key in setup.origins and setup.origins[key].locked]
    for key in locked:
        value = settings.pop(key)
        draft.warn(f"{host.name}: {key} should be {value}, but is not changed, because {setup.origins[key].locked}.")
    return [Configure(settings=settings)] if settings else []
