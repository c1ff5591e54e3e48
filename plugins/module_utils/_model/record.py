"""The small record that members keep of what cannot be observed: removals, and the jobs of several runs."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Removal:
    id: str
    name: str
    # The inventory host, where the member had one.
    host: str
    peer_urls: tuple[str, ...] = ()
    client_urls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Restore:
    # The snapshot's SHA-256, "backup:" and a backup's name, or "survivor".
    source: str
    # What etcd_restore_confirm said.
    replaces: str
    token: str
    # The host that starts the new cluster.
    founder: str
    # The API servers that the restore stops, and so has to start.
    apiservers: tuple[str, ...] = ()
    finished: bool = False


@dataclass(frozen=True)
class Rotation:
    # SHA-256 fingerprints of the CAs that go.
    old: tuple[str, ...]
    # The CA that comes, as PEM text.
    new: str
    # spreading, trusted (by every member), finishing or finished; abandoning; or replacing, for an expired CA
    phase: str = "spreading"


@dataclass(frozen=True)
class TlsMove:
    """An unfinished move from HTTP to TLS."""

    # starting, both (every member serves both schemes to clients) or finishing; or abandoning
    phase: str = "starting"
    # The sides that had no TLS before it. Only these go back to HTTP if it is cancelled.
    plain_peers: bool = True
    plain_clients: bool = True


@dataclass(frozen=True)
class Record:
    cluster_id: str = ""
    # Among copies of one cluster's record the highest serial counts, as a host may have been down for a change.
    serial: int = 0
    removals: tuple[Removal, ...] = ()
    restore: Restore | None = None
    rotation: Rotation | None = None
    # While a restore is unfinished, the old cluster's record, which comes back if the restore is cancelled.
    replaced: Record | None = None
    tls_move: TlsMove | None = None
