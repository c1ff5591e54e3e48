"""Which of an API server's lists of endpoints lead to this cluster: --etcd-servers, and each override."""

from __future__ import annotations

from ....module_utils._model.kubernetes.desired_endpoints import shares_address
from .kubeadm import place_beside
from .placement import Placement
from .world import Host


def own_lists(host: Host, placement: Placement) -> list[tuple[str, ...]]:
    server = host.apiserver
    cluster_ids = dict(zip((server.endpoints, *server.overrides), (server.cluster_id, *server.override_cluster_ids)))
    own = []
    for urls in server.endpoint_lists:
        if cluster_ids.get(urls):
            is_own = cluster_ids[urls] == placement.cluster.id
        else:
            is_beside = urls == server.endpoints and bool(place_beside(host, placement))
            is_own = is_beside or shares_address(urls, placement.urls)
        if is_own:
            own.append(urls)
    return own


def foreign_lists(host: Host, placement: Placement) -> list[tuple[str, ...]]:
    own = own_lists(host, placement)
    return [urls for urls in host.apiserver.endpoint_lists if urls not in own]


def has_main_clusters_files(host: Host, placement: Placement) -> bool:
    """Whether the server's certificate and CA file are those of another cluster, which --etcd-servers names."""
    server = host.apiserver
    if server.endpoints not in foreign_lists(host, placement):
        return False
    has_files = bool(server.ca_file or server.cert_file)
    uses_only_http = all(url.lower().startswith("http:") for url in server.endpoints)
    return has_files and not uses_only_http
