"""How long a member has waited for its disk, as etcd itself has counted."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Histogram:
    count: int = 0
    # Each bound in seconds, the lowest first, with how many samples took no longer. The rest took longer than all.
    buckets: tuple[tuple[float, int], ...] = ()
    # The seconds that all samples took together.
    total: float = 0

    @property
    def average(self) -> float | None:
        return self.total / self.count if self.count else None

    def slower_than(self, limit: float) -> dict[float, int]:
        """For each bound from `limit` up, the number of samples that are proved to have taken longer.

        Nothing is interpolated. Samples between 8 and 16 ms may all have taken 9, so they prove 8 and no more.
        """
        return {bound: self.count - within for bound, within in self.buckets if bound >= limit}

    def since(self, earlier: Histogram) -> Histogram:
        before = dict(earlier.buckets)
        buckets = tuple((bound, within - before.get(bound, 0)) for bound, within in self.buckets)
        return Histogram(self.count - earlier.count, buckets, self.total - earlier.total)


@dataclass(frozen=True)
class DiskTimes:
    wal_fsync: Histogram = field(default_factory=Histogram)
    backend_commit: Histogram = field(default_factory=Histogram)
    # The age of the process, since whose start both count. 0 where it is not known.
    seconds: int = 0
