"""The histories that the damage suite shares, and the count of how its cases have ended."""

import functools
import shutil
from collections import Counter

import pytest


@pytest.fixture(scope="session")
def history_of(tmp_path_factory):
    """A function of the version and the shape. Each history is made once, and must not be changed."""
    # The collection cannot be imported yet when pytest loads this file.
    from support.damage.histories import make_history

    top = tmp_path_factory.mktemp("histories")

    @functools.cache
    def history(version, shape):
        folder = top / f"{version}-{shape.replace(' ', '-')}"
        folder.mkdir()
        return make_history(folder, version, shape)

    yield history
    shutil.rmtree(top)


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("passed", [])
    outcomes = Counter(value for report in reports for name, value in report.user_properties if name == "salvage")
    for outcome, count in outcomes.most_common():
        terminalreporter.write_line(f"{count:4} of {outcomes.total()} salvages: {outcome}")
