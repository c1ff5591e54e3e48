"""The keys under which kube-apiserver stores its objects in etcd."""

from __future__ import annotations

from typing import NamedTuple

REGISTRY = "/registry/"
# These resources are stored under another name than the API has for them.
_STORED_AS = {
    "controllers": "replicationcontrollers",
    "ingress": "ingresses",
    "minions": "nodes",
    "services/endpoints": "endpoints",
    "services/specs": "services",
}


class ObjectKey(NamedTuple):
    # It is in the key only for a custom resource.
    group: str
    resource: str
    # Empty for an object of the whole cluster.
    namespace: str
    name: str


def object_key(key: str) -> ObjectKey | None:
    parts = key[len(REGISTRY) :].split("/") if key.startswith(REGISTRY) else []
    group = parts.pop(0) if parts and "." in parts[0] else ""
    if not group and "/".join(parts[:2]) in _STORED_AS:
        parts[:2] = ["/".join(parts[:2])]
    if len(parts) not in (2, 3):
        return None
    resource = parts[0] if group else _STORED_AS.get(parts[0], parts[0])
    return ObjectKey(group, resource, parts[1] if len(parts) == 3 else "", parts[-1])


def key_of_namespace(namespace: str) -> str:
    return f"{REGISTRY}namespaces/{namespace}"
