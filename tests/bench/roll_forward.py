"""Rolling a backup forward over 100,000 writes, beside etcd's own replay of the same log."""

import os
import subprocess
import sys
from collections.abc import Sequence

from lab import Lab, checkout

from .common import table

MOST_TIMES_A_REPLAY = 3


def measure(lab: Lab, runs: int) -> bool:
    """It needs etcd and the collection's own code, and no lab host."""
    path = os.pathsep.join((str(checkout.ROOT / "tests"), str(checkout.collections_path())))
    command = [sys.executable, "-m", "support.damage.timing", str(runs)]
    printed = subprocess.run(command, env={**os.environ, "PYTHONPATH": path}, stdout=subprocess.PIPE, check=True)
    timings = [line.split("\t") for line in printed.stdout.decode().splitlines()]
    replay = float(timings[0][1])
    rows: list[Sequence[object]] = [("Over 100,000 writes", "Seconds", "Ratio")]
    rows += ((name, f"{float(seconds):.1f} s", f"{float(seconds) / replay:.1f}") for name, seconds in timings)
    table(rows)
    # The last row adds the search for the entry that has made the revision, and has no target.
    return all(float(seconds) <= MOST_TIMES_A_REPLAY * replay for _, seconds in timings[:-1])
