"""Checks that change nothing, and come before a join or a restart."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.outcome import Outcome
from .._base.poll import attempts
from .._base.urls import Url, valid_urls
from .._member.host.network import cannot_listen, ports_of, read_network, source_addresses, unreachable
from .._model.operations.checks import CheckNewDataDir, CheckPeerTls, CheckPorts, CheckReach, CheckSourceAddress
from .._runtime.relay_units import relayed_pid
from .step.context import Context
from .step.table import handles

_RESTART_SECONDS = 2


@handles(CheckPorts)
def check_ports(context: Context, operation: CheckPorts) -> Outcome:
    taken = _taken(operation.listen_urls, operation.pid)
    for dummy in attempts(_RESTART_SECONDS):
        if not taken:
            break
        # systemd may have restarted etcd since the host was observed, as it does with a member that finds no quorum.
        setup = context.local.setup()
        taken = _taken(operation.listen_urls, setup.pid or relayed_pid(setup.service))
    if taken:
        url, cause = next(iter(taken.items()))
        raise QuorateError(
            f"etcd cannot listen on {url}: {cause}. Free the port, or choose another with etcd_client_port or "
            "etcd_peer_port."
        )
    return Outcome()


def _taken(listen_urls: Iterable[str], pid: int) -> dict[Url, str]:
    """For each URL on which etcd could not listen, the cause. Ports that the process `pid` holds count as free."""
    freed = ports_of(pid)
    # A socket stays bound to an address that the host has lost, so for such a port the address is still tried.
    causes = {url: cannot_listen(replace(url, port=0) if url.port in freed else url) for url in valid_urls(listen_urls)}
    return {url: cause for url, cause in causes.items() if cause}


@handles(CheckSourceAddress)
def check_source_address(context: Context, operation: CheckSourceAddress) -> Outcome:
    # A wildcard is matched through reverse DNS, which only the peers can try.
    if not operation.names or any(name.startswith("*") for name in operation.names):
        return Outcome()
    covered = {
        *operation.names,
        *(address for found in read_network(operation.names).resolved.values() for address in found),
    }
    # Debian maps a host's own name to 127.0.1.1, and then what the peers resolve cannot be told from here.
    unresolved = "127.0.1.1" in covered - set(operation.names)
    missing = [address for address in source_addresses(valid_urls(operation.peers)) if address not in covered]
    if missing and not unresolved:
        raise QuorateError(
            f"Its peers will see this host as {', '.join(missing)}, which {operation.cert_file} does not cover. Put a "
            "certificate with that name there or, to have one issued, move this one away."
        )
    return Outcome()


@handles(CheckReach)
def check_reach(context: Context, operation: CheckReach) -> Outcome:
    causes = {
        **unreachable(valid_urls(operation.serving)),
        **unreachable(valid_urls(operation.planned), closed_is_fine=True),
    }
    if causes:
        listed = ", ".join(sorted(f"{url} ({cause})" for url, cause in causes.items()))
        raise QuorateError(
            f"This host cannot reach {listed}. Every member must reach the others' peer and client ports: check the "
            "firewall, the routes and etcd_address, then run again."
        )
    return Outcome()


@handles(CheckPeerTls)
def check_peer_tls(context: Context, operation: CheckPeerTls) -> Outcome:
    from .._etcd_api.health.proof import lasting_refusal, refused_connection

    connection = context.local.peer_connection(context.local.setup())
    cause = lasting_refusal(lambda: refused_connection(connection, operation.peer_urls))
    if cause:
        raise QuorateError(f"This member cannot connect to a peer over TLS. {cause} {operation.otherwise}")
    return Outcome()


@handles(CheckNewDataDir)
def check_new_data_dir(context: Context, operation: CheckNewDataDir) -> Outcome:
    from .._member.data.datadir import find_data, read_data, require_space

    own = os.path.realpath(find_data(context.local.setup()).path)
    path = os.path.realpath(operation.path)
    if os.path.exists(path) and not os.path.isdir(path):
        raise QuorateError(f"{operation.path} is a file. Give a folder in etcd_data_dir.")
    if f"{path}/".startswith(f"{own}/member/"):
        raise QuorateError(
            f"{operation.path} is inside the member's current data directory. Give another folder in etcd_data_dir."
        )
    if path != own and read_data(path).exists:
        raise QuorateError(
            f"{operation.path} holds etcd's data already. The member gets its data from the others, so move that away "
            "or give an empty folder in etcd_data_dir."
        )
    require_space(path, operation.size, "the new copy of etcd's data")
    return Outcome()
