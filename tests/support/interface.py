"""A collection's public interface as a flat list of items, and the changes to it that would break a playbook.

An item's name is its path, such as `module etcd_info return members id`. Its value holds what is promised about it.
"""

import json
import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import yaml
from lab.checkout import ROOT
from support.releases import number

FOLDER = ROOT / "tests" / "unit" / "released_interface"
# These keys of etcd_result differ from host to host, or belong to other jobs than `status`.
_NOT_IN_THE_REPORT = ("ca_file", "cert_file", "key_file", "snapshot", "export", "verified_backup", "undone")


def released(version):
    path = FOLDER / f"{version}.yml"
    assert path.exists(), f"{path} is missing. Run `tools/released_interface.py {version}`, and commit it."
    return yaml.safe_load(path.read_text())


def describe(collections_path):
    """The interface of the collection in this folder, as its documentation gives it."""
    root = collections_path / "ansible_collections" / "quorate" / "etcd"
    items = {f"playbook {path.stem}": {} for path in root.glob("playbooks/[!_]*.yml")}
    for group, names in yaml.safe_load((root / "meta/runtime.yml").read_text())["action_groups"].items():
        items.update({f"action_group {group} {name}": {} for name in names})
    for part in (_modules(collections_path), _roles(root), _results(root)):
        items.update(part)
    return dict(sorted(items.items()))


def breaks(old, new):
    """One sentence for each change that a user of `old` would have to act on. Additions are none, unless required."""
    found = [f"{name} is gone." for name in old if name not in new]
    for name, now in new.items():
        if name in old:
            found += [f"{name} {change}." for change in _changes(old[name], now)]
        elif now.get("required") and name.rpartition(" ")[0].removesuffix(" option") in old:
            found.append(f"{name} is new and required.")
    return found


def upgrade_steps(version, root=ROOT):
    """What the changelog and its pending fragments tell a user of this release to do."""
    releases = yaml.safe_load((root / "changelogs/changelog.yaml").read_text())["releases"]
    sections = [entry.get("changes", {}) for later, entry in releases.items() if number(later) > number(version)]
    sections += [yaml.safe_load(path.read_text()) for path in root.glob("changelogs/fragments/*.y*ml")]
    return [step for section in sections for step in section.get("breaking_changes", ())]


def unexplained(found, accepted, steps):
    """The breaks that are not accepted, or that no upgrade step names.

    `accepted` maps a break's sentence, in which `*` stands for any text, to the names that its upgrade step must hold.
    """
    explained = []
    for pattern, names in accepted.items():
        if any(set(names) <= set(re.findall(r"\w+", step)) for step in steps):
            explained.append(pattern)
    return [sentence for sentence in found if not any(fnmatchcase(sentence, pattern) for pattern in explained)]


def _changes(was, now):
    for key in ("type", "elements", "default"):
        # As text, because Python takes 0 for false.
        before, after = (json.dumps(side.get(key), sort_keys=True) for side in (was, now))
        # The type `raw` takes any value.
        if before != after and (key, now.get(key)) != ("type", "raw"):
            yield f"changed its {key} from {before} to {after}"
    if now.get("required") and not was.get("required"):
        yield "became required"
    yield from (f"lost the alias {alias}" for alias in was.get("aliases", ()) if alias not in now.get("aliases", ()))
    if "choices" in now:
        if "choices" not in was:
            yield "takes only some values now"
        yield from (f"lost the choice {one!r}" for one in was.get("choices", ()) if one not in now["choices"])


def _modules(collections_path):
    def ansible_doc(*arguments):
        command = [Path(sys.executable).with_name("ansible-doc"), "--json", *arguments]
        environment = {**os.environ, "LC_ALL": "C.UTF-8", "ANSIBLE_COLLECTIONS_PATH": str(collections_path)}
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    public = [name for name in ansible_doc("--list", "quorate.etcd") if not name.startswith("quorate.etcd._")]
    for full_name, entry in ansible_doc(*public).items():
        name = f"module {full_name.removeprefix('quorate.etcd.')}"
        yield name, {}
        yield from _fields(f"{name} option", entry["doc"].get("options"))
        yield from _fields(f"{name} return", entry["return"])


def _roles(root):
    for path in root.glob("roles/*/meta/argument_specs.yml"):
        role = path.parents[1]
        for entry_point, spec in yaml.safe_load(path.read_text())["argument_specs"].items():
            if (role / "tasks" / f"{entry_point}.yml").exists():
                yield f"role {role.name} {entry_point}", {}
                yield from _fields(f"role {role.name} {entry_point} option", spec.get("options"))


def _fields(parent, fields):
    """Options or return values, with those inside them."""
    for name, field in (fields or {}).items():
        promised = {"type": field.get("type", "str")}
        promised.update({key: field[key] for key in ("elements", "required") if field.get(key)})
        promised.update({key: list(field[key]) for key in ("choices", "aliases") if field.get(key)})
        if field.get("default") is not None:
            promised["default"] = field["default"]
        yield f"{parent} {name}", promised
        yield from _fields(f"{parent} {name}", field.get("suboptions") or field.get("options") or field.get("contains"))


def _results(root):
    """The keys of etcd_result and of the report. In the table, the keys inside a value follow a colon."""
    for keys, value in re.findall(r"(?m)^\| (`.*?) \| (.*) \|$", _section(root / "docs/roles.md", "The result")):
        for key in _quoted(keys):
            for path in (key, *(f"{key} {inner}" for inner in _quoted(value.partition(": ")[2]))):
                yield f"etcd_result {path}", {}
                if key not in _NOT_IN_THE_REPORT:
                    yield f"report {path}", {}
    for key in _quoted(_section(root / "docs/how-to/status.md", "The report")):
        if not key.startswith("etcd_"):
            yield f"report {key}", {}


def _section(path, heading):
    _, found, rest = path.read_text().partition(f"\n## {heading}\n")
    assert found, f"{path} has no section {heading!r}, from which the promised keys are read."
    return rest.partition("\n## ")[0]


def _quoted(text):
    return re.findall(r"`(\w+)`", text)
