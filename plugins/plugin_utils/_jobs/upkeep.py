"""The step that makes the members' files follow the membership. etcd ignores these keys once it has data."""

from __future__ import annotations

from collections.abc import Sequence

from .._planner.newcomer import Newcomer, initial_cluster
from .._planner.seating import Seated
from .._planner.setups import keeps_member_list, lists_members
from .._planner.steps import Draft, op
from .rolling import changed_settings, needs_restart


def follow(draft: Draft, members: Sequence[Seated], newcomers: Sequence[Newcomer] = ()) -> None:
    live = draft.cluster.members
    listing = initial_cluster(live)
    work = []
    for seated in (seated for seated in members if draft.cluster.member(seated.member.id)):
        host, setup = seated.host, seated.host.node.setup
        # A setting that the process has already and the file lacks needs no restart.
        settings = {} if needs_restart(host) or draft.world.job != "cluster" else changed_settings(host)
        if keeps_member_list(host) and not lists_members(host, live):
            settings["ETCD_INITIAL_CLUSTER"] = listing
        if keeps_member_list(host) and setup.settings.get("ETCD_INITIAL_CLUSTER_STATE") != "existing":
            settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
        for key in [key for key in settings if key in setup.origins and setup.origins[key].locked]:
            draft.warn(
                f"{host.name}: {key} should be {settings.pop(key)}, and is left, as {setup.origins[key].locked}."
            )
        editing = [op("member.configure", settings=settings)] if settings else []
        work.append((host, editing + ([] if setup.static_pod else draft.recording(host))))
    # The last one to join has the whole list already.
    for joiner in newcomers[:-1]:
        listing_it = op("member.configure", settings={"ETCD_INITIAL_CLUSTER": listing}, config_file=joiner.config_file)
        work.append((joiner.host, [listing_it]))
    draft.add("Bring the member list in the files of {hosts} up to date, with no restart", work)
