"""Settings that would cut a stacked member off from kubelet, or from the API server beside it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._model.desired_endpoints import address
from ...module_utils._model.kubelet_probes import METRICS_URLS, is_listening, probe_target
from .._analysis.world import Host, World

_CLIENT_URLS = "ETCD_LISTEN_CLIENT_URLS"


def cut_off_reasons(world: World, host: Host, running: Mapping[str, str], coming: Mapping[str, str]) -> Iterator[str]:
    """A trial would not notice the first, as kubelet waits for minutes before it kills the member."""
    is_changed = running.get(METRICS_URLS) != coming.get(METRICS_URLS)
    if not probe_target(coming) and (is_changed or probe_target(running)):
        yield (
            f"{host.name}: {METRICS_URLS} would be {coming.get(METRICS_URLS) or 'unset'}. kubelet probes the pod at "
            "the first of these URLs, with no client certificate, and would kill etcd every few minutes. Begin the "
            "list with an HTTP URL, such as http://127.0.0.1:2381."
        )
    before, after = running.get(_CLIENT_URLS, ""), coming.get(_CLIENT_URLS, "")
    if before == after:
        return
    endpoints = [url for server in world.servers if server.name == host.name for url in server.apiserver.endpoints]
    for url in filter(None, map(address, endpoints)):
        if url.is_loopback and is_listening(before, url) and not is_listening(after, url):
            yield (
                f"{host.name}: {_CLIENT_URLS} would be {after or 'unset'}, and the API server on this host reaches "
                f"etcd at {url}. Keep that URL in the list."
            )
