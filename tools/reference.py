#!/usr/bin/env python
"""Write docs/reference from the plugins' documentation, the roles' argument specs and the planner's tables."""

from __future__ import annotations

import argparse
import ast
import json
import re
import sys
from collections.abc import Mapping
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

import yaml

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from plugins.plugin_utils._analysis.findings.meanings import MEANINGS
from plugins.plugin_utils._planning.admission import TABLE

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "docs" / "reference"
# In an entry point's description, a paragraph that is all bold is the title of some rules.
_TITLE = re.compile(r"B\((.*)\)")
_NOTICE = "<!-- Written by tools/reference.py. Change the source and run it again. -->"


def pages() -> dict[str, str]:
    found = {}
    index = []
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        role = path.parents[1].name
        specs = yaml.safe_load(path.read_text())["argument_specs"]
        found[f"role-{role}.md"] = _role_page(role, specs)
        summary = yaml.safe_load(path.with_name("main.yml").read_text())["galaxy_info"]["description"]
        index.append([f"[{role}](role-{role}.md)", "role", summary])
        for job, spec in specs.items():
            if job != "main" and _has_rules(spec):
                found[f"job-{job}.md"] = _job_page(job, spec)
                index.append([f"[{job}](job-{job}.md)", "job", spec["short_description"]])
    for path in sorted(ROOT.glob("plugins/modules/[!_]*.py")):
        texts = _constants(path)
        documentation = _with_fragments(yaml.safe_load(texts["DOCUMENTATION"]))
        found[f"{path.stem}.md"] = _module_page(documentation, texts["EXAMPLES"], yaml.safe_load(texts["RETURN"]))
        index.append([f"[{path.stem}]({path.stem}.md)", "module", documentation["short_description"]])
    for path in sorted(ROOT.glob("plugins/callback/[!_]*.py")):
        texts = _constants(path)
        documentation = _with_fragments(yaml.safe_load(texts["DOCUMENTATION"]))
        found[f"callback-{path.stem}.md"] = _callback_page(documentation, texts.get("EXAMPLES", ""))
        index.append([f"[{path.stem}](callback-{path.stem}.md)", "callback", documentation["short_description"]])
    found["findings.md"] = _findings_page()
    index.append(["[Findings](findings.md)", "table", "The code of each problem that a job can report"])
    found["unfinished-work.md"] = _unfinished_work_page()
    index.append(["[Unfinished work](unfinished-work.md)", "table", "What each job does while another is unfinished"])
    found["README.md"] = ["# Reference", _table(["Name", "Kind", "Job"], index)]
    return {name: "\n\n".join([_NOTICE, *blocks]) + "\n" for name, blocks in found.items()}


def _constants(path: Path) -> dict[str, str]:
    """Return the texts that the file assigns to names, without importing it."""
    found = {}
    for node in ast.walk(ast.parse(path.read_text())):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str(text))):
                found[name] = text
    return found


def _with_fragments(documentation: dict[str, Any]) -> dict[str, Any]:
    notes = documentation.setdefault("notes", [])
    requirements = documentation.setdefault("requirements", [])
    options = documentation.setdefault("options", {})
    for name in documentation.get("extends_documentation_fragment", ()):
        if not name.startswith("quorate.etcd."):
            notes.append(f"It also takes the options of C({name}), which C(ansible-doc) lists.")
            continue
        path = ROOT / "plugins" / "doc_fragments" / f"{name.removeprefix('quorate.etcd.')}.py"
        fragment = yaml.safe_load(_constants(path)["DOCUMENTATION"])
        notes.extend(fragment.get("notes", ()))
        requirements.extend(fragment.get("requirements", ()))
        for key, option in fragment["options"].items():
            options[key] = {**option, **options.get(key, {})}
    return documentation


def _callback_page(documentation: Mapping[str, Any], examples: str) -> list[str]:
    paragraphs = [*_listed(documentation["description"]), *documentation["requirements"], *documentation["notes"]]
    blocks = [
        f"# Callback quorate.etcd.{documentation['name']}",
        f"{documentation['short_description']}.",
        *map(_text, paragraphs),
    ]
    if documentation["options"]:
        rows = _option_rows(documentation["options"])
        blocks += ["## Options", _table(["Option", "Type", "Default", "Meaning"], rows)]
    if examples:
        blocks += ["## Examples", f"```yaml\n{examples.strip()}\n```"]
    return blocks


def _module_page(documentation: Mapping[str, Any], examples: str, returned: Mapping[str, Any]) -> list[str]:
    modes = [
        f"{name.replace('_', ' ').capitalize()}: {mode['support']}. {_text(mode.get('details', ''))}".strip()
        for name, mode in documentation["attributes"].items()
    ]
    needs = [f"Needs {_text(need)}." for need in documentation["requirements"]]
    return [
        f"# quorate.etcd.{documentation['module']}",
        f"{documentation['short_description']}.",
        *map(_text, _listed(documentation["description"])),
        " ".join(modes + needs),
        "## Options",
        _table(["Option", "Type", "Default", "Meaning"], _option_rows(documentation["options"])),
        "## Examples",
        f"```yaml\n{examples.strip()}\n```",
        "## Return values",
        _table(["Key", "Type", "Returned", "Meaning"], _return_rows(returned)),
        *(["## Notes"] if documentation["notes"] else []),
        *map(_text, documentation["notes"]),
    ]


def _option_rows(options: Mapping[str, Any], prefix: str = "") -> list[list[str]]:
    rows = []
    for name, option in options.items():
        rows.append([f"`{prefix}{name}`", _type(option), _default(option), _meaning(option)])
        rows += _option_rows(option.get("suboptions", {}), f"{prefix}{name}[].")
    return rows


def _return_rows(values: Mapping[str, Any], prefix: str = "") -> list[list[str]]:
    rows = []
    for name, value in values.items():
        rows.append([f"`{prefix}{name}`", _type(value), _text(value.get("returned", "")), _meaning(value)])
        rows += _return_rows(value.get("contains", {}), f"{prefix}{name}.")
    return rows


def _role_page(role: str, specs: Mapping[str, Any]) -> list[str]:
    """Each variable appears once, under the set of entry points that use it."""
    jobs = {name: spec for name, spec in specs.items() if name != "main"} or specs
    sections: dict[tuple[str, ...], dict[str, Any]] = {}
    for spec in jobs.values():
        for name, option in spec["options"].items():
            users = tuple(job for job in jobs if name in jobs[job]["options"])
            sections.setdefault(users, {})[name] = option
    entries = [
        [f"[`{job}`](job-{job}.md)" if _has_rules(spec) else f"`{job}`", _purpose(spec)] for job, spec in jobs.items()
    ]
    blocks = [
        f"# Role quorate.etcd.{role}",
        _table(["Entry point", "Job"], entries),
        'Values may be text, as a survey or `-e` gives them: `"true"`, `"3"`, or `"a, b"` for a list. '
        "A blank counts as not set.",
    ]
    for users, options in sorted(sections.items(), key=lambda section: -len(section[0])):
        rows = [[f"`{name}`", _default(option), _meaning(option)] for name, option in options.items()]
        title = "every entry point" if len(users) == len(jobs) else ", ".join(users)
        blocks += [f"## For {title}", _table(["Variable", "Default", "Meaning"], rows)]
    return blocks


def _has_rules(spec: Mapping[str, Any]) -> bool:
    return any(map(_TITLE.fullmatch, spec["description"]))


def _purpose(spec: Mapping[str, Any]) -> str:
    before_the_rules = takewhile(lambda text: not _TITLE.fullmatch(text), spec["description"])
    return f"{spec['short_description']}. {_text(list(before_the_rules))}"


def _job_page(job: str, spec: Mapping[str, Any]) -> list[str]:
    blocks = [
        f"# The rules of quorate.etcd.{job}",
        f"{_purpose(spec)} The [role's page](role-etcd.md) has its variables.",
    ]
    for text in dropwhile(lambda text: not _TITLE.fullmatch(text), spec["description"]):
        title = _TITLE.fullmatch(text)
        blocks.append(f"## {title[1]}" if title else _text(text))
    return blocks


def _findings_page() -> list[str]:
    blocks = ["# Findings", "A finding's code ends its printed line, and is also in the report and in `etcd_result`."]
    for subject, meanings in MEANINGS.items():
        rows = [[f"`{code}`", meaning.severity, meaning.text] for code, meaning in meanings.items()]
        blocks += [f"## {subject}", _table(["Code", "Severity", "Meaning"], rows)]
    return blocks


def _unfinished_work_page() -> list[str]:
    rows = []
    for kind, phases in TABLE.items():
        work = re.sub(r"(?<=.)([A-Z])", r" \1", kind.__name__.removesuffix("Phase")).capitalize()
        for phase, row in phases.items():
            jobs = (sorted((*row.settle, *row.settle_without_start)), sorted(row.refuse))
            rows.append([work, phase.name.replace("_", " ").lower(), *map(", ".join, jobs), row.in_restore.value])
    headings = ["Work", "Phase", "These settle it first", "These are refused", "In a restore"]
    return ["# Unfinished work", "A job that a row does not name runs as usual.", _table(headings, rows)]


def _type(option: Mapping[str, Any]) -> str:
    return " of ".join(option[key] for key in ("type", "elements") if key in option)


def _default(option: Mapping[str, Any]) -> str:
    value = option.get("default")
    if value in (None, "", []):
        return "required" if option.get("required") else ""
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _meaning(option: Mapping[str, Any]) -> str:
    parts = [_text(option["description"])]
    choices = option.get("choices", ())
    if isinstance(choices, Mapping):
        parts += [f"`{choice}`: {_text(text)}" for choice, text in choices.items()]
    elif choices:
        parts.append(f"Choices: {', '.join(f'`{choice}`' for choice in choices if choice)}.")
    return " ".join(parts)


def _listed(text: str | list[str]) -> list[str]:
    return [text] if isinstance(text, str) else text


def _text(text: str | list[str]) -> str:
    """Turn Ansible's markup into Markdown."""
    joined = " ".join(_listed(text))
    joined = re.sub(r"\bM\(quorate\.etcd\.(\w+)\)", r"[\1](\1.md)", joined)
    joined = re.sub(r"\bP\(([\w.]+)#\w+\)", r"`\1`", joined)
    return re.sub(r"\b(?:RV|[CEMOV])\((?P<content>(?:\\.|[^)\\])*)\)", _as_code, joined)


def _as_code(markup: re.Match[str]) -> str:
    unescaped = re.sub(r"\\(.)", r"\1", markup["content"])
    return f"`{unescaped}`"


def _table(head: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (head, *rows)]
    return "\n".join([lines[0], "|---" * len(head) + "|", *lines[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a page is stale")
    checking = parser.parse_args().check
    wanted = pages()
    present = {path.name: path.read_text() for path in FOLDER.glob("*.md")}
    stale = sorted(name for name in {*wanted, *present} if wanted.get(name) != present.get(name))
    if checking and stale:
        sys.exit(f"Stale in docs/reference: {', '.join(stale)}. Run `make docs`.")
    FOLDER.mkdir(exist_ok=True)
    for name in stale:
        if name in wanted:
            (FOLDER / name).write_text(wanted[name])
        else:
            (FOLDER / name).unlink()


if __name__ == "__main__":
    main()
