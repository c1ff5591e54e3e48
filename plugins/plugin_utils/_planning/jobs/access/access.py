"""The job `access`: users, roles and etcd's authentication. Those that are not named are left alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._model.accounts import ROOT, UNPROVED, AccountList
from .....module_utils._model.operations.access import (
    CheckAuthTransport,
    KeepRole,
    KeepUser,
    ProveCertificateUser,
    ProveLogin,
    SetAuthentication,
)
from .....module_utils._model.operations.backup import KeepScheduleLogin
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.controller import KeepUserWithPassword, SettleAuthentication
from .....module_utils._model.operations.trial import ProveApiServer
from .....module_utils._model.record import TlsMovePhase
from ...._analysis.advice.advice import command, command_for_settings
from ...._analysis.advice.tls_advice import cancel_command
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import Host, World
from ...._analysis.tls.apiserver_trust import own_endpoints_of
from ...._analysis.tls.certificate_users import CertificateUser, cannot_log_in, certificate_users, own_user
from ...clients import apiservers
from ...core.guards import no_healthy_host, require_every_member, require_observable, require_quorum
from ...core.steps import Draft, Plan, require
from ...declaration.job import Job
from ...declaration.job_inputs import UsersAndRoles
from .accounts import afterwards, is_root, keeps_access, require_known_roles, with_root_role
from .password_reset import is_reset_due, plan_reset


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    if is_reset_due(world, placement):
        _require_same_password(world)
        return plan_reset(world, placement)
    require_quorum(world, placement)
    worker, present = _worker(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    desired = world.accounts
    is_on = present.enabled if desired.enabled is None else desired.enabled
    # An interrupted run may have turned it on, and proved nothing.
    turns_on = is_on and (not present.enabled or UNPROVED in present.roles)
    servers = _api_servers(draft, placement, turns_on) if is_on else []
    clients = certificate_users(placement, servers) if is_on else []
    users = _users(world, placement, present, clients, turns_on)
    after = afterwards(present, desired.roles, users)
    require_known_roles(world.options.group, users, after)
    if is_on:
        _require_no_lock_out(world, placement, None if turns_on else present, after, clients)
        _prepare_hosts(draft, placement, turns_on)
    elif present.enabled or UNPROVED in present.roles:
        work = [SetAuthentication(False), KeepRole(UNPROVED, present=False)]
        draft.add("Turn authentication off", [(worker, work)])
    _change_accounts(draft, worker, present, after, users)
    if turns_on:
        _turn_on(draft, placement, worker, servers, clients)
    return draft.plan()


def _worker(world: World, placement: Placement) -> tuple[Host, AccountList]:
    for host in (placed.host for placed in placement.members):
        if host.node.accounts:
            return host, host.node.accounts
    raise no_healthy_host(world)


def _api_servers(draft: Draft, placement: Placement, turns_on: bool) -> list[Host]:
    """One that cannot be seen could be locked out unnoticed."""
    world = draft.world
    changes_users = any(not user.present or user.roles is not None for user in world.accounts.users)
    changes_roles = any(not role.present or role.permissions is not None for role in world.accounts.roles)
    if turns_on or changes_users or changes_roles:
        for server in world.servers:
            require(replace(server, off_limits=False))
    servers = apiservers.using(draft, placement)
    if turns_on:
        for server in servers:
            _require_login(world, placement, server)
    return servers


def _require_login(world: World, placement: Placement, server: Host) -> None:
    move = placement.record.tls_move
    if move and move.phase == TlsMovePhase.CANCELLING and move.plain_clients:
        raise Refusal(
            f"{server.name}: The move to TLS is being cancelled, and over HTTP this API server cannot log in. "
            f"Finish the cancellation with {cancel_command('enable_tls', world, placement)}. Then move to TLS again "
            f"with {command('enable_tls', world)}, before you turn authentication on.",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    refusal = cannot_log_in(placement, server)
    if not refusal:
        return
    cause, template = refusal
    fix = template.format(
        enable_tls=command("enable_tls", world),
        client_cert_auth=command_for_settings(world, ETCD_CLIENT_CERT_AUTH="true"),
    )
    raise Refusal(
        f"{server.name}: Authentication would lock this API server out, as {cause}. {fix}",
        code=RefusalCode.ACCESS_AT_RISK,
    )


def _users(
    world: World,
    placement: Placement,
    present: AccountList,
    clients: Sequence[CertificateUser],
    turns_on: bool,
) -> list[KeepUser]:
    login = world.options.auth_user
    users = list(world.accounts.users)
    _require_same_password(world)
    # A member's certificate may let this run in as root, although nobody knows the password.
    is_listed = any(user.name == login for user in users)
    if world.options.auth_reset_password and is_root(present, login) and not is_listed:
        users.append(KeepUser(login, planned=True))
    if not turns_on:
        return with_root_role(users, [one.name for one in clients if one.name not in present.users], present)
    if not login:
        raise Refusal(
            f"{world.options.group}: Authentication needs a login for this collection. Set etcd_auth_user=root, and "
            "etcd_auth_password to the password that root is to have.",
            code=RefusalCode.BAD_INPUT,
        )
    require_every_member(placement)
    users = with_root_role(users, (ROOT, login, *(client.name for client in clients)), present)
    return [replace(user, update_password=True) if user.name == login else user for user in users]


def _require_same_password(world: World) -> None:
    if world.accounts.changes_login:
        raise Refusal(
            f"{world.options.group}: etcd_users gives {world.options.auth_user} another password than "
            "etcd_auth_password, so this run would lock itself out. To change it, run with another user that has the "
            "role root in etcd_auth_user.",
            code=RefusalCode.ACCESS_AT_RISK,
        )


def _require_no_lock_out(
    world: World,
    placement: Placement,
    before: AccountList | None,
    after: AccountList,
    clients: Sequence[CertificateUser],
) -> None:
    """With no `before`, authentication is off, and everybody may do everything."""
    needed = {(world.options.group, ROOT): "etcd's authentication needs that user"}
    needed.update(
        {(one.host.name, own_user(one.host)): "this collection logs in as that user" for one in placement.members}
    )
    needed.update(
        {(one.host.name, one.name): f"{one.client} logs in as that user, with its certificate" for one in clients}
    )
    reasons = {
        user: f"{where}: The user {user} would lose its access, and {why}. Correct etcd_users or etcd_roles."
        for (where, user), why in reversed(needed.items())
        if user and not (keeps_access(before, after, user) if before else is_root(after, user))
    }
    if reasons:
        raise Refusal(*reasons.values(), code=RefusalCode.ACCESS_AT_RISK)


def _prepare_hosts(draft: Draft, placement: Placement, turns_on: bool) -> None:
    hosts = [placed.host for placed in placement.members]
    checking = [(host, [CheckAuthTransport()]) for host in hosts if turns_on]
    draft.add("Check that {hosts} can reach etcd with authentication on", checking)
    due = [host for host in hosts if host.options.auth_user and host.node.backups.access_differs]
    draft.add("Give the backup schedule on {hosts} this run's login", [(host, [KeepScheduleLogin()]) for host in due])


def _change_accounts(
    draft: Draft, worker: Host, present: AccountList, after: AccountList, users: Sequence[KeepUser]
) -> None:
    """What is given comes before what is taken away."""
    roles = [role for role in draft.world.accounts.roles if present.roles.get(role.name) != after.roles.get(role.name)]
    changing = [user for user in users if present.users.get(user.name) != after.users.get(user.name)]
    due = [user for user in users if user in changing or (user.present and user.update_password)]
    work: list[Operation] = [
        *(role for role in roles if role.present),
        *(KeepUserWithPassword(user) for user in sorted(due, key=lambda user: not user.present)),
        *(role for role in roles if not role.present),
    ]
    parts = []
    for kind, names in (("role", [role.name for role in roles]), ("user", [user.name for user in changing])):
        if len(names) == 1:
            parts.append(f"the {kind} {names[0]}")
        elif names:
            parts.append(f"the {kind}s {listed(names)}")
    title = f"Update {', and '.join(parts)}" if parts else "Check the users' passwords, and set those that differ"
    draft.add(title, [(worker, work)])


def _turn_on(
    draft: Draft, placement: Placement, worker: Host, servers: Sequence[Host], clients: Sequence[CertificateUser]
) -> None:
    write = not placement.cluster.alarms
    draft.add("Turn authentication on", [(worker, [KeepRole(UNPROVED), SetAuthentication(True, planned=True)])])
    for server in servers:
        endpoints = tuple(url for url in own_endpoints_of(server, placement) if url not in server.apiserver.dead)
        proof = ProveApiServer(server.options.apiserver_config_file, endpoints, (), (), write)
        title = "Read and write as the API server on {hosts}"
        draft.add(title, [(replace(server, off_limits=False), [proof])], on_apiserver=True)
    proofs = []
    for placed in placement.members:
        own_clients = [client for client in clients if client.host is placed.host and client.files.cert_file]
        proofs.append((placed.host, [ProveLogin(), *(ProveCertificateUser(one.files, write) for one in own_clients)]))
    draft.add("Log in from {hosts} as each client there does", proofs)
    draft.add(
        "Keep authentication on if every client is served, or else turn it off", [(worker, [SettleAuthentication()])]
    )


JOB = Job(plan, details=("accounts", "certificates"), inputs=(UsersAndRoles(),))
