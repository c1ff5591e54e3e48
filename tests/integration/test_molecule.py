"""The molecule scenarios, and the how-tos that describe them."""

import re
import shlex

import pytest
import yaml
from lab import checkout, scenario

DOCS = checkout.ROOT / "docs" / "scenarios"
HOW_TOS = {
    "a-debian.md": ["a-empty", "a-stuck"],
    "b-rpm.md": ["b-rpm"],
    "c-kubeadm.md": ["c-kubeadm"],
    "d-handover.md": ["d-handover"],
}
# `make test` runs these, and `make test-slow` the others.
QUICK = ("a-stuck",)


def run(lab, name, etcd=None, **variables):
    with scenario.started(lab, name, etcd, variables) as running:
        done = running.wait(check=False)
    assert done.rc == 0, done.output
    # molecule passes with a playbook missing, and Ansible with no host matched.
    _, _, verification = done.output.partition("> verify] Executing")
    assert "All assertions passed" in verification, done.output


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in scenario.names()]
)
def test_scenario(lab, name):
    run(lab, name)


@pytest.mark.slow
@pytest.mark.parametrize(("etcd", "restarted"), [("3.3", True), ("3.3", False), ("3.5", True)])
def test_stuck_join(lab, etcd, restarted):
    run(lab, "a-stuck", etcd, restarted=restarted)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (DOCS / page).read_text(), re.MULTILINE | re.DOTALL)


def commands_of(name):
    """The collection's playbooks that a scenario runs, as a user would type them."""
    for path in (scenario.FOLDER / name).glob("*.yml"):
        plays = yaml.safe_load(path.read_text())
        for play in plays if isinstance(plays, list) else ():
            calls = [task.get("lab", {}) for task in play.get("tasks", ())]
            runs = [(call["name"], call.get("extra_vars", {})) for call in calls if call.get("do") == "playbook"]
            if "ansible.builtin.import_playbook" in play:
                runs.append((play["ansible.builtin.import_playbook"], play.get("vars", {})))
            for playbook, variables in runs:
                extra = [word for key, value in variables.items() for word in ("-e", f"{key}={str(value).lower()}")]
                yield shlex.join(["ansible-playbook", "-i", "inventory", playbook, *extra])


def test_every_how_to_has_scenarios():
    assert sorted(page.name for page in DOCS.iterdir()) == sorted(HOW_TOS)


@pytest.mark.parametrize(("page", "names"), HOW_TOS.items())
def test_how_to_shows_the_inventories_that_run(page, names):
    files = [(scenario.FOLDER / name / "inventory/hosts.yml").read_text().removeprefix("---\n") for name in names]
    assert blocks(page, "yaml") == files


@pytest.mark.parametrize(("page", "names"), HOW_TOS.items())
def test_how_to_shows_the_commands_that_run(page, names):
    shown = {line for block in blocks(page, "sh") for line in block.splitlines()}
    assert shown == {command for name in names for command in commands_of(name)}
