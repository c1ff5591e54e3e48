"""All that is known of etcd's releases, and of those that kubeadm accepts.

It was last checked on the day CHECKED_ON, against etcd's releases of 2026-11-18 and kubeadm 1.34.3. Which flags a
release has is not listed: its program is asked. Those that have changed their form are in `settings/renamed.py`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import date, datetime, timezone

from .versions import dotted, minor, parse_version


@dataclass(frozen=True)
class Series:
    newest: str
    # The last day of support, where etcd has named one or it has passed.
    supported_until: date = date.max
    # The release that a cluster must have reached before it enters this minor.
    entered_from: str = ""
    # What the releases before each of these can do to the data, the oldest fix first.
    data_faults: dict[str, str] = field(default_factory=dict)
    # Values that this minor refuses, for flags that it still has.
    dropped_values: dict[str, str] = field(default_factory=dict)


CHECKED_ON = date(2027, 1, 1)
_DEFRAG_RACE = "can corrupt a member that is defragmented while it receives a snapshot"

SERIES: dict[tuple[int, ...], Series] = {
    (3, 3): Series("3.3.27", supported_until=date(2021, 10, 15)),
    (3, 4): Series("3.4.45", supported_until=date(2026, 6, 1), data_faults={"3.4.38": _DEFRAG_RACE}),
    (3, 5): Series(
        "3.5.36",
        supported_until=date(2027, 7, 8),
        data_faults={
            "3.5.3": "can lose committed writes on a member that is killed",
            "3.5.6": "can give a member wrong revisions if it dies during a defragmentation",
            "3.5.23": _DEFRAG_RACE,
        },
        dropped_values={"ETCD_LOGGER": "capnslog"},
    ),
    (3, 6): Series(
        "3.6.17",
        entered_from="3.5.32",
        data_faults={"3.6.5": _DEFRAG_RACE},
        dropped_values={"ETCD_V2_DEPRECATION": "not-yet", "ETCD_DISCOVERY_FALLBACK": "proxy"},
    ),
    (3, 7): Series("3.7.4", entered_from="3.6.11"),
}
# What a new cluster gets from the archive. Most tests run on this minor.
DEFAULT_RELEASE = SERIES[3, 5].newest
# By the release of Kubernetes, the oldest external etcd that kubeadm accepts from then on. Late patches have raised it.
KUBEADM_MINIMUMS: dict[tuple[int, ...], str] = {
    (1, 31): "3.5.11",
    (1, 31, 14): "3.5.24",
    (1, 32): "3.5.11",
    (1, 32, 10): "3.5.24",
    (1, 33): "3.5.11",
    (1, 33, 6): "3.5.24",
    (1, 34): "3.5.24",
}

# The first release with each behaviour.
LEARNERS = (3, 4)
STATUS_HAS_ALARMS = (3, 4)
STATUS_HAS_APPLIED_INDEX = (3, 4)
REFUSES_FLAG_AND_VARIABLE = (3, 4)
PEER_HOSTNAME_CHECK = (3, 4)
COMPACTION_COMMITS = (3, 5)
COMPACT_HASH_CHECK = (3, 5, 5)
PEER_HOSTNAME_CHECK_IN_YAML = (3, 5, 14)
ADDS_WHEN_DEGRADED = (3, 5, 30)
V2_CHECK_READS_THE_LOG = (3, 5, 32)
NO_V2_STORE = (3, 6)
FEATURE_GATES = (3, 6)
MEMBER_LIST_HAS_CONSISTENCY = (3, 6)
# Only from 3.6 on can a cluster go one minor down.
OLDEST_DOWNGRADE_TARGET = (3, 5)
# These do not save a promotion in the v3 store, which 3.6 takes its members from. Its `entered_from` repairs that.
_FORGET_PROMOTIONS = ((3, 5, 1), (3, 5, 19))
# Every start of etcd 3.5 leaves a v2 request in the log. These panic if they replay one.
_PANIC_ON_V2_REQUESTS = ((3, 7, 0), (3, 7, 3))


def series_of(version: str) -> Series:
    """A minor that the table lacks has no newest release. It counts as supported if it is a later one."""
    unlisted = Series("", supported_until=date.max if minor(version) > max(SERIES) else date.min)
    return SERIES.get(minor(version), unlisted)


def day_of(seconds: float) -> date:
    return datetime.fromtimestamp(seconds, timezone.utc).date()


def is_supported(version: str, today: date) -> bool:
    """A clock that is behind does not bring a release back into support."""
    return max(today, CHECKED_ON) <= series_of(version).supported_until


def oldest_supported_release(today: date) -> str:
    """The newest release of the oldest minor that has support, to which an unsupported cluster is led."""
    return next(series.newest for series in SERIES.values() if is_supported(series.newest, today))


def whole_release(version: str) -> str:
    """The version itself or, for a minor, its newest release. Empty where that is not known."""
    return version if len(parse_version(version)) == 3 else series_of(version).newest


def data_fault(version: str) -> str:
    faults = series_of(version).data_faults.items()
    return next((fault for fixed, fault in faults if parse_version(version) < parse_version(fixed)), "")


def stops_on_the_way(version: str, target: str) -> list[str]:
    """The releases that a cluster on `version` must run, in this order, before it can have `target`."""
    stops = []
    first_minor = minor(version)[1]
    last_minor = minor(target)[1]
    for number in range(first_minor, last_minor):
        left = f"3.{number}"
        entered = series_of(f"3.{number + 1}")
        if minor(left) != minor(version) or parse_version(version) < parse_version(entered.entered_from):
            stops.append(whole_release(left) or left)
    return stops


def kubeadm_minimum(kubernetes: str) -> tuple[str, str]:
    """The oldest external etcd that this Kubernetes accepts, and since which release. With none, the newest."""
    earlier = (known for known in KUBEADM_MINIMUMS if not kubernetes or known <= parse_version(kubernetes))
    since = max(earlier, default=())
    return KUBEADM_MINIMUMS.get(since, ""), dotted(since)


def is_old(version: str) -> bool:
    """Whether a new cluster avoids this release. A minor stands for its newest release.

    The calendar plays no part, so that the same playbook installs the same etcd on any day.
    """
    release = whole_release(version) or version
    if not is_supported(release, CHECKED_ON) or data_fault(release):
        return True
    minimum, dummy = kubeadm_minimum("")
    return parse_version(release) < parse_version(minimum)


def knows_learners(version: str) -> bool:
    """A version that is not known yet counts as a current one."""
    return not version or minor(version) >= LEARNERS


def raises_revision(version: str) -> bool:
    """Whether this release's tools can raise the revision in a restore."""
    first = (3, 4, 27) if minor(version) <= (3, 4) else (3, 5, 10)
    return parse_version(version) >= first


def forgets_promotions(version: str) -> bool:
    first, last = _FORGET_PROMOTIONS
    return first <= parse_version(version) <= last


def panics_on_v2_requests(version: str) -> bool:
    first, last = _PANIC_ON_V2_REQUESTS
    return first <= parse_version(version) <= last


def races_on_both_schemes(version: str) -> str:
    """The release that fixes this version's race at the start, or an empty string if it has no such race.

    After that race, a port with both schemes serves no plain gRPC.
    """
    fixed = "3.5.8" if minor(version) == (3, 5) else "3.4.25"
    return fixed if () < parse_version(version) < parse_version(fixed) else ""
