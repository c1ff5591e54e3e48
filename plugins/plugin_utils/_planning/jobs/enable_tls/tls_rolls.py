"""The steps of `enable_tls`: the members' certificates, and the rolls that change their schemes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from .....module_utils._base.urls import same_urls, schemes_of, with_scheme
from .....module_utils._model.members.cluster import rolling_order, with_member
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.checks import CheckPeerTls
from .....module_utils._model.operations.member import RestartMember
from .....module_utils._model.operations.membership import SetPeerUrls
from .....module_utils._model.operations.trial import BeginTrial
from .....module_utils._model.settings.tls_files import CA_KEYS
from .....module_utils._model.setup import in_force
from ...._analysis.advice.tls_advice import cancel_command
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...certificates.certificates import plan_certificates
from ...core.editing import require_editable
from ...core.steps import Draft
from ...joiner.joiner import Joiner
from ...joiner.template import Template
from ...roll import rolling
from .tls_settings import Settings, can_limit_all_peers, final_urls, new_certificate_settings, with_peer_scheme


def issuing(draft: Draft, placement: Placement, members: Sequence[PlacedMember]) -> dict[str, list[Operation]]:
    """By the host's name, what gives it its certificates. The CA is the one that a member uses already, if any does."""
    bundles: dict[str, str] = {}
    for node in (placed.host.node for placed in placement.members):
        named = {key: node.certificates.pems.get(in_force(node.setup).get(key, ""), "") for key in CA_KEYS}
        bundles = {**{key: text for key, text in named.items() if text}, **bundles}
    limits_peers = can_limit_all_peers(draft.world, placement)
    wanting = [
        Joiner(one.host, {**new_certificate_settings(one, limits_peers), **final_urls(one)}, "") for one in members
    ]
    others = [member for member in placement.cluster.members if all(member != one.member for one in members)]
    return plan_certificates(draft, placement, wanting, Template({}, bundles=bundles), others if bundles else ())


def roll_settings(
    draft: Draft,
    placement: Placement,
    settings_of: Callable[[PlacedMember], Settings],
    title: str,
    *,
    trial: str = "",
    before: Mapping[str, Sequence[Operation]] | None = None,
) -> None:
    """Restart the members that lack their settings. With a `trial`, the first has that change proved."""
    due = _in_turn(draft, [placed for placed in placement.members if settings_of(placed)])
    for placed in due:
        rolling.check_restartable(placed.host)
        require_editable(placed, settings_of(placed))

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        return RestartMember(placed.member.id, settings_of(placed), may_pause)

    trials = {placed.host.name: BeginTrial(trial, settings_of(placed)) for placed in due[:1] if trial}
    rolling.roll(draft, placement, due, title, work, before=before, trials=trials)


def roll_peers(draft: Draft, placement: Placement, scheme: str) -> bool:
    """Register each member under this scheme, and restart it. Returns whether no member is left for a later round.

    Raft's messages get through as long as one of two members can dial the other. So a member that is registered under
    one scheme and listens on the other still works, as long as it is the only one. Such a member is finished first.
    """
    registered = {one.host.name: with_scheme(one.member.peer_urls, scheme) for one in placement.members}

    def is_registered(placed: PlacedMember) -> bool:
        return same_urls(placed.member.peer_urls, registered[placed.host.name])

    due = [one for one in placement.members if not is_registered(one) or with_peer_scheme(one, scheme)]
    half_done = [one for one in due if is_registered(one) or not with_peer_scheme(one, scheme)]
    turns = _in_turn(draft, half_done or due)
    before = {}
    ready = [one for one in placement.members if one not in due]
    for placed in turns:
        checking = checking_peers(draft, placement, [registered[one.host.name] for one in ready])
        before[placed.host.name] = [*checking, SetPeerUrls(placed.member.id, registered[placed.host.name])]
        ready.append(placed)
    for placed in turns:
        if not with_peer_scheme(placed, scheme):
            draft.add(f"Register {{hosts}} with an {scheme} peer URL", [(placed.host, before[placed.host.name])])
    title = f"Register {{hosts}} with an {scheme} peer URL, and restart it"
    roll_settings(
        draft, placement, lambda one: with_peer_scheme(one, scheme) if one in turns else {}, title, before=before
    )
    for placed in turns:
        draft.cluster = with_member(draft.cluster, replace(placed.member, peer_urls=registered[placed.host.name]))
    return len(turns) == len(due)


def checking_peers(draft: Draft, placement: Placement, peer_urls: Sequence[Sequence[str]]) -> list[Operation]:
    """A member takes no https peer URL before it is shown to get through to all that have one."""
    secure = tuple(url for urls in peer_urls for url in urls if schemes_of([url]) == {"https"})
    cancel = cancel_command("enable_tls", draft.world, placement)
    return [CheckPeerTls(secure, f"Correct that and run again, or go back to HTTP with {cancel}.")] if secure else []


def _in_turn(draft: Draft, members: Sequence[PlacedMember]) -> list[PlacedMember]:
    return sorted(members, key=lambda placed: rolling_order(draft.cluster, placed.member))
