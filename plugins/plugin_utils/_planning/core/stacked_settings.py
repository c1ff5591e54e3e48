"""Settings that would cut a stacked member off from kubelet or from the API server beside it, or break its upgrade."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.kubernetes.apiserver import ApiServer
from ....module_utils._model.kubernetes.desired_endpoints import address
from ....module_utils._model.kubernetes.kubeadm_flags import breaks_kubeadm_upgrade, is_kubeadm_default
from ....module_utils._model.kubernetes.kubelet_probes import METRICS_URLS, is_listening, probe_target
from ....module_utils._model.releases import FEATURE_GATES
from ....module_utils._model.settings.renamed import GATES, gates_as_text, gates_in, translated
from ....module_utils._model.settings.setting_keys import flag_of
from ....module_utils._model.versions import dotted, minor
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


def outdated_name_reasons(host: Host, changing: Mapping[str, str | None]) -> Iterator[str]:
    """These would go into kubeadm's ConfigMap, and outlive the etcd that knows them."""
    version = host.node.software.version
    for key, value in changing.items():
        if not value or not breaks_kubeadm_upgrade(flag_of(key), version) or is_kubeadm_default(flag_of(key), value):
            continue
        asked = translated({key: value}, dotted(FEATURE_GATES))
        if GATES in asked:
            # The member keeps its other gates.
            gates = {**gates_in(host.node.setup.settings), **gates_in({GATES: asked[GATES] or ""})}
            asked[GATES] = gates_as_text(gates)
        cause = f"{host.name}: With {key} in kubeadm's ConfigMap, etcd would exit after a later `kubeadm upgrade`."
        if minor(version) >= FEATURE_GATES:
            yield f"{cause} Put `{json.dumps(asked)}` into etcd_settings instead."
        else:
            yield f"{cause} Leave it to kubeadm until that has brought etcd 3.6, which takes `{json.dumps(asked)}`."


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
