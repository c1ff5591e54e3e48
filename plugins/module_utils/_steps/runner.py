"""Running a step's operations on this host, in order and under the run's lock."""

from __future__ import annotations

import base64
import importlib
import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._client.connection import Connection
from .._errors import QuorateError
from .._node import lock
from .._node.site import Site
from .._outcome import Outcome
from .._plain import to_plain
from .context import Context

if TYPE_CHECKING:
    # Ansible ships the files that it sees imported. Each is compiled on the host only if a step uses it.
    from . import apiserver, checks, install, join, look, maintenance, member, restore, tls  # noqa: F401


def perform(request_text: str, secrets_text: str, check_mode: bool) -> Outcome:
    request, secrets = json.loads(request_text), json.loads(base64.b64decode(secrets_text))
    given = Connection(endpoints=(), password=secrets["password"], **request["connection"])
    context = Context(
        Site(given=given, check_mode=check_mode, **request["site"]),
        request.get("cluster_id", ""),
        tuple(request.get("endpoints", ())),
        secrets,
        request["wait"],
    )
    outcome = Outcome()
    for operation in request["operations"]:
        try:
            outcome += _perform_one(context, operation, request.get("lock"))
        except (QuorateError, OSError) as error:
            advice = ". Mend this and run again." if isinstance(error, OSError) else ""
            raise QuorateError(" ".join((*outcome.notes, f"{error}{advice}"))) from None
    return replace(outcome, values={"packed": json.dumps(to_plain(outcome.values))})


def _perform_one(context: Context, operation: Mapping[str, Any], guard: Mapping[str, Any] | None) -> Outcome:
    """An operation's name is `file.function`."""
    family, _, name = operation["name"].partition(".")
    function = getattr(importlib.import_module(f"{__package__}.{family}"), name)
    with ExitStack() as stack:
        if guard:
            claim = lock.Claim(**guard["claim"])
            if guard["briefly"]:
                if not lock.take(guard["name"], claim):
                    holder = lock.read_lock(guard["name"]).holder
                    raise QuorateError(f"This host is locked by {holder}. Run again when that has ended.")
                stack.callback(lock.release, guard["name"], claim)
            stack.enter_context(lock.held(guard["name"], claim))
        outcome: Outcome = function(context, **operation["arguments"])
    return outcome
