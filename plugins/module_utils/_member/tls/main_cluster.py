"""The main cluster's member, on a host that also has a cluster for Kubernetes' events."""

from __future__ import annotations

from ..._base.errors import QuorateError
from ..._model.kubernetes.events_cluster import is_for_events
from ..._model.settings.tls_files import trusted_ca_file
from ..._model.setup import in_force


def main_clusters_ca_file() -> str | None:
    """Return that member's CA file for clients, "" if it has no TLS, or None if the host has no such member."""
    from ..config.discover import discover

    try:
        setup = discover()
    except QuorateError:
        return None
    if not setup.exists or is_for_events(setup.service):
        return None
    settings = in_force(setup)
    # A package has a unit too, even if it was installed for the events' cluster alone.
    if not settings.get("ETCD_ADVERTISE_CLIENT_URLS"):
        return None
    return trusted_ca_file(settings)
