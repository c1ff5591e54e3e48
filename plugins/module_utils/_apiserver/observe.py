"""What this host's API server knows of etcd. It changes nothing."""

from __future__ import annotations

from dataclasses import replace

from .._errors import QuorateError
from .._outcome import Problem
from .._text.masking import printable
from . import discover
from .flags import public
from .model import ApiServer
from .site import Site
from .tls import certificates

# Endpoints are asked all at once, and only a silent one takes this long.
_PROBE_SECONDS = 2


def observe(path: str = "") -> ApiServer:
    """An empty ApiServer on a host that has none. What cannot be read is reported in `problems`."""
    try:
        site = discover.find(path)
        return _observed(site) if site else ApiServer()
    except (QuorateError, OSError) as error:
        remedy = "Correct that, or name the file that holds --etcd-servers."
        return ApiServer(problems=(Problem("unreadable-apiserver", printable(str(error)), remedy),))


def described(site: Site) -> ApiServer:
    """What the files alone say. Endpoints are as written, so they may hold a password."""
    overrides = tuple(urls for _, urls in site.flags.overrides)
    tls = site.tls
    return ApiServer(site.path, site.form, site.flags.endpoints, overrides, tls.ca_file, tls.cert_file, tls.key_file)


def shown(urls: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(printable(public(url)) for url in urls)


def _observed(site: Site) -> ApiServer:
    # Most hosts that are asked have no API server, and need not load these.
    from . import kubeadm
    from .probe import identified, probe
    from .rollout import is_owed, is_running

    server = described(site)
    server = identified(server, probe(sum(server.overrides, server.endpoints), site.tls, _PROBE_SECONDS))
    running = is_running(site)
    copy = kubeadm.Copy.of(site.flags, server.aliases)
    return replace(
        server,
        endpoints=shown(server.endpoints),
        overrides=tuple(map(shown, server.overrides)),
        running=running,
        restart_owed=is_owed(site),
        held=site.held,
        user=site.user,
        # A server whose etcd is silent would keep the question for the ConfigMap waiting.
        kubeadm_stale=kubeadm.is_stale(site, copy, running and bool(server.cluster_id)),
        problems=site.problems,
        ca_pem=certificates(server.ca_file),
        cert_pem=certificates(server.cert_file),
        key_matches=site.tls.key_matches,
    )
