"""Whether a member's disk is too slow for etcd at present, as its own histograms prove."""

from __future__ import annotations

from ....module_utils._model.inspection.speed import BACKEND_COMMIT_LIMIT, WAL_FSYNC_LIMIT
from ..core.wording import in_milliseconds
from ..hosts.world import Host

# A few stalls among many fast samples are no slow disk.
MIN_SLOW_SAMPLES = 10
# A very slow disk gets few syncs done, so this many are enough if most of them are slow.
_MIN_SAMPLES_IF_MOST = 3

FOR_A_SLOW_DISK = "Give etcd a faster disk or one of its own, and check that the host is not short of CPU."


def slow_disk_of(host: Host) -> str:
    """What shows that the disk is slow, or an empty string."""
    speed = host.node.speed
    data = host.node.data
    if not speed:
        return ""
    measures = (
        (speed.wal_fsync, WAL_FSYNC_LIMIT, f"syncs of the write-ahead log in {data.wal_path or data.path}"),
        (speed.backend_commit, BACKEND_COMMIT_LIMIT, f"commits of the database in {data.path}"),
    )
    sentences = []
    for histogram, limit, what in measures:
        slower = histogram.slower_than(limit)
        exceeded = [bound for bound, slow in slower.items() if _are_too_many(slow, histogram.count)]
        if exceeded:
            bound = max(exceeded)
            sentences.append(
                f"In the last {speed.seconds:.1f} s, {slower[bound]} of {histogram.count} {what} took over "
                f"{in_milliseconds(bound)}. 99% should take under {in_milliseconds(limit)}."
            )
    return " ".join(sentences)


def _are_too_many(slow: int, count: int) -> bool:
    if slow >= MIN_SLOW_SAMPLES:
        return 100 * slow > count
    return slow >= _MIN_SAMPLES_IF_MOST and 2 * slow >= count
