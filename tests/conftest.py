"""Makes the checkout importable as a collection, and provides the lab."""

import os

import pytest
from lab import Lab, checkout

pytest_plugins = ["support.selection", "support.promises"]


def pytest_addoption(parser):
    parser.addoption("--advice-cases", type=int, default=20, help="run so many cases of tests/advice on one cluster")
    parser.addoption("--advice-seed", type=int, default=9, help="the seed that picks them and their order")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of `make test`")
    config.addinivalue_line("markers", "compat: needs other versions of ansible-core and Python")
    config.addinivalue_line("markers", "supplied: slow, and still run on the etcd that `make test-etcd` is given")
    # Left to itself, pytest-ansible builds a collections/ folder in the checkout, on which concurrent runs race.
    config.option.ansible_unit_inject_only = True
    os.environ["ANSIBLE_COLLECTIONS_PATH"] = str(checkout.collections_path())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share fixtures, and so a worker. Those that boot hosts for each test go to any."""
    for item in items:
        boots = item.path.parent.name in ("playbooks", "faults", "advice", "kubeadm", "supplied")
        if not boots and item.path.name != "test_molecule.py" and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))


@pytest.fixture(scope="session")
def lab():
    with Lab() as opened:
        yield opened


@pytest.fixture(scope="session", autouse=True)
def _lab_first(request):
    """Enter the lab before any other fixture listens on a loopback that entering would leave behind."""
    if os.geteuid() == 0 and any("lab" in item.fixturenames for item in request.session.items):
        request.getfixturevalue("lab")
