"""The frame round every module: one call, one result, one place where errors are caught, and no secret in a log."""

from __future__ import annotations

import socket
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..errors import QuorateError
from ..masking import masked_option, without_credentials
from ..outcome import Outcome
from ..plain import to_plain
from .garbage import rare_collections
from .zip_import import compile_once

_HIDDEN = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"


class MaskingModule(AnsibleModule):
    """Ansible writes a module's options to the host's journal, and echoes them in the result. Here both are masked.

    `no_log` alone cannot do that. It does not see a password among the settings or in a URL. And it blanks a password
    wherever that text occurs, so the password "etcd" would ruin every path, and the blanks would give it away.
    """

    def __init__(self, argument_spec: Mapping[str, Any], **options: Any) -> None:
        self.params: dict[str, Any] = {}
        self._options_are_checked = False
        super().__init__(dict(argument_spec), **options)
        self._options_are_checked = True
        self.no_log_values.clear()
        shown = {name: str(value) for name, value in self._masked_params().items()}
        self.log("Invoked with " + " ".join(f"{name}={value}" for name, value in shown.items()), shown)

    def log(self, msg: str, log_args: Mapping[str, str] | None = None) -> None:
        # Ansible's own line about the options comes while they are being checked.
        if self._options_are_checked:
            super().log(msg, log_args)

    def exit_json(self, **result: Any) -> None:
        self.params = self._masked_params()
        super().exit_json(**result)

    def fail_json(self, msg: str, **result: Any) -> None:
        self.params = self._masked_params()
        super().fail_json(msg=without_credentials(str(msg)), **result)

    def _masked_params(self) -> dict[str, Any]:
        specs = dict(self.argument_spec)
        for spec in self.argument_spec.values():
            specs.update(dict.fromkeys(spec.get("aliases", ()), spec))
        shown = {}
        for name, value in self.params.items():
            # An unknown option may be a misspelt `password`.
            is_hidden = name not in specs or specs[name].get("no_log")
            shown[name] = _HIDDEN if is_hidden and value is not None else masked_option(name, value)
        return shown


def respond(module: MaskingModule, work: Callable[[], Outcome]) -> None:
    compile_once()
    try:
        with rare_collections():
            outcome = work()
    except (QuorateError, OSError) as error:
        module.fail_json(msg=f"{socket.gethostname()}: {error}", cause=without_credentials(str(error)))
    for warning in dict.fromkeys(outcome.warnings):
        module.warn(without_credentials(warning))
    result = {"changed": outcome.changed, **to_plain(outcome.values)}
    if outcome.notes:
        result["msg"] = without_credentials(" ".join(outcome.notes))
    if outcome.diffs and module._diff:
        result["diff"] = [
            {"before_header": diff.header, "after_header": diff.header, "before": diff.before, "after": diff.after}
            for diff in outcome.diffs
        ]
    module.exit_json(**result)
