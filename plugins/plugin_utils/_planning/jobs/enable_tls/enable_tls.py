"""The job `enable_tls`: a first run after which clients are served over both schemes, and a second that drops HTTP."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from .....module_utils._base.urls import split_list, valid_urls
from .....module_utils._model.kubernetes.desired_endpoints import address, shares_address
from .....module_utils._model.record import TlsMove, TlsMovePhase
from .....module_utils._model.releases import races_on_both_schemes
from .....module_utils._model.settings.value_checks import is_true
from .....module_utils._model.setup import in_force
from ...._analysis.advice.advice import command
from ...._analysis.advice.tls_advice import cancel_command, finish_command
from ...._analysis.core.pki import covers
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.abilities import abilities_of
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import World
from ...._analysis.tls import trust
from ...._analysis.tls.apiserver_trust import own_endpoints_of
from ...backup.snapshot import plan_snapshot
from ...clients import apiservers
from ...core.editing import require_editable
from ...core.guards import INCOMPLETE, require_every_member, require_observable, require_sound
from ...core.steps import Draft, Plan, require
from ...declaration.job import Job
from ...joiner.member_list import sync_member_list
from ...membership import repair
from . import tls_settings
from .tls_rolls import checking_peers, issuing, roll_peers, roll_settings
from .tls_settings import serves_http, with_certificates, with_peer_scheme, without_certificates, without_http


def plan(world: World, placement: Placement) -> Plan:
    """Each roll is a round of its own, so that it knows which member leads by then."""
    require_observable(world)
    require_sound(world, placement)
    options = world.options
    move = placement.record.tls_move
    draft = Draft(world, placement.cluster, placement.record)
    if move and move.phase == TlsMovePhase.CANCELLING and options.enable_tls_finish:
        cancel = cancel_command("enable_tls", world, placement)
        raise Refusal(
            f"{options.group}: The move to TLS is being cancelled. Finish that first, with {cancel}.",
            code=RefusalCode.UNFINISHED_WORK,
        )
    if not move and options.abandon:
        return _nothing_to_do(draft, placement, "No move to TLS is under way, so there is nothing to cancel.")
    if move:
        repair.revive(draft, placement)
        if draft.steps:
            return draft.plan(more=True)
    # A member that missed a roll would be cut off from the others.
    require_sound(world, placement, *INCOMPLETE, "member-down")
    require_every_member(placement)
    if move and (options.abandon or move.phase == TlsMovePhase.CANCELLING):
        return _cancel(draft, placement, move)
    if not move and not any(serves_http(one, peers=peers) for one in placement.members for peers in (False, True)):
        return _nothing_to_do(draft, placement, "The cluster already uses only TLS.")
    _require_fitting_variables(world, placement)
    if options.enable_tls_finish and (not move or move.phase == TlsMovePhase.STARTING):
        raise Refusal(
            f"{options.group}: The members do not all serve TLS yet. First run {command('enable_tls', world)}.",
            code=RefusalCode.UNFINISHED_WORK,
        )
    if move and move.phase == TlsMovePhase.FINISHING and not options.enable_tls_finish:
        finish = finish_command("enable_tls", world, placement)
        raise Refusal(
            f"{options.group}: HTTP is being turned off. Continue with {finish}.", code=RefusalCode.UNFINISHED_WORK
        )
    _serve_both(draft, placement, move or _begin(draft, placement))
    if draft.steps or not move:
        return draft.plan(more=True)
    apiservers.follow(draft, placement, apiservers.using(draft, placement), with_tls=True)
    if draft.steps or not options.enable_tls_finish:
        return draft.plan(more=options.enable_tls_finish)
    return _finish(draft, placement, move)


def _nothing_to_do(draft: Draft, placement: Placement, why: str) -> Plan:
    """The last step of an interrupted run may have reached some hosts only."""
    if any(placed.host.node.record.tls_move for placed in placement.members):
        sync_member_list(draft, placement.members)
    elif not draft.world.taken:
        draft.warn(f"{draft.world.options.group}: {why}")
    return draft.plan()


def _require_fitting_variables(world: World, placement: Placement) -> None:
    if world.options.tls == "disabled":
        raise Refusal(
            f"{world.options.group}: etcd_tls is `disabled`. Take that out of the inventory, and run again.",
            code=RefusalCode.BAD_INPUT,
        )
    for host in (placed.host for placed in placement.members):
        pinned = [key for key in tls_settings.URL_SETTINGS if key in host.options.settings]
        if pinned:
            raise Refusal(
                f"{host.name}: etcd_settings holds {listed(pinned)}, so the next run of quorate.etcd.cluster would "
                "undo the move to TLS. Take that out of etcd_settings. The member keeps the URLs that it has.",
                code=RefusalCode.BAD_INPUT,
            )


def _begin(draft: Draft, placement: Placement) -> TlsMove:
    """What a later round would refuse is refused now."""
    require_sound(draft.world, placement, "restart-owed")
    for placed in placement.members:
        if abilities_of(placed.host).has_kubeadms_settings:
            raise Refusal(
                f"{placed.host.name}: kubeadm writes this member's URLs, and an upgrade would write them again. Take "
                "the http URLs out of the manifest, and out of etcd.local.extraArgs in the ConfigMap kubeadm-config.",
                code=RefusalCode.UNSUPPORTED,
            )
        require_editable(placed, {**with_peer_scheme(placed, "https"), **without_http(placed)})
        fixed = races_on_both_schemes(placed.member.version)
        if fixed:
            draft.warn(
                f"{draft.world.options.group}: Before {fixed}, etcd now and then starts without serving plain gRPC "
                "beside TLS. This collection's restarts check for that, and a reboot does not. Finish the move soon."
            )
    _require_covered_endpoints(draft, placement)
    plan_snapshot(draft, placement, keeps_v2=True)
    return TlsMove(
        plain_peers=any(serves_http(placed, peers=True) for placed in placement.members),
        plain_clients=not any(tls_settings.serves_tls(placed, peers=False) for placed in placement.members),
    )


def _require_covered_endpoints(draft: Draft, placement: Placement) -> None:
    """An API server that goes through a load balancer looks for that name in each member's certificate."""
    for server in apiservers.using(draft, placement):
        known = server.apiserver.aliases
        urls = [
            url
            for url in own_endpoints_of(server, placement)
            if not shares_address([known.get(url, url)], placement.urls)
        ]
        if len(urls) < len(own_endpoints_of(server, placement)):
            # It also dials members directly, so it gets their endpoints in place of these.
            continue
        for url in filter(None, map(address, urls)):
            if not url.is_loopback and not all(
                covers(one.host.options.tls_names, url.host) for one in placement.members
            ):
                raise Refusal(
                    f"{server.name}: This API server reaches etcd through {url.host}, which the members' certificates "
                    f"must cover. Add {url.host} to etcd_tls_names in the inventory, and run again.",
                    code=RefusalCode.ACCESS_AT_RISK,
                )


def _serve_both(draft: Draft, placement: Placement, move: TlsMove) -> None:
    """The next round of the first run. It adds no step once that run has ended."""
    members = placement.members
    settings_of = partial(with_certificates, limits_peers=tls_settings.can_limit_all_peers(draft.world, placement))
    lacking = [placed for placed in members if settings_of(placed)]
    if move.phase == TlsMovePhase.FINISHING:
        # An interrupted run may have taken HTTP out of a member's files already.
        lacking = [placed for placed in lacking if not tls_settings.serves_tls(placed, peers=False)]
    if lacking or not placement.record.tls_move:
        certifying = issuing(draft, placement, lacking)
        draft.change_record(tls_move=replace(move, phase=TlsMovePhase.STARTING))
        work = [(one.host, [*certifying.get(one.host.name, ()), *draft.recording(one.host)]) for one in members]
        draft.add("Give {hosts} their certificates, and note the move to TLS", work)
        title = "Restart {hosts} to serve clients over both HTTP and HTTPS"
        roll_settings(draft, placement, settings_of, title, trial="the certificates")
    elif roll_peers(draft, placement, "https") and (draft.steps or move.phase == TlsMovePhase.STARTING):
        if move.plain_peers and len(members) > 1:
            checking = checking_peers(draft, placement, [member.peer_urls for member in draft.cluster.members])
            draft.add("Check that {hosts} reach each other over TLS", [(one.host, checking) for one in members])
        if move.phase == TlsMovePhase.STARTING:
            draft.change_record(tls_move=replace(move, phase=TlsMovePhase.BOTH))
        sync_member_list(draft, members)
    elif not draft.steps:
        sync_member_list(draft, members)


def _finish(draft: Draft, placement: Placement, move: TlsMove) -> Plan:
    for server in draft.world.servers:
        require(server)
    _note(draft, placement, replace(move, phase=TlsMovePhase.FINISHING), "HTTP is being turned off")
    title = "Restart {hosts} to serve clients over HTTPS alone"
    roll_settings(draft, placement, without_http, title, trial="HTTPS alone")
    _note(draft, placement, None, "the move to TLS is finished")
    _say_what_is_open(draft, placement)
    return draft.plan()


def _say_what_is_open(draft: Draft, placement: Placement) -> None:
    group = draft.world.options.group
    running = [in_force(placed.host.node.setup) for placed in placement.members]
    if any(_admits_any_client(settings) for settings in running):
        draft.warn(
            f"{group}: A port that had TLS before keeps its rules, and asks for no client certificate. Give it a "
            "trusted CA file through etcd_settings."
        )
    metrics = (
        url for settings in running for url in valid_urls(split_list(settings.get("ETCD_LISTEN_METRICS_URLS", "")))
    )
    if any(url.scheme == "http" for url in metrics):
        draft.warn(f"{group}: ETCD_LISTEN_METRICS_URLS stays on HTTP. It serves /metrics and /health, and no keys.")


def _admits_any_client(settings: Mapping[str, str]) -> bool:
    if any(is_true(settings.get(key, "")) for key in ("ETCD_AUTO_TLS", "ETCD_PEER_AUTO_TLS")):
        return True
    return not all(leaf.ca_file for leaf in trust.leaves(settings) if not leaf.is_client_only)


def _cancel(draft: Draft, placement: Placement, move: TlsMove) -> Plan:
    """The API servers go back first, then the peers, and last the clients' ports lose their https listeners."""
    world = draft.world
    members = placement.members
    if move.phase == TlsMovePhase.FINISHING and not all(without_http(placed) for placed in members):
        finish = finish_command("enable_tls", world, placement)
        raise Refusal(
            f"{world.options.group}: The move to TLS can no longer be cancelled, as a member has dropped HTTP. Finish "
            f"it with {finish}.",
            code=RefusalCode.UNFINISHED_WORK,
        )
    for server in world.servers:
        require(server)
    needs_login = any(placed.host.node.accounts and placed.host.node.accounts.enabled for placed in members)
    if needs_login and move.plain_clients:
        _require_no_api_server(draft, placement)
    as_before = partial(without_certificates, move=move)
    # What a later round would refuse is refused now.
    roll_settings(Draft(world, draft.cluster), placement, as_before, "")
    _note(draft, placement, replace(move, phase=TlsMovePhase.CANCELLING), "the move to TLS is being cancelled")
    if not draft.steps and move.plain_clients:
        apiservers.follow(draft, placement, apiservers.using(draft, placement))
    if not draft.steps and move.plain_peers:
        roll_peers(draft, placement, "http")
    if draft.steps:
        return draft.plan(more=True)
    roll_settings(draft, placement, as_before, "Restart {hosts} without its certificates")
    draft.change_record(tls_move=None)
    sync_member_list(draft, members)
    draft.warn(f"{world.options.group}: The move to TLS is cancelled. A client that uses https needs http again.")
    return draft.plan()


def _require_no_api_server(draft: Draft, placement: Placement) -> None:
    servers = apiservers.using(draft, placement)
    if servers:
        raise Refusal(
            f"{servers[0].name}: Authentication is on, and this API server cannot log in over HTTP. To cancel the "
            f"move, first turn authentication off with {command('access', draft.world, etcd_auth_enabled='false')}.",
            code=RefusalCode.ACCESS_AT_RISK,
        )


def _note(draft: Draft, placement: Placement, move: TlsMove | None, what: str) -> None:
    draft.change_record(tls_move=move)
    draft.add(f"Note on {{hosts}} that {what}", [(one.host, draft.recording(one.host)) for one in placement.members])


JOB = Job(plan, details=("accounts",))
