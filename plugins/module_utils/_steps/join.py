"""Making a host a member: preparing it, founding a cluster, and joining one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._client.connection import Connection
from .._cluster import membership
from .._cluster.model import Cluster, Member
from .._cluster.survey import survey
from .._config.edit import apply_edits, plan_edits
from .._config.model import Setup
from .._errors import QuorateError
from .._install import unit
from .._node import service
from .._node.datadir import (
    default_place,
    find_data,
    make_folder,
    place_of,
    read_data,
    require_space,
    set_aside,
    size_of,
)
from .._node.model import Data
from .._node.observe import is_package_cluster
from .._outcome import Outcome, did
from .context import Context
from .member import configure


def clear(context: Context, *, path: str, cluster_id: str, disposable: bool) -> Outcome:
    """Stop etcd and set aside the data that the plan saw, if it is still that data and still as the plan saw it."""
    setup = context.site.setup()
    data = find_data(setup, context.site.data_dir)
    precious = data.exists and not data.disposable
    if precious and (data.path, data.cluster_id) != (path, cluster_id):
        raise QuorateError(f"The data in {data.path} has changed since this run looked at it. Run again.")
    if precious and disposable:
        own = context.site.connection(setup)
        if not (setup.pid and is_package_cluster(setup, survey(own), own)):
            raise QuorateError(f"The etcd in {data.path} has been used since this run looked at it. Run again.")
    if setup.unit_file:
        service.stop(setup.service)
    # A service that fails over and over may have made its empty database only now.
    late = data if data.exists else find_data(setup, context.site.data_dir)
    data = late if late.disposable else data
    return set_aside(data) if data.exists else Outcome(changed=bool(setup.pid))


def prepare(context: Context, *, settings: Mapping[str, str | None], config_file: str, database_size: int) -> Outcome:
    """Write the whole configuration, with state `existing`: whatever starts etcd now, it founds no cluster."""
    site = context.site
    if site.check_mode:
        return configure(context, settings=settings, config_file=config_file)
    setup = site.setup()
    settings = {"ETCD_DATA_DIR": default_place(setup), **settings}
    path, wal_path = place_of(setup, {key: value for key, value in {**setup.settings, **settings}.items() if value})
    require_space(path, database_size, "etcd's data")
    edits = plan_edits(setup, settings)
    apply_edits(setup, edits)
    for folder in filter(None, (path, wal_path)):
        make_folder(folder, setup.user)
    unit.allow_slow_start(setup.service)
    if not setup.enabled:
        service.set_enabled(setup.service, True)
    return Outcome(bool(edits) or not setup.enabled, diffs=tuple(edit.diff() for edit in edits))


def found(context: Context, *, member_id: str) -> Outcome:
    setup = context.site.setup()
    _require_own_or_no_data(setup, "")
    _set(setup, {"ETCD_INITIAL_CLUSTER_STATE": "new"})
    watch = service.Watch(setup.service)
    try:
        service.start(setup.service)
        membership.wait_caught_up(
            context.connection(setup, starting=True),
            member_id=member_id,
            cluster_id=context.cluster_id,
            wait=context.wait,
            alive=watch,
        )
    except QuorateError as error:
        cause = watch.explain(error)
        service.stop(setup.service)
        raise QuorateError(f"The first member did not start. {cause} Mend this and run again.") from None
    finally:
        _set(context.site.setup(), {"ETCD_INITIAL_CLUSTER_STATE": "existing"})
    return did(f"Founded the cluster {context.cluster_id}.")


def join(context: Context, *, name: str, peer_urls: Sequence[str], learner: bool, allow_downtime: bool) -> Outcome:
    """Register this host unless it is registered, start it, and see it become a voter."""
    setup = context.site.setup()
    connection = replace(context.connection(setup), endpoints=context.endpoints)
    data = _require_own_or_no_data(setup, context.cluster_id)
    cluster, member, _ = membership.register(
        connection,
        name=name,
        peer_urls=peer_urls,
        learner=learner,
        cluster_id=context.cluster_id,
        wait=context.wait,
        allow_downtime=allow_downtime,
    )
    watch = service.Watch(setup.service)
    try:
        _start(setup, cluster, member, name, data)
        outcome = _become_voter(context, connection, member, watch, data)
    except (QuorateError, OSError) as error:
        cause = watch.explain(error)
        raise QuorateError(f"{name} did not join. {cause} {_withdraw(context, setup, connection, member)}") from None
    return did(f"{name} is a voter, with the ID {member.id}.") + Outcome(warnings=outcome.warnings)


def _start(setup: Setup, cluster: Cluster, member: Member, name: str, data: Data) -> None:
    if data.exists and data.member_id != member.id:
        raise QuorateError(f"{data.path} holds the data of the former member {data.member_id}.")
    _set(setup, membership.joiner_settings(cluster, member, name))
    # For one that runs already this only clears the count of its earlier failures.
    service.start(setup.service)


def _become_voter(
    context: Context, connection: Connection, member: Member, watch: service.Watch, data: Data
) -> Outcome:
    if not member.is_learner:
        membership.wait_caught_up(
            connection, member_id=member.id, cluster_id=context.cluster_id, wait=context.wait, alive=watch
        )
        return Outcome()
    return membership.promote(
        connection,
        member_id=member.id,
        cluster_id=context.cluster_id,
        start_wait=context.wait,
        stall_wait=context.wait,
        alive=watch,
        progress=lambda: size_of(f"{data.path}/member/snap"),
    )


def _withdraw(context: Context, setup: Setup, connection: Connection, member: Member) -> str:
    """Take back a failed join, unless the promotion went through after all. Returns what the operator must know."""
    try:
        now = survey(connection).member(member.id)
        if now and now.started and not now.is_learner:
            return "It is a voter, so it was left running. Mend the cause and run again."
        membership.remove(connection, member_id=member.id, cluster_id=context.cluster_id)
    except QuorateError as error:
        return f"It is still registered, as it could not be removed: {error} Mend the cause and run again."
    service.stop(setup.service)
    service.set_enabled(setup.service, False)
    data = read_data(*place_of(setup, setup.settings))
    notes = set_aside(data).notes if data.exists and data.member_id in ("", member.id) else ()
    return " ".join(("It was removed from the cluster again.", *notes, "Mend the cause and run again."))


def _require_own_or_no_data(setup: Setup, cluster_id: str) -> Data:
    data = read_data(*place_of(setup, setup.settings))
    if data.exists and not (cluster_id and data.cluster_id == cluster_id):
        raise QuorateError(f"{data.path} holds other data than the plan expected. Run again, to have it looked at.")
    return data


def _set(setup: Setup, settings: Mapping[str, str]) -> None:
    apply_edits(setup, plan_edits(setup, settings))
