"""Operations on a host that is, or was, a member."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._cluster import membership
from .._cluster.quorum import restart_refusal
from .._cluster.survey import survey
from .._config import edit
from .._config.model import Setup
from .._errors import QuorateError
from .._node import service
from .._node.datadir import find_data, set_aside
from .._node.record import record_from, write_record
from .._outcome import Outcome, did
from .context import Context


def configure(context: Context, *, settings: Mapping[str, str | None], config_file: str = "") -> Outcome:
    """`config_file` is what a newcomer's unit will read. Check mode needs it, as there is no unit yet."""
    site = context.site
    if site.check_mode and config_file and not site.setup().unit_file:
        site = replace(site, config_file=config_file)
    return edit.configure(
        service=site.service, config_file=site.config_file, settings=settings, check_mode=site.check_mode
    )


def record(context: Context, *, service_name: str, content: dict[str, Any]) -> Outcome:
    return Outcome(changed=write_record(service_name, record_from(content)))


def start(context: Context) -> Outcome:
    """Start etcd on the data that it has. `settle` waits apart, as members that start together need each other."""
    setup = context.site.setup()
    service.start(setup.service)
    return Outcome(changed=not setup.pid)


def settle(context: Context, *, member_id: str) -> Outcome:
    watch = service.Watch(context.site.setup().service, lookback=context.wait)
    try:
        _await(context, member_id, watch)
    except QuorateError as error:
        raise QuorateError(
            f"The member did not start. {watch.explain(error)} Mend this and run again or, if its data is damaged, "
            "use quorate.etcd.replace."
        ) from None
    return Outcome()


def restart(context: Context, *, member_id: str, settings: Mapping[str, str | None], allow_downtime: bool) -> Outcome:
    setup = context.site.setup()
    edits = edit.plan_edits(setup, settings)
    if not context.site.check_mode:
        edit.apply_edits(setup, edits)
        cycle(
            context, setup, member_id, allow_downtime, undo=(lambda: edit.revert_edits(setup, edits)) if edits else None
        )
    return Outcome(True, diffs=tuple(change.diff() for change in edits))


def cycle(
    context: Context, setup: Setup, member_id: str, allow_downtime: bool, undo: Callable[[], None] | None
) -> None:
    """The one restart that all maintenance shares. `undo` takes back what the restart was meant to bring in."""
    try:
        _step_down(context, setup, member_id, allow_downtime)
    except QuorateError:
        if undo:
            undo()
        raise
    service.stop(setup.service)
    watch = service.Watch(setup.service)
    try:
        service.start(setup.service)
        _await(context, member_id, watch)
    except QuorateError as error:
        cause = watch.explain(error)
        raise QuorateError(
            f"The member did not come back. {cause} {_recover(context, setup, member_id, undo)}The roll stopped "
            "here. Mend the cause and run again."
        ) from None


def remove(context: Context, *, member_id: str) -> Outcome:
    return membership.remove(context.connection(), member_id=member_id, cluster_id=context.cluster_id)


def retire(context: Context, *, member_id: str) -> Outcome:
    """Stop and disable the service of a member that has been removed, and set its data aside."""
    setup = context.site.setup()
    data = find_data(setup, context.site.data_dir)
    if data.member_id not in ("", member_id):
        raise QuorateError(f"{data.path} now holds the member {data.member_id}, not {member_id}. Run again.")
    if setup.unit_file:
        service.stop(setup.service)
        service.set_enabled(setup.service, False)
    return did(f"Stopped and disabled {setup.service}.") + (set_aside(data) if data.exists else Outcome())


def readdress(context: Context, *, member_id: str, peer_urls: Sequence[str]) -> Outcome:
    return membership.set_peer_urls(
        context.connection(), member_id=member_id, peer_urls=peer_urls, cluster_id=context.cluster_id
    )


def _step_down(context: Context, setup: Setup, member_id: str, allow_downtime: bool) -> None:
    """Check the quorum rule once more, and pass on leadership. A member that does not run has nothing to lose."""
    if setup.masked:
        raise QuorateError(f"The service {setup.service} has been masked, so it would not start. Unmask it.")
    if not setup.pid:
        return
    connection = context.connection(setup)
    cluster = survey(connection)
    member = cluster.member(member_id)
    if cluster.id != context.cluster_id or not member:
        raise QuorateError(f"The member {member_id} is no longer in the cluster {context.cluster_id}. Run again.")
    refusal = restart_refusal(cluster, member)
    if refusal and not allow_downtime:
        raise QuorateError(refusal)
    if cluster.leader == member_id and len(cluster.healthy_voters) > 1:
        membership.hand_over(connection, member_id=member_id)


def _await(context: Context, member_id: str, watch: service.Watch) -> None:
    membership.wait_caught_up(
        context.connection(starting=True),
        member_id=member_id,
        cluster_id=context.cluster_id,
        wait=context.wait,
        alive=watch,
    )


def _recover(context: Context, setup: Setup, member_id: str, undo: Callable[[], None] | None) -> str:
    if not undo:
        return ""
    service.stop(setup.service)
    undo()
    with suppress(QuorateError):
        service.start(setup.service)
        _await(context, member_id, service.Watch(setup.service))
        return "The change was rolled back, and the member is healthy again. "
    return "The change was rolled back, but the member is still down. "
