"""One CA file and one client certificate serve all etcd clusters of an API server, also those of its overrides."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Iterable, Sequence
from concurrent.futures import wait
from functools import partial

from .._base.background import in_background
from .._base.errors import QuorateError
from .._base.urls import Url
from .._etcd_api.wire.tls import key_matches, tls_context
from .._model.kubernetes.desired_endpoints import address
from .._model.settings.tls_files import TlsFiles
from .probe import as_dialled
from .proof import refusal_of
from .source.flag_source import FlagSource


def served_certificates(endpoints: Iterable[str], tls: TlsFiles, timeout: float) -> dict[str, str]:
    """The certificate that each endpoint shows, whether or not the API server would trust it."""
    context = tls_context(tls if key_matches(tls) else TlsFiles(), verify=False)

    def read(url: Url) -> str:
        try:
            plain = socket.create_connection((url.host, url.port), timeout)
            with plain, context.wrap_socket(plain, server_hostname=url.host) as secured:
                return ssl.DER_cert_to_PEM_cert(secured.getpeercert(binary_form=True) or b"")
        except OSError:
            return ""

    asked = {}
    for endpoint in endpoints:
        url = address(endpoint)
        if url and as_dialled(endpoint, url, tls).scheme == "https":
            asked[endpoint] = in_background(partial(read, url))
    # A name look-up has no time-out of its own.
    done, dummy = wait(asked.values(), timeout)
    return {endpoint: answer.result() for endpoint, answer in asked.items() if answer in done and answer.result()}


def new_refusal(source: FlagSource, endpoints: Sequence[str], coming: TlsFiles) -> str:
    """Why a cluster that serves the API server now would not with these files, or an empty string."""
    cause = refusal_of(endpoints, coming, source.health_key)
    return cause if cause and not refusal_of(endpoints, source.tls, source.health_key) else ""


def require_still_served(source: FlagSource, lists: Iterable[Sequence[str]], coming: TlsFiles) -> None:
    """Refuse files with which the server would lose a cluster that it can use now. Each list is one cluster's."""
    for endpoints in lists:
        cause = new_refusal(source, endpoints, coming)
        if cause:
            raise QuorateError(
                f"With its new certificates, the API server could not connect to its other etcd cluster at "
                f"{', '.join(endpoints)} ({cause}), so it keeps the old ones. That cluster must trust the same CA. "
                "Run quorate.etcd.rotate_ca for it, with its etcd_service or etcd_group, and then run this again. If "
                "it runs on other hosts, give that run the CA in etcd_ca_cert and etcd_ca_key."
            )
