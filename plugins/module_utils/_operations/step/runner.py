"""Running a request's operations on this host, in order and under the run's lock."""

from __future__ import annotations

import base64
import contextlib
import json
import time
from collections.abc import Iterator
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._base.packing import pack, unpack
from ..._base.progress import PROGRESS_FILE
from ..._base.startup.module import MaskingModule, respond
from ..._member.service.local_member import LocalMember
from ..._member.state import lock
from ..._model.lock import LockGuard
from ..._model.request import Request
from .context import Context
from .table import handler_of


def run_step(module: MaskingModule) -> None:
    respond(module, lambda: perform(module.params["request"], module.params["secrets"], module.check_mode))


def perform(request_text: str, secrets_text: str, check_mode: bool) -> Outcome:
    began = time.monotonic()
    request = unpack(Request, request_text)
    secrets = json.loads(base64.b64decode(secrets_text))
    given = replace(request.connection, password=secrets["password"])
    local = LocalMember(request.service, request.config_file, request.data_dir, given)
    context = Context(
        local, check_mode, request.cluster_id, request.endpoints, secrets, request.wait, member_ids=request.member_ids
    )
    PROGRESS_FILE.set(request.progress_file)
    outcome = Outcome(values={"began": began})
    for operation in request.operations:
        try:
            with _guarded(request.guard):
                outcome += handler_of(type(operation))(context, operation)
        except (QuorateError, OSError) as error:
            fix = ". Fix this and run again." if isinstance(error, OSError) else ""
            raise QuorateError(" ".join((*outcome.notes, f"{error}{fix}"))) from None
    return replace(outcome, values={"packed": pack(outcome.values)})


@contextlib.contextmanager
def _guarded(guard: LockGuard | None) -> Iterator[None]:
    if guard is None:
        yield
        return
    must_take = guard.briefly or guard.after_reboot
    if must_take and not lock.take(guard.name, guard.claim):
        holder = lock.read_lock(guard.name).holder
        raise QuorateError(f"This host is locked by {holder}. Run again when that has ended.")
    try:
        with lock.held(guard.name, guard.claim):
            yield
    finally:
        if guard.briefly:
            lock.release(guard.name, guard.claim)
