"""What can go wrong in one call to etcd."""

from __future__ import annotations

import re
from typing import Literal

from ..._base.errors import QuorateError

# How far a request got:
# - refused: nothing listens on the port.
# - silent: the host did not even refuse the connection.
# - mute: the connection was accepted, and then no answer came.
# - answered: something answered, if only to break off the TLS handshake.
Contact = Literal["refused", "silent", "mute", "answered"]

_PREFIX = re.compile(r"((etcdserver|auth|mvcc|membership): )+")
LEADER_CHANGED = "leader changed"
# etcd gave up waiting for its own proposal, which may still be applied.
_UNDECIDED = ("request timed out", "request cancelled", LEADER_CHANGED, "server stopped", "context ")
ALREADY_COMPACTED = "required revision has been compacted"
_NO_USER = "user name is empty"
_DENIALS = (
    _NO_USER,
    "user name not found",
    "user not found",
    "permission denied",
    "invalid auth token",
    "revision of auth store is old",
    "revision in header is old",
    "authentication failed, invalid user ID or password",
    "authentication failed, password was given for no password user",
)


class EtcdError(QuorateError):
    """A failed call. `message` is etcd's whole text, or else what kept an answer from arriving."""

    def __init__(self, endpoint: str, message: str, *, unanswered: bool = False, contact: Contact = "answered") -> None:
        prefix = _PREFIX.match(message)
        self.endpoint = endpoint
        self.message = message
        self.contact = contact
        # The message without the prefix that names a part of etcd, which varies with the call and the version.
        self.reason = message[prefix.end() :] if prefix else message
        # No answer came, or etcd itself timed out. So a change may have been applied, or may still be applied.
        self.unanswered = self.reason.startswith(_UNDECIDED) or (unanswered and not prefix)
        # etcd's authentication refused the call before it had any effect.
        self.denied = self.reason in _DENIALS
        super().__init__(f"{endpoint}: {message.rstrip('.')}.{self._fix()}")

    def _fix(self) -> str:
        if self.reason == _NO_USER:
            return " The cluster has authentication on: give a user with the root role, and its password."
        return " Check the user and the password. The user needs the root role." if self.denied else ""


class UnusableTransportError(EtcdError):
    """This way of talking to the member does not work, where another one may."""


class SlowLoginError(EtcdError):
    """The member answers, and the login does not end in time. That says nothing of its health."""


def comes_from_etcd(message: str) -> bool:
    """Whether the text comes from etcd's server, and not from something on the way to it."""
    return bool(_PREFIX.match(message))


def unframed(text: str) -> str:
    """The text without the frame that Go's gRPC library puts round an error."""
    return re.sub(r"rpc error: code = \w+ desc = ", "", text)
