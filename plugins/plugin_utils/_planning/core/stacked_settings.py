"""Settings that would cut a stacked member off from kubelet, or from the API server beside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.kubernetes.apiserver import ApiServer
from ....module_utils._model.kubernetes.desired_endpoints import address
from ....module_utils._model.kubernetes.kubelet_probes import METRICS_URLS, is_listening, probe_target
from ..._analysis.hosts.world import Host, World

_CLIENT_URLS = "ETCD_LISTEN_CLIENT_URLS"
_LISTENERS = (METRICS_URLS, _CLIENT_URLS, "ETCD_LISTEN_CLIENT_HTTP_URLS", "ETCD_LISTEN_PEER_URLS")
_KUBERNETES_PORTS = {
    "10248": "kubelet",
    "10250": "kubelet",
    "10257": "the controller manager",
    "10259": "the scheduler",
}


def cut_off_reasons(world: World, host: Host, running: Mapping[str, str], coming: Mapping[str, str]) -> Iterator[str]:
    changed = [key for key in _LISTENERS if running.get(key) != coming.get(key)]
    # A trial would not notice this, as kubelet waits for minutes before it kills the member.
    if not probe_target(coming) and (METRICS_URLS in changed or probe_target(running)):
        yield (
            f"{host.name}: {METRICS_URLS} would be {coming.get(METRICS_URLS) or 'unset'}. kubelet probes the pod at "
            "the first of these URLs, with no client certificate, and would kill etcd every few minutes. Begin the "
            "list with an HTTP URL, such as http://127.0.0.1:2381."
        )
    if not changed:
        return
    server = next((server.apiserver for server in world.servers if server.name == host.name), ApiServer())
    for key in changed:
        yield from _of_taken_ports(host, server, key, coming.get(key, ""))
    yield from _of_lost_endpoints(host, server, running.get(_CLIENT_URLS, ""), coming.get(_CLIENT_URLS, ""))


def _of_taken_ports(host: Host, server: ApiServer, key: str, value: str) -> Iterator[str]:
    """Of two pods that name one port, kubelet may run etcd and drop the other. Then the trial passes."""
    owners = {**_KUBERNETES_PORTS, server.port: "the API server"}
    for url in valid_urls(split_list(value)):
        owner = owners.get(str(url.port))
        if owner:
            yield f"{host.name}: {key} would be {value}, and {owner} needs the port {url.port}. Choose another port."


def _of_lost_endpoints(host: Host, server: ApiServer, before: str, after: str) -> Iterator[str]:
    for url in filter(None, map(address, server.endpoints)):
        if url.is_loopback and is_listening(before, url) and not is_listening(after, url):
            yield (
                f"{host.name}: {_CLIENT_URLS} would be {after or 'unset'}, and the API server on this host reaches "
                f"etcd at {url}. Keep that URL in the list."
            )
