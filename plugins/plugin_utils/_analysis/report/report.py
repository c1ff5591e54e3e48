"""The result of a run: as data, and as the table that the operator reads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....module_utils._model.findings import Finding
from ....module_utils._model.members.cluster import Cluster, Member, client_endpoints
from ....module_utils._model.members.data_hashes import all_agree, differing, disputed
from ..core import pki
from ..core.wording import aligned, counted, in_bytes, in_utc
from ..hosts.placement import Placement
from ..hosts.setups import quota_of
from ..hosts.world import Host
from ..tls import trust
from .backup_report import backup_lines

REPORT_FORMAT = 1


def summary(placement: Placement, findings: Sequence[Finding], now: float) -> dict[str, Any]:
    """The result that later tasks, AWX and etcd_report_file get."""
    cluster = placement.cluster
    return {
        "time": in_utc(now),
        "cluster_id": cluster.id,
        "has_quorum": cluster.quorum == "yes",
        "quorum": cluster.quorum,
        "data_agrees": _data_agrees(cluster),
        "spare_failures": cluster.spare_failures,
        "endpoints": list(client_endpoints(cluster) or cluster.endpoints),
        "members": [_member(placement, member) for member in sorted(cluster.members, key=lambda member: member.name)],
        "findings": [_finding(finding) for finding in findings],
    }


def table_lines(result: dict[str, Any]) -> list[str]:
    lines = []
    if result["members"]:
        lines += _member_table(result["members"])
        lines.append(quorum_sentence(result))
        if result["data_agrees"] and len(result["members"]) > 1:
            lines.append("All voters have the same data.")
    return [*lines, *backup_lines(result), *finding_lines(result["findings"])]


def _member_table(members: Sequence[dict[str, Any]]) -> list[str]:
    rows = [["MEMBER", "HOST", "ID", "ROLE", "HEALTH", "VERSION", "DB SIZE", "RAFT LAG", "CERT EXPIRES"]]
    rows += [_row(member) for member in members]
    if not any(member["certificate_expires"] for member in members):
        # A cluster without TLS needs no column for certificates.
        rows = [row[:-1] for row in rows]
    return aligned(rows)


def quorum_sentence(result: dict[str, Any]) -> str:
    return f"The cluster {result['cluster_id']} {_quorum_phrase(result)}."


def _quorum_phrase(result: dict[str, Any]) -> str:
    if result["quorum"] == "no":
        return "has NO QUORUM"
    if result["quorum"] == "unknown":
        return "may or may not have quorum"
    # The spare failures cannot be counted while a member's health is unknown.
    if any(member["health"] == "unknown" for member in result["members"]):
        return "has quorum"
    return f"can take {counted(result['spare_failures'], 'more failure')}"


def finding_lines(findings: Sequence[dict[str, Any]]) -> list[str]:
    lines = []
    for one in findings:
        if one["ignored"]:
            lines.append(f"IGNORED {one['host']}: {one['cause']} [{one['code']}]")
        else:
            lines.append(f"{one['severity'].upper()} {one['host']}: {one['cause']} {one['remedy']} [{one['code']}]")
    return lines


def _data_agrees(cluster: Cluster) -> bool | None:
    """Return None if some voters could not be compared, and the others agree."""
    if differing(cluster) or disputed(cluster):
        return False
    return True if all_agree(cluster) else None


def _finding(finding: Finding) -> dict[str, Any]:
    fix = finding.fix
    return {
        **{key: getattr(finding, key) for key in ("severity", "code", "host", "cause", "remedy")},
        "ignored": finding.is_ignored,
        "fix": fix and {"playbook": fix.playbook, "variables": dict(fix.variables)},
    }


def _member(placement: Placement, member: Member) -> dict[str, Any]:
    cluster = placement.cluster
    place = placement.place_of(member)
    newest = max(other.raft_index for other in cluster.members)
    expiry = _first_expiry(place.host, member) if place else 0
    return {
        "name": member.name,
        "host": place.host.name if place else "",
        "id": member.id,
        "role": _role(cluster, member),
        "health": _health(member),
        "version": member.version,
        "db_size": member.db_size,
        "db_size_in_use": member.db_size_in_use,
        "quota": quota_of(place.host) if place and place.host.seen else None,
        "raft_lag": max(newest - member.raft_index, 0) if member.reachable else None,
        "peer_urls": list(member.peer_urls),
        "client_urls": list(member.client_urls),
        "certificate_expires": pki.day_of(expiry) if expiry else "",
    }


def _first_expiry(host: Host, member: Member) -> float:
    """When the first of the member's certificates expires, or 0 if it has none."""
    leaves = trust.member_leaves(host, member.peer_urls)
    certificates = [trust.first_of(host.node.certificates.pems.get(leaf.cert_file, "")) for leaf in leaves]
    return min((certificate.not_after for certificate in certificates if certificate), default=0)


def _role(cluster: Cluster, member: Member) -> str:
    if member.is_learner:
        return "learner"
    return "leader" if member.id == cluster.leader else "follower"


def _health(member: Member) -> str:
    if member.unknown:
        return "unknown"
    if member.healthy:
        return "healthy"
    if member.reachable:
        return "unhealthy"
    return "down" if member.started else "unstarted"


def _row(member: dict[str, Any]) -> list[str]:
    size = member["db_size"]
    cells = [
        *(member[key] for key in ("name", "host", "id", "role", "health", "version")),
        in_bytes(size) if size else "",
        "" if member["raft_lag"] is None else str(member["raft_lag"]),
        member["certificate_expires"],
    ]
    return [cell or "-" for cell in cells]
