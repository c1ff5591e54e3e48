"""Which cluster an API server belongs to, where several clusters of a fleet have one group of API servers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....module_utils._base.urls import valid_urls
from ..hosts.identity import answers_to
from ..hosts.world import Host


def belongs_elsewhere(server: Host, own: Sequence[Host], other_clusters: Iterable[Sequence[Host]]) -> bool:
    """A server that uses none of these clusters, or cannot be read, is reported for each of them."""
    return not _uses(server, own) and any(_uses(server, hosts) for hosts in other_clusters)


def _uses(server: Host, hosts: Sequence[Host]) -> bool:
    """The addresses decide only where no cluster answers, because two clusters can run on the same hosts."""
    apiserver = server.apiserver
    answering = {apiserver.cluster_id, *apiserver.override_cluster_ids} - {""}
    if answering:
        return any(host.node.data.cluster_id in answering for host in hosts)
    urls = valid_urls(url for endpoints in apiserver.endpoint_lists for url in endpoints)
    return any(answers_to(host, url.host) for host in hosts for url in urls)
