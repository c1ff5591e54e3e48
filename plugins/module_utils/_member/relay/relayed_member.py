"""Running this host's member for a moment so that it finds its peers at their new addresses.

etcd takes its peers' addresses from its data, and changes them only with quorum. But it makes its connections to them
through the proxy in HTTP_PROXY and HTTPS_PROXY. So with `relay.py` as that proxy the members elect a leader, and raft
itself sees to it that no acknowledged write is lost.

The member's own unit or manifest is not touched. This etcd serves no client but root on this host, and ends by itself.
"""

from __future__ import annotations

import inspect
import json
import os
import re
import sys
from collections.abc import Mapping

from ..._base.architecture import architecture_environment
from ..._base.command import run
from ..._base.files import read_text, write_file
from ..._base.folders import relay_folder
from ..._base.urls import parse_url
from ..._model.connection import Connection
from ..._model.node import Data
from ..._model.setup import Setup
from ..._runtime.relay_units import relay_unit, relayed_unit, stop_relayed_member
from ..host.image_programs import etcd_program
from ..host.network import free_urls
from ..host.ownership import set_owner
from ..restore.scratch_etcd import throwaway_certificate
from ..service.account import account_properties
from . import relay

# Both units end after this time, in case the run has been killed.
_LIFETIME_SECONDS = 3600
# The member's settings that decide how it talks to its peers, and what it stores of a lease.
_KEPT_SETTINGS = re.compile(
    r"ETCD_(NAME|(EXPERIMENTAL_)?PEER_\w+|CIPHER_SUITES|TLS_M(IN|AX)_VERSION|HEARTBEAT_INTERVAL|ELECTION_TIMEOUT"
    r"|PRE_VOTE|EXPERIMENTAL_ENABLE_LEASE_CHECKPOINT\w*)"
)
_OWN_SETTINGS = {
    # At each start etcd takes the member list from its last raft snapshot, and dials those addresses first.
    "ETCD_SNAPSHOT_COUNT": "1",
    # It deletes no file, and raises no alarm. The member applies its own limits when it runs again.
    "ETCD_MAX_SNAPSHOTS": "0",
    "ETCD_MAX_WALS": "0",
    "ETCD_QUOTA_BACKEND_BYTES": str(1 << 36),
    # Without its data it must create no cluster.
    "ETCD_INITIAL_CLUSTER_STATE": "existing",
    "ETCD_CLIENT_CERT_AUTH": "true",
}


def start_relayed_member(setup: Setup, data: Data, urls: Mapping[str, str], routes: Mapping[str, str]) -> None:
    """`urls` are the settings for the peer listener and for what the member advertises."""
    stop_relayed_member(setup.service)
    binary = etcd_program(setup)
    folder = relay_folder(setup.service)
    os.mkdir(folder, 0o700)
    client_url, relay_url = free_urls(2)
    relay_port = parse_url(relay_url).port
    write_file(f"{folder}/client-url", client_url, mode=0o600)
    write_file(f"{folder}/routes.json", json.dumps(routes), mode=0o600)
    write_file(f"{folder}/relay.py", inspect.getsource(relay), mode=0o600)
    certificate, key = throwaway_certificate(folder)
    if setup.user:
        set_owner(certificate, setup.user)
        set_owner(key, setup.user)
    os.chmod(folder, 0o711)
    # Under another name, an observation does not take it for the member's own process.
    program = f"{folder}/relayed-etcd"
    os.symlink(binary, program)

    relay_command = [sys.executable, "-I", f"{folder}/relay.py", str(relay_port), f"{folder}/routes.json"]
    _start_unit(relay_unit(setup.service), [], relay_command)
    environment = {
        **{name: value for name, value in setup.settings.items() if _KEPT_SETTINGS.fullmatch(name)},
        **architecture_environment(),
        **_OWN_SETTINGS,
        **urls,
        "ETCD_DATA_DIR": data.path,
        "ETCD_WAL_DIR": data.wal_path,
        "ETCD_LISTEN_CLIENT_URLS": client_url,
        "ETCD_CERT_FILE": certificate,
        "ETCD_KEY_FILE": key,
        "ETCD_TRUSTED_CA_FILE": certificate,
        "HTTP_PROXY": f"http://127.0.0.1:{relay_port}",
        "HTTPS_PROXY": f"http://127.0.0.1:{relay_port}",
    }
    options = [f"--setenv={name}={value}" for name, value in environment.items() if value]
    options += [f"--property={line}" for line in (f"BindsTo={relay_unit(setup.service)}", *account_properties(setup))]
    _start_unit(relayed_unit(setup.service), options, [program])


def relayed_connection(service: str) -> Connection:
    """Its one endpoint, with the certificate that logs in as root."""
    folder = relay_folder(service)
    certificate = f"{folder}/scratch.crt"
    return Connection((read_text(f"{folder}/client-url"),), certificate, certificate, f"{folder}/scratch.key")


def _start_unit(name: str, options: list[str], command: list[str]) -> None:
    run(["systemd-run", f"--unit={name}", f"--property=RuntimeMaxSec={_LIFETIME_SECONDS}", *options, "--", *command])
