"""A pytest plugin with the options that run a seeded sample of the faults and the slow tests, or a part of a suite."""

import pytest
from lab import checkout
from support import sampling


def pytest_addoption(parser):
    size = {"type": sampling.sample_size, "metavar": "N"}
    parser.addoption("--fault-sample", **size, help="of tests/faults, run only N cases, or a share such as 1/3")
    parser.addoption("--slow-sample", **size, help="of the slow tests, run only N cases, and none that is marked long")
    parser.addoption("--sample-seed", help="the seed that picks both samples (default: a hash of plugins/)")
    parser.addoption("--part", type=sampling.part, metavar="K/N", help="run only the Kth of N parts of the selection")


def pytest_configure(config):
    config.addinivalue_line("markers", "long: slow, and never drawn: it takes minutes, or needs the machine alone")
    if config.option.sample_seed is None:
        config.option.sample_seed = sampling.seed_of(checkout.ROOT / "plugins")


def pytest_report_header(config):
    if config.option.fault_sample or config.option.slow_sample:
        return f"sample seed: {config.option.sample_seed} (repeat it with --sample-seed={config.option.sample_seed})"
    return None


# This runs last, so that the samples are drawn from the cases that `-m` and `-k` have left.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    options = config.option
    kept = list(items)
    if options.slow_sample is not None:
        slow = [item for item in kept if item.get_closest_marker("slow")]
        drawn = _drawn(filter(_may_be_drawn, slow), options.slow_sample, options.sample_seed)
        kept = _without(kept, set(slow) - drawn)
    if options.fault_sample is not None:
        faults = [item for item in kept if _suite_of(item) == "faults"]
        drawn = _drawn(faults, options.fault_sample, options.sample_seed)
        kept = _without(kept, set(faults) - drawn)
    if options.part:
        kept = sampling.cut(kept, options.part)
    config.hook.pytest_deselected(items=_without(items, set(kept)))
    items[:] = kept


def _may_be_drawn(item):
    """The sample is the lab's. The cases of the other suites need the machine alone, or an etcd that is supplied."""
    return _suite_of(item) in ("integration", "advice") and not item.get_closest_marker("long")


def _drawn(items, size, seed):
    # xdist adds its group to a case's node ID, so the name is built from what is the same with and without xdist.
    by_name = {f"{_path_of(item).as_posix()}::{item.getmodpath()}": item for item in items}
    return {by_name[name] for name in sampling.draw(by_name, size, seed)}


def _without(items, dropped):
    return [item for item in items if item not in dropped]


def _path_of(item):
    return item.path.resolve().relative_to(checkout.ROOT / "tests")


def _suite_of(item):
    return _path_of(item).parts[0]
