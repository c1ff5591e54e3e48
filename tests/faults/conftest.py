"""`--fault-sample N` runs a seeded sample of the suite."""

import random

import pytest


# Last, so that the sample is drawn from the cases that `-m` and `-k` have left.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    size = config.getoption("fault_sample")
    faults = [item for item in items if item.path.parent.name == "faults"]
    if size and size < len(faults):
        kept = random.Random(config.getoption("fault_seed")).sample(faults, size)
        dropped = [item for item in faults if item not in kept]
        items[:] = [item for item in items if item not in dropped]
        config.hook.pytest_deselected(items=dropped)
