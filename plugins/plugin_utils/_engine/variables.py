"""Reading one host's variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._base.errors import QuorateError
from .._analysis.inputs.groups import GROUP_VARIABLE, named_groups
from .._analysis.inputs.options import Options, options_from
from .._analysis.report.input_warnings import near_misses

_SECRET = ("_password", "_key", "_users", "_environment", "_repository")


class Variables:
    """Give a templar with task variables, which are raw. An entry of `hostvars` templates itself."""

    def __init__(self, values: Mapping[str, Any], templar: Any = None) -> None:
        self._values = values
        self._templar = templar

    def get(self, name: str) -> Any:
        try:
            value = self._values.get(name)
            return _bare(self._templar.template(value) if self._templar and value is not None else value)
        except AnsibleError as error:
            raise QuorateError(f"{name} cannot be evaluated: {_cause(name, error)}") from None

    def text(self, name: str) -> str:
        value = self.get(name)
        return "" if value is None else str(value)

    def near_misses(self) -> dict[str, str]:
        return near_misses({str(name) for name in self._values})

    def options(self) -> Options:
        return options_from(self.get, self._values.get("group_names", ()))

    def named_groups(self) -> tuple[str, ...]:
        return named_groups(self.get(GROUP_VARIABLE))


def _cause(name: str, error: AnsibleError) -> str:
    """Ansible quotes a value that fails as a template."""
    if not name.endswith(_SECRET):
        return str(error).splitlines()[0]
    undefined = re.search(r"'\w+' is undefined", str(error))
    return undefined.group() if undefined else "it is not a valid template. If it has braces, mark it with !unsafe."


def _bare(value: Any) -> Any:
    """The value in Python's own types, with Vault's strings decrypted and Ansible's lazy containers filled."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {_bare(key): _bare(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_bare(item) for item in value]
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    return "".join(map(chr, map(ord, str(value))))
