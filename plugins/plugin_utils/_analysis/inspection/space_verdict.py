"""What fills a database, in plain words, and the command that frees each part."""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass
from typing import Literal

from ....module_utils._model.inspection.space import GroupSpace, ResourceSpace, Space
from ....module_utils._model.kubernetes.desired_endpoints import uses_cluster
from ....module_utils._model.kubernetes.stored_keys import REGISTRY
from ..advice.advice import command
from ..advice.etcdctl import etcdctl_command
from ..core.wording import counted, in_bytes
from ..hosts.placement import Placement
from ..hosts.setups import quota_of
from ..hosts.world import Host, World

# A part gets a verdict if it is the largest, or has this share of the database.
_NOTABLE_SHARE = 0.2
# A prefix is named as the cause if it has this share of a part.
_MOST = 0.5
# A smaller database needs no remedy, unless it is this near its quota.
_SMALL = 16 << 20
_NEAR_QUOTA = 0.5
_ANY_GAIN = {"etcd_defrag_min_percent": "0", "etcd_defrag_min_mib": "0"}

SpaceCause = Literal["free-pages", "old-revisions", "live-values"]


@dataclass(frozen=True)
class SpaceVerdict:
    cause: SpaceCause
    size: int
    text: str
    remedy: str


def space_verdicts(world: World, placement: Placement, host: Host, space: Space) -> list[SpaceVerdict]:
    """The largest part comes first."""
    verdicts = [
        _of_free_pages(world, space),
        _of_old_revisions(world, space),
        _of_live_values(world, placement, host, space),
    ]
    largest, *rest = sorted(verdicts, key=lambda verdict: -verdict.size)
    quota = quota_of(host)
    if space.size < _SMALL and not (quota and space.size >= _NEAR_QUOTA * quota):
        return [SpaceVerdict(largest.cause, largest.size, largest.text, "The database is small, and needs nothing.")]
    notable = [largest, *(verdict for verdict in rest if verdict.size >= _NOTABLE_SHARE * space.size)]
    if placement.cluster.has_quorum:
        return notable
    return [
        SpaceVerdict(one.cause, one.size, one.text, f"First bring the cluster back. {one.remedy}") for one in notable
    ]


def _of_free_pages(world: World, space: Space) -> SpaceVerdict:
    text = f"Free pages take {_share(space.free_pages, space)}. etcd reuses them, and they count towards its quota."
    remedy = f"Give them back with {command('defrag', world, **_ANY_GAIN)}."
    return SpaceVerdict("free-pages", space.free_pages, text, remedy)


def _of_old_revisions(world: World, space: Space) -> SpaceVerdict:
    text = f"Old revisions take {_share(space.old_revisions, space)}."
    key = max(space.rewritten_keys, key=lambda key: key.size, default=None)
    prefixes = [prefix for prefix in space.prefixes if prefix.old_revisions >= _MOST * space.old_revisions > 0]
    if key and key.size >= _MOST * space.old_revisions:
        text += f" The key {key.name} has {counted(key.revisions, 'old revision')}, which take {in_bytes(key.size)}."
    elif prefixes:
        prefix = _longest(prefixes)
        text += f" Of that, {in_bytes(prefix.old_revisions)} are from rewriting or deleting keys under {prefix.name}."
    remedy = f"Discard the history with {_compacting(world)}. It grows again unless that client writes less often."
    return SpaceVerdict("old-revisions", space.old_revisions, text, remedy)


def _of_live_values(world: World, placement: Placement, host: Host, space: Space) -> SpaceVerdict:
    text = f"The live values of {counted(space.keys, 'key')} take {_share(space.live_values, space)}."
    deleting = "Delete the keys that nobody needs, and then run"
    resource = max(space.resources, key=lambda resource: resource.live_values, default=None)
    prefixes = [prefix for prefix in space.prefixes if prefix.live_values >= _MOST * space.live_values]
    if resource and resource.live_values >= _NOTABLE_SHARE * space.live_values:
        text += f" The largest resource is {resource.name}, with {_objects(resource)}."
        if resource.namespaces:
            text += f" The namespace {resource.namespaces[0].name} has {_objects(resource.namespaces[0])}."
        deleting = f"List them with {_listing(resource)}. Delete those that nobody needs with kubectl, and then run"
    elif prefixes:
        prefix = _longest(prefixes)
        text += f" Under {prefix.name}, {counted(prefix.keys, 'key')} take {in_bytes(prefix.live_values)}."
        deletion = "" if _serves_kubernetes(world, placement) else _deletion(placement, prefix.name)
        if deletion:
            deleting = f"If nobody needs any key under that prefix, take a backup, run {deletion}, and then run"
    remedy = f"{deleting} {_compacting(world)}."
    quota = quota_of(host)
    if quota and space.size >= _NEAR_QUOTA * quota:
        doubled = json.dumps({"ETCD_QUOTA_BACKEND_BYTES": str(2 * max(quota, space.live_values))})
        remedy += f" To keep them, raise the quota with {command('cluster', world, etcd_settings=doubled)}"
        is_full = placement.cluster.has_alarm("NOSPACE")
        remedy += f", and then disarm the alarm with {command('defrag', world)}." if is_full else "."
    return SpaceVerdict("live-values", space.live_values, text, remedy)


def _serves_kubernetes(world: World, placement: Placement) -> bool:
    """An API server can keep its keys under any prefix."""
    servers = (server.apiserver for server in world.observed_servers or ())
    if any(uses_cluster(server, cluster_id=placement.cluster.id, member_urls=placement.urls) for server in servers):
        return True
    return any(host.node.is_compacted_by_kubernetes for host in world.seen)


def _deletion(placement: Placement, prefix: str) -> str:
    """Kubernetes' keys are deleted only through its API. A name with an escape is not the very bytes of the prefix."""
    is_of_kubernetes = prefix.startswith(REGISTRY) or REGISTRY.startswith(prefix)
    if is_of_kubernetes or "\\" in prefix or "`" in prefix:
        return ""
    found = etcdctl_command(placement, "del", "--prefix", "--", prefix)
    return f"`{found.line}` on {found.host.name}" if found else ""


def _listing(resource: ResourceSpace) -> str:
    where = [f"--namespace={namespace.name}" for namespace in resource.namespaces[:1]]
    return f"`{shlex.join(['kubectl', 'get', *where, '--', resource.name])}`"


def _compacting(world: World) -> str:
    return command("defrag", world, etcd_defrag_compact="true", **_ANY_GAIN)


def _longest(prefixes: list[GroupSpace]) -> GroupSpace:
    return max(prefixes, key=lambda prefix: len(prefix.name))


def _objects(group: GroupSpace) -> str:
    return f"{counted(group.keys, 'object')} in {in_bytes(group.live_values)}"


def _share(size: int, space: Space) -> str:
    return f"{in_bytes(size)}, which is {round(100 * size / space.size)}% of the database"
