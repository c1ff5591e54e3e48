"""The mark `runs` fails a test that does not run what the mark names."""

import os
import subprocess
import sys
from pathlib import Path

CASES = """
import types
import pytest

@pytest.fixture(scope="session")
def lab():
    return types.SimpleNamespace(finished_playbooks=set())

@pytest.mark.runs("backup", "status")
def test_kept(lab):
    lab.finished_playbooks.update({"backup", "status"})

@pytest.mark.runs("backup", "status")
def test_broken(lab):
    lab.finished_playbooks.add("status")
"""


def test_an_earlier_tests_run_does_not_count(tmp_path):
    (tmp_path / "test_cases.py").write_text(CASES)
    tests = Path(__file__).parents[1]
    environment = {**os.environ, "PYTHONPATH": str(tests), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-p", "support.promises", "-rA"]
    output = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout
    assert "PASSED test_cases.py::test_kept" in output
    assert "FAILED test_cases.py::test_broken" in output
    assert "The mark `runs` names backup, which this test did not run" in output
