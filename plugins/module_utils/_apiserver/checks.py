"""What must be true before an API server is pointed at new endpoints."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from .._base.errors import QuorateError
from .._base.urls import parse_url, split_list
from .._model.settings.tls_files import TlsFiles
from .probe import EndpointAnswer
from .source.flags import public


def checked_endpoints(endpoints: Sequence[str]) -> tuple[str, ...]:
    urls = tuple(dict.fromkeys(parse_url(public(text)) for item in endpoints for text in split_list(item)))
    if not urls:
        raise QuorateError("`endpoints` is empty. Give the client URL of at least one etcd member.")
    for url in urls:
        if url.is_wildcard:
            raise QuorateError(f"{url} is an address to listen on. Give the URL that the member advertises.")
    if len({url.scheme for url in urls}) > 1:
        raise QuorateError(
            "`endpoints` mixes http and https, and kube-apiserver uses one scheme for all. Give one kind."
        )
    return tuple(map(str, urls))


def check_tls_paths(tls: TlsFiles) -> None:
    """Allow only plain paths, because no others mean the same in a manifest, a unit and a shell string."""
    for path in filter(None, (tls.ca_file, tls.cert_file, tls.key_file)):
        if not re.fullmatch(r"/[\w./@+-]+", path, re.ASCII) or os.path.normpath(path) != path:
            raise QuorateError(
                f"{path!r} cannot be given to kube-apiserver. Use an absolute path of letters, digits and . _ - + @."
            )


def answering_cluster(answers: Mapping[str, EndpointAnswer], cluster_id: str) -> tuple[str, tuple[str, ...]]:
    """Return the ID of the one cluster behind the endpoints, and a warning for each endpoint that is down."""
    for url, answer in answers.items():
        if answer.is_peer_port:
            raise QuorateError(f"{url} is etcd's peer port. Give the member's client URL, usually on port 2379.")
        if answer.is_learner:
            raise QuorateError(f"{url} is a learner, which serves no clients. Promote it first, or leave it out.")
    live = {url: answer.cluster_id for url, answer in answers.items() if answer.cluster_id}
    down = [f"{url} ({answer.error})" for url, answer in answers.items() if not answer.cluster_id]
    if not live:
        hint = " Port 2380 is usually etcd's peer port." if any(url.endswith(":2380") for url in answers) else ""
        raise QuorateError(
            f"No endpoint answers from this host with the API server's certificates: {', '.join(down)}.{hint} "
            "Check the addresses, the firewall and ca_file, cert_file and key_file."
        )
    found = set(live.values())
    expected = {cluster_id} if cluster_id else set()
    if len(found | expected) > 1:
        owners = ", ".join(f"{url} is cluster {owner}" for url, owner in live.items())
        goal = f"cluster {cluster_id}" if cluster_id else "one cluster"
        raise QuorateError(f"The endpoints do not all belong to {goal}: {owners}. Give only that cluster's members.")
    return found.pop(), tuple(f"This endpoint does not answer from this host: {text}." for text in down)
