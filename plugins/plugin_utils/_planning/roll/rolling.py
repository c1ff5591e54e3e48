"""The one roll that all maintenance shares: sick members first, the leader last, one at a time."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ....module_utils._model.members.cluster import rolling_order, with_member
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.member import RestartMember
from ....module_utils._model.operations.tls import WriteCertificates
from ....module_utils._model.operations.trial import BeginTrial
from ....module_utils._model.releases import REFUSES_FLAG_AND_VARIABLE
from ....module_utils._model.restart_problems import restart_problems
from ....module_utils._model.settings.setting_keys import FORCE_NEW_CLUSTER
from ....module_utils._model.versions import minor
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.setups import forces_new_cluster
from ..._analysis.hosts.world import Host, World
from ..._analysis.tls import trust
from ..clients import apiservers
from ..core.guards import require_quorum, require_startable, require_stoppable
from ..core.settings import changed_settings, check_settings, coming_into_force
from ..core.steps import Draft
from .pause import pause_for
from .trial import prove


def roll(
    draft: Draft,
    placement: Placement,
    members: Sequence[PlacedMember],
    title: str,
    work: Callable[[PlacedMember, bool], Operation],
    *,
    before: Mapping[str, Sequence[Operation]] | None = None,
    trials: Mapping[str, BeginTrial] | None = None,
    kind: StepKind = StepKind.OTHER,
) -> None:
    """`work` is told whether the step may pause writes. `before` and `trials` are by the host's name.

    Of the voters whose trials have the same settings, the first has the change proved before any other gets it.
    """
    proved: list[Mapping[str, str | None]] = []
    apiservers.give_all_endpoints(draft, placement, members)
    for placed in sorted(members, key=lambda placed: rolling_order(draft.cluster, placed.member)):
        cluster = draft.cluster
        host = placed.host
        if not cluster.has_quorum:
            require_quorum(draft.world, placement)
        # An earlier step may have promoted it.
        member = cluster.member(placed.member.id) or placed.member
        may_pause, remark = pause_for(draft, PlacedMember(host, member))
        operations = [*(before or {}).get(host.name, ()), work(placed, may_pause)]
        trial = (trials or {}).get(host.name)
        serves_clients = not member.is_learner and not draft.clientless
        if trial and trial.settings not in proved and serves_clients:
            proved.append(trial.settings)
            draft.add(title + remark, [(host, [trial, *operations])], then=with_member(cluster, member), kind=kind)
            prove(draft, placement, placed, trial.change, may_pause)
        else:
            draft.add(title + remark, [(host, operations)], then=with_member(cluster, member), kind=kind)
        if not draft.clientless:
            apiservers.await_server_beside(draft, placed)


def restart(
    draft: Draft,
    placement: Placement,
    members: Sequence[PlacedMember],
    why: str = "",
    ca_files: Mapping[str, Mapping[str, str]] | None = None,
) -> None:
    """Restart these members with etcd_settings applied and, by the host's name, with these CA files written."""
    before: dict[str, Sequence[Operation]] = {}
    trials = {}
    for host in (placed.host for placed in members):
        check_restartable(host, host.options.settings)
        files = (ca_files or {}).get(host.name, {})
        settings = coming_into_force(host)
        before[host.name] = [WriteCertificates(files)] if files else []
        if files or settings or host.node.certificates.trust_changed:
            change = "the new settings" if settings and not files else "the new set of trusted CAs"
            trials[host.name] = BeginTrial(change, settings, tuple(files))
    if not draft.clientless:
        check_settings(draft.world, placement, members)
        require_valid_certificates(draft.world, members)

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        settings = changed_settings(placed.host)
        return RestartMember(member_id=placed.member.id, settings=settings, allow_downtime=may_pause)

    roll(draft, placement, members, f"Restart {{hosts}}{why}", work, before=before, trials=trials)


def check_restartable(host: Host, desired: Mapping[str, str | None] | None = None) -> None:
    """`desired` are the settings that are written before the start. Without them it starts on its present files."""
    desired = desired or {}
    require_startable(host)
    require_stoppable(host)
    if host.node.setup.pid:
        _require_start_after_stop(host, changed_settings(host, desired))
    if forces_new_cluster(host) and desired.get(FORCE_NEW_CLUSTER, "") is not None:
        raise Refusal(
            f"{host.name}: ETCD_FORCE_NEW_CLUSTER is on, so a start would drop all other members. Take it out.",
            code=RefusalCode.DATA_AT_RISK,
        )


def _require_start_after_stop(host: Host, changing: Mapping[str, str | None]) -> None:
    """A member that runs is worth more than one that has been stopped and does not start."""
    setup = host.node.setup
    # The restart brings the settings in `changing`, and so may be the fix.
    causes = [f"{one.cause} {one.remedy}" for one in restart_problems(host.node) if one.key not in changing]
    causes += (f"{disk.shortage} Free some space." for disk in host.node.outlook.disks if disk.shortage)
    if minor(host.node.software.version) >= REFUSES_FLAG_AND_VARIABLE and not set(setup.doubled_keys) <= set(changing):
        causes += (f"{one.cause} {one.remedy}" for one in setup.problems if one.code == "flag-and-variable")
    moved = [key for key in setup.restart_keys if key in ("ETCD_DATA_DIR", "ETCD_WAL_DIR")]
    if moved and not causes:
        causes.append(f"{listed(moved)} has changed, so it would restart without its data. Put the old value back.")
    if causes:
        raise Refusal(
            *(f"{host.name}: etcd would not come back from a restart. {cause}" for cause in causes),
            code=RefusalCode.HOST_NOT_READY,
        )


def require_valid_certificates(world: World, members: Sequence[PlacedMember]) -> None:
    """Those that a member would start with. It may live on connections that it could not make again."""
    reasons = []
    for placed in members:
        if not placed.member.healthy:
            continue
        host = placed.host
        coming = {key: value or "" for key, value in coming_into_force(host).items()}
        for leaf in trust.member_leaves(host, placed.member.peer_urls, coming):
            wrong = trust.fatal_faults(host, leaf, world.now)
            if wrong:
                reasons.append(
                    f"{host.name}: etcd would not come back from a restart. {leaf.cert_file} {listed(wrong)}. "
                    f"{command('status', world)} shows how to replace it."
                )
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)
