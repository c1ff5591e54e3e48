"""The step that makes the members' files follow the membership. etcd ignores these keys once it has data."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._model.initial_cluster import initial_cluster, lists_members
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.member import Configure
from .._analysis.placement import PlacedMember
from .._analysis.setups import is_stacked, keeps_member_list
from .._analysis.steps_taken import StepKind
from .newcomer import Newcomer
from .settings import changed_settings, needs_restart
from .steps import Draft


def sync_member_list(
    draft: Draft, members: Sequence[PlacedMember], newcomers: Sequence[Newcomer] = (), *, apply_settings: bool = False
) -> None:
    live = draft.cluster.members
    listing = initial_cluster(live)
    work = []
    for placed in (placed for placed in members if draft.cluster.member(placed.member.id)):
        host, setup = placed.host, placed.host.node.setup
        # A setting that the process has already and the file lacks needs no restart.
        settings = changed_settings(host) if apply_settings and not (needs_restart(host) or is_stacked(host)) else {}
        if keeps_member_list(host) and not lists_members(setup.settings.get("ETCD_INITIAL_CLUSTER", ""), live):
            settings["ETCD_INITIAL_CLUSTER"] = listing
        if keeps_member_list(host) and setup.settings.get("ETCD_INITIAL_CLUSTER_STATE") != "existing":
            settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
        for key in [key for key in settings if key in setup.origins and setup.origins[key].locked]:
            draft.warn(
                f"{host.name}: {key} should be {settings.pop(key)}, but is not changed, because "
                f"{setup.origins[key].locked}."
            )
        editing: list[Operation] = [Configure(settings=settings)] if settings else []
        work.append((host, editing + draft.recording(host)))
    # The last one to join has the whole list already.
    for joiner in (joiner for joiner in newcomers[:-1] if not is_stacked(joiner.host)):
        listing_it = Configure(settings={"ETCD_INITIAL_CLUSTER": listing}, config_file=joiner.config_file)
        work.append((joiner.host, [listing_it]))
    title = "Bring the member list in the files of {hosts} up to date, with no restart"
    draft.add(title, work, kind=StepKind.WRITE_MEMBER_LIST)
