"""Whether one state of a database has grown out of another.

etcd derives a cluster's ID from its URLs and token. So a wiped disk, a second `kubeadm init`, a restore by hand and a
reverted virtual machine each begin another history under the same ID, and its revision may soon pass the old one's.

A backup is deleted only if something shows that the new one has grown out of it, and nothing speaks against that.
Clocks play no part. There are two kinds of evidence:

- The stamp. Before each backup, the host counts it in a file inside its member's data directory, and adds a random
  word. That file is lost, copied and reverted along with the data. Two backups of one member are of one history only if
  the later stamp remembers the earlier.
- The data. A stored write never changes, and only a compaction takes it away. So each backup has short digests of the
  first write from the revisions 1, 8, 64 and so on, and of its oldest keys. The revision, the raft index and the term
  must also have gone forward together.

The data alone decides between the backups of different members, and for the module `etcd_snapshot`, which looks at no
data directory. It then cannot tell a history from another that wrote the same oldest keys at the same revisions, has
passed its revision and index, and has compacted every sampled write in which they differed. And if every old key has
been deleted and compacted, it takes one history for two. Backups of release 1.1.0 have no stamp either.

`status` reads the same facts from the running members' database files. It reads a few pages, and starts again if etcd
commits meanwhile.
"""

from __future__ import annotations

from dataclasses import dataclass

# A database is sampled at these revisions, so that any two of them can be compared.
SAMPLED_REVISIONS = tuple(8**power for power in range(21))
# etcd before 3.5.3 can save its index one entry ahead of its data.
_INDEX_SLACK = 2


@dataclass(frozen=True)
class Stamp:
    """What a member's data directory records of its host's backups. It is lost, copied and reverted with the data."""

    member_id: str
    # It stays the same until the data is found to have gone back.
    token: str = ""
    # How many backups there have been, and a random word for each of the last few, the newest first.
    count: int = 0
    recent: tuple[str, ...] = ()


@dataclass(frozen=True, order=True)
class Sample:
    """One stored write."""

    revision: int
    sub_revision: int
    digest: str


@dataclass(frozen=True)
class HistoryMarks:
    """A few facts of one database, by which its history is known."""

    revision: int = 0
    # The last raft entry that it holds. etcd before 3.5 stores no term.
    index: int = 0
    term: int = 0
    # The revision of the last compaction that has begun, and of the last that has ended.
    compacting: int = 0
    compacted: int = 0
    # The first write at or after each of SAMPLED_REVISIONS, and the newest write.
    samples: tuple[Sample, ...] = ()
    # Digests of the name and the create revision of the oldest keys that have no lease.
    oldest_keys: tuple[str, ...] = ()
    stamp: Stamp | None = None


def continues(earlier: HistoryMarks, later: HistoryMarks) -> bool:
    """Whether something shows that `later` has grown out of `earlier`, and nothing speaks against it."""
    if contradicts(earlier, later):
        return False
    if are_from_one_member(earlier, later) or not earlier.oldest_keys:
        return True
    return bool(set(earlier.samples) & set(later.samples) or set(earlier.oldest_keys) & set(later.oldest_keys))


def contradicts(earlier: HistoryMarks, later: HistoryMarks) -> bool:
    """Whether `later` cannot have grown out of `earlier`."""
    if stamps_contradict(earlier, later):
        return True
    writes = later.revision - earlier.revision
    if writes < 0:
        return True
    # Each revision takes a raft entry. A restore starts the index and the term again.
    if writes and (writes > later.index - earlier.index + _INDEX_SLACK or 0 < later.term < earlier.term):
        return True
    return _samples_contradict(earlier, later)


def are_from_one_member(one: HistoryMarks, other: HistoryMarks) -> bool:
    return bool(one.stamp and other.stamp and one.stamp.member_id == other.stamp.member_id)


def stamps_contradict(earlier: HistoryMarks, later: HistoryMarks) -> bool:
    """Whether the same member's data directory has lost its memory of the earlier backup."""
    if not earlier.stamp or not later.stamp or not are_from_one_member(earlier, later):
        return False
    return not remembers(later.stamp, earlier.stamp)


def remembers(later: Stamp, earlier: Stamp) -> bool:
    since = later.count - earlier.count
    if since < 0:
        return False
    if since < len(later.recent):
        return later.recent[since : since + 1] == earlier.recent[:1]
    return later.token == earlier.token


def _samples_contradict(earlier: HistoryMarks, later: HistoryMarks) -> bool:
    """A stored write never changes, and only a compaction takes it away."""
    digests = {(sample.revision, sample.sub_revision): sample.digest for sample in earlier.samples}
    for sample in later.samples:
        if digests.get((sample.revision, sample.sub_revision), sample.digest) != sample.digest:
            return True
    for start in SAMPLED_REVISIONS:
        if start > earlier.revision:
            break
        before = _first_from(earlier, start)
        after = _first_from(later, start)
        if before:
            has_vanished = not after or before < after
            if has_vanished and later.compacting < before.revision:
                return True
        if not after or after.revision > earlier.revision:
            continue
        has_appeared = not before or after < before
        # A member that is still compacting holds writes which another has dropped.
        if has_appeared and later.compacted >= earlier.compacting:
            return True
    return False


def _first_from(marks: HistoryMarks, revision: int) -> Sample | None:
    return min((sample for sample in marks.samples if sample.revision >= revision), default=None)
