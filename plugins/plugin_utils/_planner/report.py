"""What the operator reads: the plan first, and the table last."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...module_utils._cluster.model import Member
from ...module_utils._plain import to_plain
from .. import _pki
from . import trust
from .findings import Finding
from .seating import Seating
from .steps import Plan, client_endpoints

REPORT_FORMAT = 1


def plan_lines(plan: Plan) -> list[str]:
    lines = [
        f"{number}. {step.title}  [{_count(step.voters, 'voter')}, {_count(step.spare_failures, 'spare failure')}]"
        for number, step in enumerate(plan.steps, 1)
    ]
    more = ["Then observe again, and plan the rest."] if plan.more else []
    return [*lines, *more, *(f"WARNING {warning}" for warning in plan.warnings)]


def summary(seating: Seating, findings: Sequence[Finding]) -> dict[str, Any]:
    """The result that later tasks, AWX and etcd_report_file get."""
    cluster = seating.cluster
    return {
        "cluster_id": cluster.id,
        "has_quorum": cluster.has_quorum,
        "spare_failures": cluster.spare_failures,
        "endpoints": list(client_endpoints(cluster) or cluster.endpoints),
        "members": [_member(seating, member) for member in sorted(cluster.members, key=lambda member: member.name)],
        "findings": to_plain(findings),
    }


def table_lines(result: dict[str, Any]) -> list[str]:
    lines = []
    if result["members"]:
        rows = [["MEMBER", "HOST", "ID", "ROLE", "HEALTH", "VERSION", "DB SIZE", "RAFT LAG", "CERT EXPIRES"]]
        rows += [_row(member) for member in result["members"]]
        columns = [column for column in zip(*rows) if column[0] != "CERT EXPIRES" or set(column[1:]) != {"-"}]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        lines = ["  ".join(row).rstrip() for row in zip(*padded)]
        spare = _count(result["spare_failures"], "more failure")
        state = f"can take {spare}" if result["has_quorum"] else "has NO QUORUM"
        lines.append(f"The cluster {result['cluster_id']} {state}.")
    findings = (Finding(**finding) for finding in result["findings"])
    return lines + [f"{finding.severity.upper()} {finding}" for finding in findings]


def _member(seating: Seating, member: Member) -> dict[str, Any]:
    cluster, seat = seating.cluster, seating.seat_of(member)
    newest = max(other.raft_index for other in cluster.members)
    leaves = trust.member_leaves(seat.host, member.peer_urls) if seat else []
    chains = [trust.first_of(seat.host.node.certificates.pems.get(leaf.cert_file, "")) for leaf in leaves if seat]
    expiry = min((certificate.not_after for certificate in chains if certificate), default=0)
    return {
        "name": member.name,
        "host": seat.host.name if seat else "",
        "id": member.id,
        "role": "learner" if member.is_learner else "leader" if member.id == cluster.leader else "follower",
        "health": _health(member),
        "version": member.version,
        "db_size": member.db_size,
        "raft_lag": max(newest - member.raft_index, 0) if member.reachable else None,
        "peer_urls": list(member.peer_urls),
        "client_urls": list(member.client_urls),
        "certificate_expires": _pki.day_of(expiry) if expiry else "",
    }


def _health(member: Member) -> str:
    if member.reachable or member.healthy:
        return "healthy" if member.healthy else "unhealthy"
    return "down" if member.started else "unstarted"


def _row(member: dict[str, Any]) -> list[str]:
    size = member["db_size"]
    cells = [
        *(member[key] for key in ("name", "host", "id", "role", "health", "version")),
        f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB" if size else "",
        "" if member["raft_lag"] is None else str(member["raft_lag"]),
        member["certificate_expires"],
    ]
    return [cell or "-" for cell in cells]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
