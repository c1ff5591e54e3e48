"""What can be told of a member that gives no status through any transport.

A refused connection is evidence that it is down. A TLS error or a missing transport is none: something runs there.
"""

from __future__ import annotations

import re
import time
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from ..._base.background import in_background
from ..._base.urls import valid_urls
from ..._model.connection import Connection
from ..._model.members.cluster import Member
from ..._model.settings.tls_files import TlsFiles
from ..client.metrics import Metrics
from ..wire.errors import Contact, EtcdError
from ..wire.tls import key_matches
from ..wire.web import fetch

_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(frozen=True)
class Evidence:
    # It runs, and could not be judged.
    unknown: bool = False
    # Its host does not even refuse a connection.
    silent: bool = False
    # What shows that it is part of a quorum.
    quorum: str = ""
    # What was seen, where that adds to the transports' own errors.
    remark: str = ""
    # A client port refused or broke off the request, as it also does in the moment when etcd exits or starts.
    may_be_restarting: bool = False


class _PageAnswer(NamedTuple):
    contact: Contact
    text: str


class _HealthAnswer(NamedTuple):
    contact: Contact
    # Whether the member is part of a quorum. It is None if the member does not say.
    in_quorum: bool | None


def gather_evidence(member: Member, connection: Connection, peer_connection: Connection) -> Evidence:
    """systemd restarts a member that finds no quorum at every start timeout, so one look may catch it doing that."""
    evidence = _look(member, connection, peer_connection)
    if not evidence.may_be_restarting:
        return evidence
    time.sleep(_SECONDS_BETWEEN_LOOKS)
    return _look(member, connection, peer_connection)


def _look(member: Member, connection: Connection, peer_connection: Connection) -> Evidence:
    """Ask the member's /health page and its peer port, both at once."""
    peers = [
        in_background(partial(_get, peer_connection, str(url), "/version")) for url in valid_urls(member.peer_urls)
    ]
    clients = [in_background(partial(_health, connection, str(url))) for url in valid_urls(member.client_urls)]
    answers = [answer.result() for answer in clients]
    if any(answer.in_quorum for answer in answers):
        return Evidence(unknown=True, quorum="" if member.is_learner else f"the /health page of {member.name} shows")
    if any(answer.in_quorum is False for answer in answers):
        return Evidence(remark="Its /metrics page says that it knows no leader.")
    contacts = {answer.contact for answer in answers}
    if "answered" in contacts:
        return Evidence(unknown=True, may_be_restarting=True)
    peer_contacts = {answer.result().contact for answer in peers}
    if "answered" not in peer_contacts:
        return Evidence(silent={*contacts, *peer_contacts} == {"silent"})
    if "mute" in contacts:
        # etcd opens its client port at once, and serves there only when it has been part of a quorum.
        return Evidence(remark="It runs, and has found no quorum since it started.")
    return Evidence(
        unknown=True,
        remark="It runs, as its peer port answers. Check the firewall and its client URLs.",
        may_be_restarting="refused" in contacts,
    )


def _health(connection: Connection, url: str) -> _HealthAnswer:
    contact, text = _get(connection, url, "/metrics")
    metrics = Metrics(text)
    if metrics.lacks_leader:
        return _HealthAnswer(contact, in_quorum=False)
    if contact != "answered":
        return _HealthAnswer(contact, in_quorum=None)
    # An alarm makes /health say false, in a cluster that has quorum all the same.
    healthy = re.search(r'"health":\s*"true"|"ALARM', _get(connection, url, "/health").text)
    if healthy or metrics.number("etcd_server_has_leader"):
        return _HealthAnswer(contact, in_quorum=True)
    return _HealthAnswer(contact, in_quorum=None)


def _get(connection: Connection, url: str, path: str) -> _PageAnswer:
    """The server's certificate is not checked: nothing secret is sent, and no answer makes a member healthy."""
    usable = connection if key_matches(connection.tls_files) else connection.with_tls_files(TlsFiles())
    try:
        return _PageAnswer("answered", fetch(usable, url, path, verify=False).body.decode(errors="replace"))
    except EtcdError as error:
        return _PageAnswer(error.contact, "")
