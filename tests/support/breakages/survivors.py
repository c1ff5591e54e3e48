"""What can be wrong with the data of the members that are left, without their journals saying so."""

from lab import etcd, wait_until

from .disks import DB, WAL
from .units import make_leader, stop, wait_leaderless


def cut_log(segment, marker, keep_entry=False):
    """The segment as it is if the power fails just before, or just after, the entry with this marker is saved."""
    at = 0
    while length := int.from_bytes(segment[at : at + 7], "little"):
        end = at + 8 + length + -length % 8
        if marker in segment[at:end]:
            return segment[: end if keep_entry else at].ljust(len(segment), b"\0")
        at = end
    raise AssertionError(f"The log has no entry with {marker}.")


def cut_the_log(host, marker):
    """etcd must be stopped. Its database keeps the write that the log loses."""
    (segment,) = host.outside(WAL).glob("*.wal")
    segment.write_bytes(cut_log(segment.read_bytes(), marker.encode()))


def spoil_the_database(host):
    """etcd must be stopped. Both meta pages go."""
    host.run(f"dd if=/dev/zero of={DB} bs=4096 count=2 conv=notrunc")


def stop_two_of_three(hosts, behind=False):
    """The first two stop, and the last runs without quorum. It has the write `late` unless it is `behind`."""
    *stopped, last = hosts
    # A leader that stops hands over, which would add an entry to the others' logs.
    make_leader(stopped[1] if behind else last, hosts)
    if behind:
        stop(last)
    etcd.put(stopped[0], "late", "the-late-write")
    assert etcd.get(stopped[1], "late") == "the-late-write"
    for host in stopped:
        stop(host)
    if behind:
        last.run("systemctl start --no-block etcd")
        wait_until(lambda: ":2380" in last.run("ss -ltn").stdout, f"etcd on {last.name} to listen")
    else:
        wait_leaderless(last)
