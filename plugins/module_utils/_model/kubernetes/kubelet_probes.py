"""Where kubelet can probe a stacked member. It kills a member whose probe fails for long enough."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.urls import Url, is_ip, split_list, valid_urls
from ..settings.tls_files import trusted_ca_file

METRICS_URLS = "ETCD_LISTEN_METRICS_URLS"


def probe_target(settings: Mapping[str, str]) -> Url | None:
    """The first metrics URL, from which kubeadm writes the probes too. None if kubelet cannot use it."""
    urls = valid_urls(split_list(settings.get(METRICS_URLS, ""))[:1])
    if not urls:
        return None
    # With a trusted CA, etcd asks for a client certificate, and kubelet has none.
    if urls[0].scheme == "https" and trusted_ca_file(settings):
        return None
    return urls[0]


def is_listening(listeners: str, url: Url) -> bool:
    """Whether these listeners take a connection to `url`. What a name resolves to is not known, so any name fits."""
    for listener in valid_urls(split_list(listeners)):
        if (listener.scheme, listener.port) != (url.scheme, url.port):
            continue
        if listener.is_wildcard or _address(listener) == _address(url):
            return True
        if not is_ip(_address(url)) and not listener.is_loopback:
            return True
    return False


def _address(url: Url) -> str:
    """A connection to 0.0.0.0 arrives at the loopback address."""
    return {"localhost": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(url.host, url.host)
