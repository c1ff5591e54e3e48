"""kubelet's HTTP probes in a stacked member's manifest."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.errors import QuorateError
from ..._base.urls import Url
from ..._formats.yaml_edit import set_path
from ..._formats.yaml_scan import YamlNode
from ..._model.findings import Problem
from ..._model.kubernetes.kubelet_probes import METRICS_URLS, is_listening, probe_target
from ..._model.settings.setting_keys import CONFIG_FILE
from ..._runtime.manifest import read_manifest
from .running import ETCD

# kubelet kills the container when one of these fails.
_FATAL_PROBES = ("livenessProbe", "startupProbe")
_PROBES = (*_FATAL_PROBES, "readinessProbe")
# Each of these serves /health.
_LISTENERS = (METRICS_URLS, "ETCD_LISTEN_CLIENT_URLS", "ETCD_LISTEN_CLIENT_HTTP_URLS")


def with_probes_following(path: str, text: str, settings: Mapping[str, str]) -> str:
    """The manifest's text, in which each probe that `settings` leave without a listener asks the metrics URL."""
    target = probe_target(settings)
    if not target:
        return text
    for name in _PROBES:
        url = _url_of(read_manifest(path, text, ETCD).container, name)
        if url and not _is_answered(url, settings):
            text = _pointed_at(path, text, name, target)
    return text


def probe_problems(path: str, container: YamlNode, settings: Mapping[str, str]) -> tuple[Problem, ...]:
    if not _are_listeners_known(settings):
        return ()
    for name in _FATAL_PROBES:
        try:
            url = _url_of(container, name)
        except QuorateError:
            # A probe that is written with YAML anchors is not judged.
            continue
        if url and not _is_answered(url, settings):
            cause = f"kubelet's {name} asks {url}, where etcd does not listen, so kubelet kills it every few minutes."
            fix = f"In {path}, give the probes the host and the port of the first URL in --listen-metrics-urls."
            return (Problem("cannot-start", cause, fix),)
    return ()


def _are_listeners_known(settings: Mapping[str, str]) -> bool:
    """A file of etcd's own may set them, and kubelet may put the pod's address into a flag."""
    return not settings.get(CONFIG_FILE) and not any("$" in settings.get(key, "") for key in _LISTENERS)


def _is_answered(url: Url, settings: Mapping[str, str]) -> bool:
    return any(is_listening(settings.get(key, ""), url) for key in _LISTENERS)


def _url_of(container: YamlNode, name: str) -> Url | None:
    """A probe with no host asks the node's address, which the manifest does not tell."""
    request = container.get(name, "httpGet")
    if not request:
        return None
    named = _named_port(container, request)
    port = named.text("containerPort") if named else request.text("port")
    if not port.isdigit():
        return None
    return Url(request.text("scheme").lower() or "http", request.text("host").lower() or "node", int(port))


def _named_port(container: YamlNode, request: YamlNode) -> YamlNode | None:
    """Newer releases of kubeadm give the probes a port's name, and its number under `ports`."""
    return next((item for item in container.elements("ports") if item.text("name") == request.text("port")), None)


def _pointed_at(path: str, text: str, name: str, target: Url) -> str:
    host = "127.0.0.1" if target.is_wildcard else target.host
    values: dict[str, str | int] = {
        "host": host,
        "scheme": target.scheme.upper(),
        "port": target.port,
        "containerPort": target.port,
        "hostPort": target.port,
    }
    for key, value in values.items():
        # Each edit moves the text, so the manifest is read again.
        owner = _owner_of(read_manifest(path, text, ETCD).container, name, key)
        if owner and owner.text(key) != str(value):
            text = set_path(text, owner, [key], value)
    return text


def _owner_of(container: YamlNode, name: str, key: str) -> YamlNode | None:
    """The mapping in which this key belongs for the probe. None where the probe does not use it."""
    request = container.get(name, "httpGet")
    named = _named_port(container, request) if request else None
    if key in ("containerPort", "hostPort"):
        return named if named and named.text(key) else None
    if key == "port" and named:
        return None
    return request
