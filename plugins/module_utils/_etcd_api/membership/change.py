"""Making one change to the membership, which etcd may put off, and whose answer may get lost."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..._base.errors import QuorateError
from ..._base.poll import attempts
from ..._model.members.cluster import Cluster, Member
from ..._model.members.quorum import fix_for_sick_voters, no_quorum, sick_voters
from ..client.client import Client
from ..client.connect import connect
from ..health.watch import ClusterWatch, NoAccessError
from ..wire.errors import EtcdError

# etcd refuses changes until the member asked has been connected to the other voters for 5 s.
_HEALTH_WINDOW = 5
_NOT_YET = ("unhealthy cluster", "re-configuration failed due to not enough started members", "no leader", "not leader")
# The change has been made already, perhaps by our own call that got no answer. The next survey shows that.
_ALREADY_DONE = (
    "Peer URLs already exists",
    "member ID already exist",
    "member not found",
    "ID removed",
    "ID not found",
)
# How long a survey is trusted while etcd keeps saying "not yet".
_SURVEY_VALID_SECONDS = 0.5


@dataclass(frozen=True)
class ChangeRequest:
    send: Callable[[Client], object]
    # The members to which the call may be sent, in order of preference.
    via: Sequence[Member]


def change(
    watch: ClusterWatch, what: str, decide: Callable[[Cluster], ChangeRequest | None], wait: float
) -> tuple[Cluster, bool]:
    """Survey, decide and send until `decide` finds nothing left to do or refuses, or until etcd accepts.

    Returns the last survey, which is from before an accepted call, and whether the change was ours.
    """
    started = time.monotonic()
    maybe_applied = False
    cause = ""
    for dummy in attempts(wait):
        try:
            cluster = watch.look()
        except QuorateError as error:
            if not maybe_applied or isinstance(error, NoAccessError):
                raise
            cause = str(error)
            continue
        try:
            request = decide(cluster)
        except QuorateError:
            if not maybe_applied or cluster.has_quorum:
                raise
            cause = no_quorum(cluster)  # An election may be what swallowed the answer.
            continue
        if request is None:
            return cluster, maybe_applied
        refusal = _send(watch, request)
        if refusal is None:
            return cluster, True
        maybe_applied = maybe_applied or refusal.unanswered
        cause = str(refusal)
        if refusal.reason in _NOT_YET and sick_voters(cluster):
            cause += f" {fix_for_sick_voters(cluster)}"
            if time.monotonic() - started > _HEALTH_WINDOW + 1:
                break
    doubt = " It may still take effect." if maybe_applied else ""
    raise QuorateError(f"Could not {what}. {cause}{doubt} It is safe to run this again.")


def _send(watch: ClusterWatch, request: ChangeRequest) -> EtcdError | None:
    """Return None if etcd accepted the call. All members are tried, as each has its own health window."""
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(connect(watch.connection, member.endpoint)) for member in request.via]
        for dummy in attempts(_SURVEY_VALID_SECONDS):
            for client in clients:
                try:
                    request.send(client)
                except EtcdError as error:
                    if error.unanswered or error.reason in _ALREADY_DONE:
                        return error
                    if error.reason not in _NOT_YET:
                        raise
                    refusal = error
                else:
                    return None
    return refusal
