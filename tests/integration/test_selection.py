"""What `make test` selects. The command is read from the Makefile, and the cases from pytest's own collection."""

import json
import shlex
import sys

import pytest
from lab import checkout
from lab.shell import run

ALWAYS = {
    "rollback of a trial",
    "safety of a restore",
    "scheduled backup",
    "oldest ansible-core",
    "newest ansible-core",
}


def arguments_of_make_test():
    # An outer `make` would hand its own variables down, such as a PYTEST_ARGS that picks one test.
    printed = run("env", "--unset=MAKEFLAGS", "make", "--dry-run", "--directory", checkout.ROOT, "test", "PYTEST_ARGS=")
    lines = printed.stdout.replace("\\\n", " ").splitlines()
    (command,) = [line for line in lines if "/pytest " in line]
    return shlex.split(command.partition("/pytest ")[2])


@pytest.fixture(scope="module")
def always_selected(tmp_path_factory):
    """The cases of `make test` that no seed can take away, each with its marks."""
    path = tmp_path_factory.mktemp("selection") / "selection.json"
    options = ["--collect-only", "--quiet", "--fault-sample=0", "--slow-sample=0", f"--selection-file={path}"]
    # The unit tests use no lab, and take long to import.
    options.append("--ignore=tests/unit")
    pytest_in_checkout = ["env", "--chdir", checkout.ROOT, sys.executable, "-m", "pytest"]
    run(*pytest_in_checkout, *arguments_of_make_test(), *options)
    cases = json.loads(path.read_text()).values()
    return [case for case in cases if case["uses_lab"] and not {"skip", "skipif", "xfail"} & set(case["names"])]


def test_every_playbook_runs_on_lab_hosts(always_selected):
    shipped = {path.stem for path in (checkout.ROOT / "playbooks").glob("*.yml")}
    promised = {playbook for case in always_selected for playbook in case["runs"]}
    assert promised == shipped, "Each playbook needs a lab test that is not slow, with the mark runs(NAME)."


def test_the_cases_that_always_run_are_there(always_selected):
    # With the mark `runs`, such a case fails unless it really runs a playbook.
    assert {subject for case in always_selected if case["runs"] for subject in case["always"]} == ALWAYS
