"""All that is wrong, causes first, with one error for each cause. The rules are in the package `rules`."""

from __future__ import annotations

from dataclasses import replace
from typing import get_args

from ....module_utils._model.findings import ERROR, WARNING, ErrorCode, Finding, FindingCode
from ....module_utils._model.members.cluster_causes import raised_alarm
from ..hosts.moves import lacks_voters
from ..hosts.placement import Placement
from ..hosts.recovery import can_regain_quorum
from ..hosts.world import Host, World
from .apiserver_effects import OF_SERVERS, explains_server_error
from .rules.apiservers import of_server
from .rules.backups import of_backups
from .rules.certificates import of_certificates, of_other_certificates, of_unused_cas
from .rules.client_urls import of_client_urls
from .rules.clones import of_clones
from .rules.cluster import of_cluster
from .rules.files import of_files
from .rules.histories import of_histories
from .rules.hosts import of_data, of_place
from .rules.left_behind import of_left_behind
from .rules.members import of_member
from .rules.moved import of_moves
from .rules.outlook import of_outlook
from .rules.removed_keys import of_removed_keys
from .rules.safe_defaults import of_safe_defaults
from .rules.settings import of_settings
from .rules.speed import of_speed
from .rules.unfinished_work import of_unfinished_work
from .rules.versions import of_versions
from .unmanaged import with_advice_by_hand

_ORDER = get_args(ErrorCode)
# While one of these lasts, little else can be judged.
_OF_THE_GROUP: set[FindingCode] = {
    "restore-unfinished",
    "two-clusters",
    "duplicate-host",
    "no-cluster",
    "ca-expired",
    "access-denied",
}
# Each is a cause of its own, wherever it is found. It explains a member's state only if that member fails to start.
_OF_FILES: set[FindingCode] = {"unreadable-line", "flag-and-variable", "glued-comment", "force-new-cluster"}
# These look ahead, so they are no effect of anything that is wrong already.
_AHEAD: set[FindingCode] = {
    "data-left-behind",
    "disk-space",
    "cannot-start",
    "quota",
    "certificate-expiry",
    "ca-expiry",
}
# The jobs that finish this work refuse while a member is a learner.
_AFTER_A_JOIN: set[FindingCode] = {"rotation-unfinished", "tls-unfinished", "downgrade-unfinished"}


def find(world: World, placement: Placement, with_servers: bool = False) -> list[Finding]:
    found = list(of_cluster(world, placement))
    found += of_unfinished_work(world, placement)
    found += of_moves(world, placement)
    found += of_clones(placement)
    for member in placement.cluster.members:
        found += of_member(world, placement, member)
    for place in placement.places:
        found += of_place(world, placement, place)
        found += of_data(world, placement, place)
        if place.host.seen:
            found += of_files(world, placement, place)
    for placed in placement.members:
        found += of_certificates(world, placement, placed)
        found += of_other_certificates(world, placement, placed)
        found += of_outlook(world, placement, placed)
    found += of_speed(world, placement)
    found += of_client_urls(world, placement)
    found += of_versions(world, placement)
    found += of_settings(world, placement)
    found += of_backups(world, placement)
    found += of_histories(world, placement)
    found += of_left_behind(world, placement)
    found += of_safe_defaults(world, placement)
    if with_servers:
        found += of_removed_keys(world, placement)
        found += of_unused_cas(world, placement)
    if with_servers and placement.cluster.id:
        for server in world.servers:
            found += of_server(world, placement, server)
    found = with_advice_by_hand(world, placement, found)
    errors = [finding for finding in dict.fromkeys(found) if finding.severity == ERROR]
    causes: list[Finding] = []
    effects = []
    for error in sorted(errors, key=lambda error: _rank(world, error, placement)):
        cause = next((cause for cause in causes if _explains(world, cause, error, placement)), None)
        if cause:
            remedy = f"This is caused by the error {cause.code} on {cause.host}. Fix that first."
            effects.append(replace(error, severity=WARNING, remedy=remedy, fix=None, is_effect=True))
        else:
            causes.append(error)
    warnings = [finding for finding in dict.fromkeys(found) if finding.severity != ERROR]
    if any(warning.code == "learner" for warning in warnings):
        warnings.sort(key=lambda warning: warning.code in _AFTER_A_JOIN)
    return [*causes, *effects, *warnings]


def _rank(world: World, error: Finding, placement: Placement) -> float:
    if error.code in ("moved", "readdress-unfinished"):
        # `readdress` needs no quorum, but it needs the data of a majority.
        before = "data-differs" if lacks_voters(world, placement) else "certificate"
        return _ORDER.index(before) - (0.5 if error.code == "readdress-unfinished" else 0.25)
    is_lost = placement.cluster.quorum == "no" and not can_regain_quorum(placement)
    if error.code == "unstarted-voter" and is_lost:
        # Finishing that join would not bring quorum back, so the lost quorum comes first.
        return _ORDER.index("no-quorum") + 0.5
    return _ORDER.index(error.code)


def _explains(world: World, cause: Finding, error: Finding, placement: Placement) -> bool:
    """Whether `error` follows from `cause`, or cannot be fixed before it. `cause` comes earlier in the order."""
    if cause.code == "data-left-behind" and error.code != cause.code:
        return error.code in ("history-reset", "no-cluster", "no-quorum") or cause.host == error.host
    if error.code in _OF_THE_GROUP:
        return cause.code == "restore-unfinished"
    if cause.code == error.code == "moved":
        return False
    if cause.code == "moved" and error.code == "cannot-start":
        return cause.host == error.host and bool(_host_named(placement, cause.host).node.lost_listeners)
    if error.code in _AHEAD:
        return error.code == cause.code == "quota"
    if error.code in _OF_FILES or cause.code == "history-reset":
        return False
    if error.code in OF_SERVERS:
        halts = cause.code in _OF_THE_GROUP or not placement.cluster.has_quorum
        return explains_server_error(world, cause, error, halts)
    if cause.code in OF_SERVERS:
        return False
    if cause.code in _AHEAD and not _has_stopped_a_member(cause, placement):
        return False
    if cause.code in _OF_THE_GROUP:
        return True
    host = next((place.host for place in placement.places if place.host.name == cause.host), None)
    if cause.code in _OF_FILES and not (host and host.node.failure == "failed"):
        return False
    if error.code == "certificate":
        return cause.code == error.code and cause.remedy == error.remedy
    # Every fix of a member's state needs quorum.
    if not placement.cluster.has_quorum:
        return True
    if error.code == "alarm":
        if cause.cause == error.cause:
            # etcd has raised the same alarm for several members.
            return True
        corrupt = (raised_alarm(alarm) for alarm in placement.cluster.alarms if alarm.kind == "CORRUPT")
        return error.cause in corrupt and (cause.code == "data-differs" or cause.host == error.host)
    return cause.host == error.host or (cause.code == error.code and error.code in ("health-unknown", "data-differs"))


def _host_named(placement: Placement, name: str) -> Host:
    return next(place.host for place in placement.places if place.host.name == name)


def _has_stopped_a_member(cause: Finding, placement: Placement) -> bool:
    serving = [placement.where(member) for member in placement.cluster.members if member.reachable]
    return cause.code == "disk-space" and cause.host not in serving
