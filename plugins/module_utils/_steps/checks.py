"""Checks that change nothing and come before a join."""

from __future__ import annotations

from collections.abc import Sequence

from .._errors import QuorateError
from .._node.network import cannot_listen, ports_of, read_network, source_addresses, unreachable
from .._outcome import Outcome
from .._urls import valid_urls
from .context import Context


def ports(context: Context, *, listen_urls: Sequence[str], pid: int) -> Outcome:
    """`pid` is an etcd that the plan stops, so its ports count as free."""
    freed = ports_of(pid) if pid else set()
    for url in valid_urls(listen_urls):
        cause = "" if url.port in freed else cannot_listen(url)
        if cause:
            raise QuorateError(
                f"etcd cannot listen on {url}: {cause}. Free the port, or choose another with etcd_client_port or "
                "etcd_peer_port."
            )
    return Outcome()


def source(context: Context, *, cert_file: str, names: Sequence[str], peers: Sequence[str]) -> Outcome:
    """Peers check the address that a connection comes from against the certificate's names."""
    # A wildcard is matched through reverse DNS, which only the peers can try.
    if not names or any(name.startswith("*") for name in names):
        return Outcome()
    covered = {*names, *(address for found in read_network(names).resolved.values() for address in found)}
    # Debian maps a host's own name to 127.0.1.1, and then what the peers resolve cannot be told from here.
    unresolved = "127.0.1.1" in covered - set(names)
    missing = [address for address in source_addresses(valid_urls(peers)) if address not in covered]
    if missing and not unresolved:
        raise QuorateError(
            f"Its peers will see this host as {', '.join(missing)}, which {cert_file} does not cover. Put a "
            "certificate with that name there or, to have one issued, move this one away."
        )
    return Outcome()


def reach(context: Context, *, serving: Sequence[str] = (), planned: Sequence[str] = ()) -> Outcome:
    """Nothing listens on the `planned` URLs yet, so there a refused connection shows that the way is open."""
    causes = {**unreachable(valid_urls(serving)), **unreachable(valid_urls(planned), closed_is_fine=True)}
    if causes:
        listed = ", ".join(sorted(f"{url} ({cause})" for url, cause in causes.items()))
        raise QuorateError(
            f"This host cannot reach {listed}. Every member must reach the others' peer and client ports: check the "
            "firewall, the routes and etcd_address, then run again."
        )
    return Outcome()
