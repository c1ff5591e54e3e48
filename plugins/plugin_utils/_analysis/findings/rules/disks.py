"""A disk that is too slow for etcd, as the member's own histograms prove."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.disk_times import Histogram
from .....module_utils._model.findings import WARNING, Finding
from ...core.wording import duration
from ...hosts.world import Host

# The 99th percentile should stay under these many seconds. examples/prometheus/etcd.rules.yml follows them.
WAL_FSYNC_LIMIT = 0.010
BACKEND_COMMIT_LIMIT = 0.025
# With fewer samples, the 99th percentile is the slowest one.
MIN_SAMPLES = 100
# A few stalls, as while the host boots, would otherwise be 1% of a quiet member's samples for a long time.
MIN_SLOW_SAMPLES = 10

_FIX = (
    "A slow disk delays writes, and can cost the cluster its leader. Give etcd a faster disk or one of its own, and "
    "check that the host is not short of CPU. If the cause is gone already, a restart of the member clears the figures."
)


def of_disk(host: Host) -> Iterator[Finding]:
    times = host.node.disk_times
    data = host.node.data
    if not times:
        return
    measures = (
        (times.wal_fsync, WAL_FSYNC_LIMIT, f"syncs of the write-ahead log in {data.wal_path or data.path}"),
        (times.backend_commit, BACKEND_COMMIT_LIMIT, f"commits of the database in {data.path}"),
    )
    sentences = []
    for histogram, limit, what in measures:
        bound = exceeded_bound(histogram)
        if bound >= limit:
            sentences.append(
                f"The 99th percentile of {histogram.count} {what} is over {bound * 1000:g} ms, and should be under "
                f"{limit * 1000:g} ms."
            )
    if sentences:
        ago = f" {duration(times.seconds)} ago" if times.seconds >= 60 else ""
        since = f"etcd has counted since its process started{ago}, so the disk may be faster or slower now."
        yield Finding(WARNING, "slow-disk", host.name, " ".join((*sentences, since)), _FIX)


def exceeded_bound(histogram: Histogram) -> float:
    """The most seconds that the 99th percentile is proved to be over, or 0.

    Nothing is interpolated. Samples between 8 and 16 ms may all have taken 9, so they prove 8 and no more.
    """
    if histogram.count < MIN_SAMPLES:
        return 0
    slower = ((bound, histogram.count - within) for bound, within in histogram.buckets)
    return max(
        (bound for bound, slow in slower if slow >= MIN_SLOW_SAMPLES and 100 * slow > histogram.count), default=0
    )
