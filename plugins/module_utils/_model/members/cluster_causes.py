"""What the member list and the members' status show to be wrong, in the same words for findings and modules.

Each function gives the cause, or an empty text where there is none. The caller adds the fix.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date

from ..._base.urls import valid_urls
from ..releases import data_fault, is_supported
from .cluster import Alarm, Member

# The share of its quota from which a database is reported.
_NEARLY_FULL = 0.8


def even_size(voters: int) -> str:
    if voters % 2 or not voters:
        return ""
    if voters == 2:
        return "Two voting members cannot survive a failure."
    failures = "1 failure" if voters == 4 else f"{voters // 2 - 1} failures"
    return f"{voters} voting members survive only {failures}, the same as {voters - 1}."


def raised_alarm(alarm: Alarm) -> str:
    return f"The alarm {alarm.kind} is raised, and etcd refuses writes."


def nearly_full(member: Member, quota: int) -> str:
    if quota <= 0 or member.db_size < _NEARLY_FULL * quota:
        return ""
    return f"The database fills {100 * member.db_size // quota}% of its quota."


def at_localhost(peer_urls: Sequence[str]) -> str:
    if not any(url.is_loopback for url in valid_urls(peer_urls)):
        return ""
    return f"It is registered as {', '.join(peer_urls)}, where no other host can reach it."


def still_a_learner(member: Member) -> str:
    return f"{member.label} is still a learner, and blocks other joins."


def never_started(member: Member) -> str:
    return f"The voter {member.label} was added and has never started, yet it counts towards quorum."


def health_unknown(member: Member) -> str:
    return f"The health of the member {member.name} is not known: {member.error.rstrip('.')}."


def not_healthy(member: Member) -> str:
    return f"The member {member.name} is not healthy: {member.error.rstrip('.') or 'it does not answer'}."


def wrong_data(member: Member) -> str:
    return f"The data of {member.name} differs from the majority's, so it gives clients wrong answers."


def disputed_data(names: str) -> str:
    return f"The data of {names} differs, and no majority shows which is right."


def old_release(version: str, today: date) -> str:
    faults = []
    if not is_supported(version, today):
        faults.append("is out of support")
    if data_fault(version):
        faults.append(data_fault(version))
    return f"etcd {version} {', and '.join(faults)}." if faults else ""
