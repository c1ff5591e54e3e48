#!/usr/bin/env python
"""Write the roles' argument specs from the declarations of their variables and entry points."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import Any

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from plugins.plugin_utils._analysis.inputs.declaration import Kind, Variable
from plugins.plugin_utils._analysis.inputs.entry_points import ENTRY_POINTS
from plugins.plugin_utils._analysis.inputs.role_variables import VARIABLES

ROOT = Path(__file__).resolve().parents[1]
_NOTICE = """\
---
# Written by tools/argument_specs.py from role_variables.py, entry_points.py and meta/rules. Change those, and run
# `make docs`.
# Booleans, numbers, lists and dictionaries are `raw`, because Ansible's own types refuse what a survey gives, such as
# a blank. The roles convert and check them.
# The secrets lack `no_log`, with which ansible-core 2.15 refuses a Vault-encrypted value. Validation quotes only a
# value that fails, and a `raw` or a `str` with no choices cannot.
"""


class _Named(dict):
    """A mapping that is written out once. Its name is the anchor by which later places refer to it."""

    def __init__(self, name: str, content: dict[str, Any]) -> None:
        super().__init__(content)
        self.name = name


class _Dumper(yaml.SafeDumper):
    def represent_named(self, named: _Named) -> yaml.Node:
        node = self.represent_dict(named)
        node.name = named.name
        return node

    def generate_anchor(self, node: yaml.Node) -> str:
        return node.name

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        """ansible-lint wants a list to be indented under its key."""
        super().increase_indent(flow, indentless=False)


_Dumper.add_representer(_Named, _Dumper.represent_named)


def _option(variable: Variable) -> _Named:
    option: dict[str, Any] = {
        "description": list(variable.description),
        "type": "str" if variable.kind is Kind.TEXT and not variable.takes_list else "raw",
    }
    if variable.default is not None:
        option["default"] = variable.default
    if variable.choices:
        # A survey's blank answer is an empty text.
        option["choices"] = [*variable.choices, ""]
    return _Named(variable.name, option)


def rules_of(entry_point: str) -> dict[str, list[str]]:
    """Its rules and limits, as paragraphs under their titles."""
    path = ROOT / "roles" / "etcd" / "meta" / "rules" / f"{entry_point}.yml"
    return dict(yaml.safe_load(path.read_text())) if path.exists() else {}


def _specs(role: str) -> dict[str, _Named]:
    options = {name: _option(variable) for name, variable in VARIABLES.items()}
    specs = {}
    for name, entry_point in ENTRY_POINTS.items():
        if entry_point.role != role:
            continue
        rules = [text for title, texts in rules_of(name).items() for text in (f"B({title})", *texts)]
        description = [*entry_point.description, *rules]
        spec = _Named(name, {"short_description": entry_point.summary, "description": description})
        spec["options"] = {key: option for key, option in options.items() if name in VARIABLES[key].entry_points}
        if entry_point.is_main:
            specs["main"] = spec
        # An entry point that has the name of its role is only `main`.
        if name != role:
            specs[name] = spec
    return specs


def files() -> dict[Path, str]:
    for variable in VARIABLES.values():
        # With a misspelt entry point, the variable would be missing from the specs without a word.
        unknown = sorted(set(variable.entry_points) - set(ENTRY_POINTS))
        if unknown:
            sys.exit(f"{variable.name} names an entry point that does not exist: {', '.join(unknown)}.")
    found = {}
    for role in sorted({entry_point.role for entry_point in ENTRY_POINTS.values()}):
        text = yaml.dump({"argument_specs": _specs(role)}, Dumper=_Dumper, sort_keys=False, width=100)
        found[ROOT / "roles" / role / "meta" / "argument_specs.yml"] = _NOTICE + text
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is stale")
    only_check = parser.parse_args().check
    for path, text in files().items():
        if path.exists() and path.read_text() == text:
            continue
        if only_check:
            sys.exit(f"{path.relative_to(ROOT)} is stale. Run `make docs`.")
        path.write_text(text)


if __name__ == "__main__":
    main()
