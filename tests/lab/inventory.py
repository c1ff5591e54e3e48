"""Inventories and variable files for lab hosts."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from . import image
from .host import Host

Groups = Mapping[str, Iterable[Host]]
Variables = Mapping[str, Any]


def write_json(path: Path, value: object) -> Path:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False, default=os.fspath), encoding="utf-8")
    return path


def write(
    path: Path,
    ssh_options: str,
    groups: Groups,
    host_vars: Mapping[str, Variables],
    group_vars: Mapping[str, Variables],
) -> Path:
    """The inventory holds all that a connection needs, so it serves pytest-ansible and molecule as it is."""
    connection = {
        "ansible_connection": "ssh",
        "ansible_user": image.USER,
        "ansible_python_interpreter": "/usr/bin/python3",
        "ansible_pipelining": True,
        "ansible_host_key_checking": False,
        "ansible_ssh_common_args": ssh_options,
    }
    content: dict[str, dict[str, Any]] = {"all": {"vars": connection}}
    for group, hosts in groups.items():
        content.setdefault(group, {})["hosts"] = {
            host.name: {"ansible_host": host.address, **host_vars.get(host.name, {})} for host in hosts
        }
    for group, variables in group_vars.items():
        content.setdefault(group, {}).setdefault("vars", {}).update(variables)
    return write_json(path, content)
