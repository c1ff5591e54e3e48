"""Asking the API server on this host for objects that were written straight into etcd.

One value that it cannot decrypt or decode makes every list of that resource fail, in all namespaces.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from .._base.errors import QuorateError
from .._base.poll import attempts
from .._model.kubernetes.stored_keys import ObjectKey, object_key
from .._model.undelete import ReadBack, StoredObject, UnreadableObject
from . import kube_api
from .source.flag_source import FlagSource

_REQUEST_SECONDS = 15
_OK = 200
_NOT_FOUND = 404
_SERVER_ERROR = 500
# The server also gives that error when etcd has timed out, so it must give it this often.
_SERVER_ERRORS = 3


class ObjectReader:
    def __init__(self, source: FlagSource, namespace: str) -> None:
        self._source = source
        self._login = _login_for(source, namespace)
        self._groups: dict[str, list[str]] = {}
        self._resources: dict[str, set[str]] = {}

    def read_back(self, objects: Sequence[StoredObject], wait: float) -> ReadBack:
        self._groups = {"": ["/api/v1"]}
        for group in self._document("/apis", wait)["groups"]:
            versions = [group["preferredVersion"], *group["versions"]]
            self._groups[group["name"]] = [f"/apis/{version['groupVersion']}" for version in versions]
        unreadable = []
        deleted_again = []
        for stored in objects:
            parsed = object_key(stored.key)
            path = self._path_of(parsed, wait) if parsed else ""
            status, body = self._get(path, wait) if path else (0, "")
            if not path:
                unreadable.append(UnreadableObject(stored, "it does not serve this resource"))
            elif status == _NOT_FOUND:
                deleted_again.append(stored.key)
            elif status != _OK:
                unreadable.append(UnreadableObject(stored, _cause_in(body)))
        return ReadBack(tuple(unreadable), tuple(deleted_again))

    def _path_of(self, key: ObjectKey, wait: float) -> str:
        """The key of a built-in resource does not name its group. The server lists those groups first."""
        for group in [key.group] if key.group else self._groups:
            for version in self._groups.get(group, ()):
                if key.resource in self._resources_in(version, wait):
                    within = f"/namespaces/{key.namespace}" if key.namespace else ""
                    return f"{version}{within}/{key.resource}/{quote(key.name, safe='')}"
        return ""

    def _resources_in(self, version: str, wait: float) -> set[str]:
        if version not in self._resources:
            self._resources[version] = {one["name"] for one in self._document(version, wait)["resources"]}
        return self._resources[version]

    def _document(self, path: str, wait: float) -> Any:
        status, body = self._get(path, wait)
        if status != _OK:
            raise _not_checked(path, status, body)
        return json.loads(body)

    def _get(self, path: str, wait: float) -> tuple[int, str]:
        errors = 0
        for dummy in attempts(wait, 0.3):
            status, body = kube_api.request(self._source, self._login, path, timeout=_REQUEST_SECONDS)
            errors += status == _SERVER_ERROR
            if status in (_OK, _NOT_FOUND) or errors == _SERVER_ERRORS:
                return status, body
        raise _not_checked(path, status, body)


def _login_for(source: FlagSource, namespace: str) -> kube_api.Login:
    """Whoever may read Secrets may read the rest. The server tells only them that one does not exist."""
    for login in kube_api.any_logins(source):
        path = f"/api/v1/namespaces/{namespace}/secrets/quorate-probe"
        if kube_api.request(source, login, path, timeout=_REQUEST_SECONDS)[0] in (_OK, _NOT_FOUND):
            return login
    raise QuorateError(
        "The API server does not answer, or no login on this host may read the namespace's objects. Start it, or put "
        f"an administrator's kubeconfig at {kube_api.ADMIN_KUBECONFIGS[0]}, and run again."
    )


def _cause_in(body: str) -> str:
    """The server's own words may quote the value, so they are not passed on."""
    is_about_encryption = any(word in body for word in ("transform", "decrypt", "no matching"))
    return "it cannot decrypt the value" if is_about_encryption else "it fails on the value"


def _not_checked(path: str, status: int, body: str) -> QuorateError:
    answer = f"answers {path} with {status}" if status else f"does not answer ({body})"
    return QuorateError(
        f"The keys are back in etcd, and are not all checked, as the API server {answer}. Fix that, and run the same "
        "command again."
    )
