"""The findings that a module can see from its endpoints alone, as warnings."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from functools import partial

from ..._base.background import in_background
from ..._base.urls import valid_urls
from ..._model.connection import Connection
from ..._model.members import cluster_causes as causes
from ..._model.members.cluster import Cluster, Member
from ..._model.members.quorum import no_quorum
from ..._model.releases import day_of
from ..._model.versions import parse_version
from ..client.metrics import read_metrics

_STATUS = "The playbook quorate.etcd.status gives the way forward."


def cluster_warnings(connection: Connection, cluster: Cluster) -> tuple[str, ...]:
    return (
        *([] if cluster.quorum == "yes" else [no_quorum(cluster)]),
        *of_alarms(cluster),
        *of_members(cluster),
        *of_size(cluster),
        *of_quotas(connection, cluster),
        *of_versions(cluster),
    )


def of_alarms(cluster: Cluster) -> Iterator[str]:
    for alarm in {alarm.kind: alarm for alarm in cluster.alarms}.values():
        fix = "Run etcd_defrag with compact=true." if alarm.kind == "NOSPACE" else _STATUS
        yield f"{causes.raised_alarm(alarm)} {fix}"


def of_members(cluster: Cluster, *, but: Member | None = None) -> Iterator[str]:
    for member in cluster.members:
        if but and member.id == but.id:
            continue
        if member.is_learner:
            yield f"{causes.still_a_learner(member)} Promote it or remove it, with etcd_member."
        elif not member.started:
            yield f"{causes.never_started(member)} Start it, or remove it with etcd_member."
        elif member.unknown:
            yield f"{causes.health_unknown(member)} {_STATUS}"
        elif not member.healthy:
            yield f"{causes.not_healthy(member)} {_STATUS}"
    yield from _of_addresses(cluster)
    for name, count in Counter(member.name for member in cluster.members if member.name).items():
        if count > 1:
            yield f"{count} members are named {name}. Give one of them a different ETCD_NAME, and restart it."


def _of_addresses(cluster: Cluster) -> Iterator[str]:
    # Several members that all use the loopback are on one host, and reach each other.
    urls = valid_urls(url for member in cluster.members for url in member.peer_urls)
    if len(cluster.members) > 1 and all(url.is_loopback for url in urls):
        return
    for member in cluster.members:
        cause = causes.at_localhost(member.peer_urls)
        if cause:
            yield f"{member.label}: {cause} Before a host joins, give it its real peer_urls with etcd_member."


def of_size(cluster: Cluster) -> Iterator[str]:
    cause = causes.even_size(len(cluster.voters))
    if cause:
        yield f"{cause} Add another member."


def of_quotas(connection: Connection, cluster: Cluster) -> Iterator[str]:
    answering = [member for member in cluster.members if member.reachable]
    pages = [in_background(partial(read_metrics, connection, member.endpoint)) for member in answering]
    for member, page in zip(answering, pages):
        cause = causes.nearly_full(member, page.result().number("etcd_server_quota_backend_bytes"))
        if cause:
            yield f"{member.label}: {cause} Run etcd_defrag with compact=true, or raise ETCD_QUOTA_BACKEND_BYTES."


def of_versions(cluster: Cluster) -> Iterator[str]:
    versions = sorted({member.version for member in cluster.members if member.version}, key=parse_version)
    if len(versions) > 1:
        yield f"The members run etcd {' and '.join(versions)}. Bring all of them to {versions[-1]}."
    for version in versions:
        cause = causes.old_release(version, day_of(time.time()))
        if cause:
            yield f"{cause} Upgrade it with the playbook quorate.etcd.upgrade."
