"""Reading and changing the ClusterConfiguration in kubeadm's ConfigMap, through this host's API server."""

from __future__ import annotations

import itertools
import json
from collections.abc import Callable

from ..._base.errors import QuorateError
from .. import kube_api
from ..source.flag_source import FlagSource

LABEL = "the kubeadm-config ConfigMap"
KIND = "ClusterConfiguration"
_PATH = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"


class ApiNotReadyError(QuorateError):
    """The API server may well answer a little later."""


def edit_config_map(
    source: FlagSource, change: Callable[[str], str], *, write: bool, timeout: float = 10
) -> tuple[str, str]:
    """Return the text before and after the change. Both are empty if there is no such ConfigMap.

    The text of an error is only the cause, which the caller puts into a sentence.
    """
    error = QuorateError("this host has no admin kubeconfig")
    logins = list(kube_api.admin_logins())
    # Another control-plane host may write between the read and the write, so each login gets a second try.
    for login, dummy in itertools.product(logins, range(2)):
        status, body = kube_api.request(source, login, _PATH, timeout=timeout)
        if status == 404:
            return "", ""
        if status == 200:
            try:
                config_map = json.loads(body)
                before = config_map.get("data", {}).get(KIND, "")
                after = change(before)
            except (QuorateError, ValueError) as cause:
                raise QuorateError(str(cause).rstrip(".")) from None
            if write and after != before:
                config_map["data"][KIND] = after
                status, body = kube_api.request(source, login, _PATH, config_map, timeout=timeout)
            if status == 200:
                return before, after
        if not status and not _is_certificate_failure(body):
            raise ApiNotReadyError(f"the API server does not respond ({body})")
        kind = ApiNotReadyError if status == 429 or status >= 500 else QuorateError
        error = kind(f"the API server refused the admin kubeconfig or the change ({status or body})")
        if status == 401 or (not status and "expired" in body):
            error = QuorateError(f"{error}. If its certificates have expired, `kubeadm certs renew all` renews them")
    raise error


def _is_certificate_failure(cause: str) -> bool:
    """Whether a request failed because the login's files do not fit, or because OpenSSL rejected a certificate."""
    return cause == kube_api.UNUSABLE_CERTIFICATE or "certificate" in cause
