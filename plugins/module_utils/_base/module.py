"""The frame round every module: one call, one result, one place where errors are caught."""

from __future__ import annotations

import socket
from collections.abc import Callable

from ansible.module_utils.basic import AnsibleModule

from .errors import QuorateError
from .garbage import rare_collections
from .outcome import Outcome
from .plain import to_plain
from .zip_import import compile_once

_HIDDEN = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"


def respond(module: AnsibleModule, work: Callable[[], Outcome]) -> None:
    compile_once()
    try:
        with rare_collections():
            outcome = work()
    except (QuorateError, OSError) as error:
        module.fail_json(msg=f"{socket.gethostname()}: {error}", cause=str(error))
    # Ansible blanks a password wherever it occurs in a result. The password "etcd" would ruin every path, and
    # the blanks would give it away. No outcome holds a password, so hiding the echoed option is enough.
    for option in filter(module.params.get, ("password", "new_password")):
        module.no_log_values.discard(module.params[option])
        module.params[option] = _HIDDEN
    for warning in outcome.warnings:
        module.warn(warning)
    result = {"changed": outcome.changed, **to_plain(outcome.values)}
    if outcome.notes:
        result["msg"] = " ".join(outcome.notes)
    if outcome.diffs and module._diff:
        result["diff"] = [
            {"before_header": diff.header, "after_header": diff.header, "before": diff.before, "after": diff.after}
            for diff in outcome.diffs
        ]
    module.exit_json(**result)
