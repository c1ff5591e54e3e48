"""Registering the members' new peer URLs while they run behind their relays."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._base.poll import attempts
from ..._base.urls import same_urls
from ..._etcd_api.client.client import Client
from ..._etcd_api.client.connect import connect_as_grpc_client
from ..._etcd_api.wire.errors import EtcdError
from ..._model.setup import Setup
from ..._runtime.relay_units import relayed_pid, relayed_unit
from ..service.service import last_words
from .relayed_member import relayed_connection

_POLL_SECONDS = 0.2


def register_behind_relay(setup: Setup, peer_urls: Mapping[str, Sequence[str]], delay: float, wait: float) -> Outcome:
    """Return once this host's member has stored these URLs. After `delay` seconds it proposes them itself."""
    connection = relayed_connection(setup.service)
    began = time.monotonic()
    cause = ""
    for dummy in attempts(delay + wait, _POLL_SECONDS):
        if not relayed_pid(setup.service):
            # The others may be enough for a quorum.
            return Outcome(warnings=(f"etcd does not start on this host's data. Its journal says: {_words(setup)}",))
        try:
            with connect_as_grpc_client(connection, connection.endpoints[0]) as client:
                if _has_registered(client, peer_urls, may_propose=time.monotonic() - began >= delay):
                    return Outcome(changed=True)
        except EtcdError as error:
            cause = error.message
    raise QuorateError(
        f"The members found no quorum at their new addresses within {delay + wait:g} s ({cause}). Check the firewall "
        f"between the peer ports, and run again. The journal of {relayed_unit(setup.service)} says: {_words(setup)}"
    )


def _has_registered(client: Client, peer_urls: Mapping[str, Sequence[str]], may_propose: bool) -> bool:
    if client.status().is_learner:
        return True
    # etcd makes a voter of a learner whose peer URLs change.
    voters = [member for member in client.members().members if member.id in peer_urls and not member.is_learner]
    stale = [member for member in voters if not same_urls(member.peer_urls, peer_urls[member.id])]
    if stale and may_propose:
        for member in stale:
            client.update_member(member.id, peer_urls[member.id])
    if stale:
        return False
    # One more entry in the log makes etcd save a raft snapshot with the new URLs. An alarm refuses it only afterwards.
    with suppress(EtcdError):
        client.try_write("health")
    return True


def _words(setup: Setup) -> str:
    return last_words(replace(setup, service=relayed_unit(setup.service), static_pod=""), 0)
