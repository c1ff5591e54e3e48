"""One module call as a playbook whose output carries the whole result."""

from __future__ import annotations

import base64
import json
import os
import re
from collections.abc import Mapping
from typing import Any

from .playbook import PlaybookFailed, Run


def playbook(name: str, arguments: Mapping[str, Any]) -> str:
    return f"""
- hosts: all
  gather_facts: false
  become: true
  tasks:
    - {name}: {_literal(arguments)}
      register: result
      ignore_errors: true
    - ansible.builtin.debug:
        msg: "result<{{{{ result | to_json | b64encode }}}}>"
"""


def result(run: Run) -> dict[str, Any]:
    found = re.search(r"result<([\w+/=]+)>", run.output)
    if not found:
        raise PlaybookFailed(run)
    return {"failed": False, **json.loads(base64.b64decode(found[1]))}


def _literal(value: object) -> str:
    """YAML in which Ansible takes no text for a template."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{json.dumps(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_literal, value)) + "]"
    text = json.dumps(value, ensure_ascii=False, default=os.fspath)
    return f"!unsafe {text}" if re.search(r"\{[{%#]", text) else text
