"""A pytest plugin with the marks by which a test says what it gives `make test`.

`runs` is checked against what really ran. tests/integration/test_selection.py checks that the marks cover everything.
"""

import json
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--selection-file", type=Path, help="write the selected cases and their marks there, as JSON")


def pytest_configure(config):
    config.addinivalue_line("markers", "runs(*playbooks): it runs these playbooks to a good end on lab hosts")
    config.addinivalue_line("markers", "always(subject): it is the case of this subject that `make test` always runs")


def pytest_collection_finish(session):
    if session.config.option.selection_file:
        selection = {item.nodeid: _marks_of(item) for item in session.items}
        session.config.option.selection_file.write_text(json.dumps(selection))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    promised = _arguments_of(item, "runs")
    if not promised:
        return (yield)
    finished = item.funcargs["lab"].finished_playbooks
    finished.clear()
    result = yield
    missing = sorted(set(promised) - finished)
    if missing:
        pytest.fail(f"The mark `runs` names {', '.join(missing)}, which this test did not run to a good end.", False)
    return result


def _marks_of(item):
    return {
        "runs": _arguments_of(item, "runs"),
        "always": _arguments_of(item, "always"),
        "names": sorted({mark.name for mark in item.iter_markers()}),
        "uses_lab": "lab" in item.fixturenames,
    }


def _arguments_of(item, name):
    return [argument for mark in item.iter_markers(name) for argument in mark.args]
