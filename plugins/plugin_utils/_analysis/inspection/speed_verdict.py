"""Why a cluster is slow, in plain words, from comparing its members."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ....module_utils._model.inspection.speed import Speed
from ....module_utils._model.settings.setting_checks import HEARTBEATS_IN_A_TIMEOUT
from ..core.wording import counted, in_milliseconds, listed
from ..hosts.placement import Placement
from ..hosts.world import Host, World
from . import links
from .disks import FOR_A_SLOW_DISK, slow_disk_of
from .elections import unstable_leader
from .links import PeerLink, Timers, timers_of

# A host is far from the others if its round trips take this many seconds, and so many times as long as theirs.
_FAR = 0.010
_FAR_TIMES = 10
# A member is overloaded if it has had so many slow requests while it was watched, or has so many entries to apply.
_SLOW_REQUESTS = 5
_UNAPPLIED = 1000

SpeedCause = Literal["disk", "network", "load", "timers", "unknown", "none"]


@dataclass(frozen=True)
class SpeedVerdict:
    cause: SpeedCause
    # It is empty where the cause lies with no particular host.
    host: str
    text: str
    remedy: str = ""


def watched_members(placement: Placement) -> list[tuple[Host, Speed]]:
    speeds = ((placed.host, placed.host.node.speed) for placed in placement.members)
    return [(host, speed) for host, speed in speeds if speed and speed.seconds]


def speed_verdicts(world: World, placement: Placement) -> list[SpeedVerdict]:
    """There is always at least one."""
    watched = watched_members(placement)
    if not watched:
        return [SpeedVerdict("unknown", "", "No member serves its metrics, so the speed cannot be judged.")]
    measured = links.links_of(placement)
    verdicts = [*_of_disks(watched), *_of_network(world, measured)]
    if not any(verdict.cause == "disk" for verdict in verdicts):
        # Requests that wait for a slow disk look just like too many of them.
        verdicts += _of_load(watched)
    if not any(verdict.cause == "timers" for verdict in verdicts):
        verdicts += _of_timers(world, placement, watched, measured)
    return verdicts or [_without_a_cause(placement, watched)]


def _of_disks(watched: Sequence[tuple[Host, Speed]]) -> Iterator[SpeedVerdict]:
    of_others = [speed.wal_fsync.average for host, speed in watched if not slow_disk_of(host)]
    slowest_other = max(filter(None, of_others), default=0)
    for host, speed in watched:
        if not slow_disk_of(host):
            continue
        text = f"The disk of {host.name} is slow. {slow_disk_of(host)}"
        if speed.wal_fsync.average and slowest_other:
            text += (
                f" A sync takes {in_milliseconds(speed.wal_fsync.average)} on average there, and at most "
                f"{in_milliseconds(slowest_other)} on the other hosts."
            )
        if speed.late_heartbeats:
            text += f" As the leader, it has sent {counted(speed.late_heartbeats, 'heartbeat')} late meanwhile."
        yield SpeedVerdict("disk", host.name, text, FOR_A_SLOW_DISK)


def _of_network(world: World, measured: Sequence[PeerLink]) -> Iterator[SpeedVerdict]:
    too_slow = [link for link in measured if link.is_too_slow]
    if too_slow and len(too_slow) == len(measured):
        timeout = min(link.election_timeout for link in too_slow)
        text = (
            f"The timers do not fit the network. {links.described(too_slow, measured)} That is too long for an "
            f"election timeout of {timeout} ms."
        )
        yield SpeedVerdict("timers", "", text, links.for_slow_links(world, measured))
        return
    fastest = min((link.round_trip for link in measured), default=0)
    slow = too_slow or [link for link in measured if link.round_trip >= max(_FAR, _FAR_TIMES * fastest)]
    if not slow:
        return
    host = links.far_host(slow, measured)
    text = f"The network {f'to {host}' if host else 'between some members'} is slow. {links.described(slow, measured)}"
    remedy = "The timers allow for that, but a request that crosses it waits so long. Check the network there."
    yield SpeedVerdict("network", host, text, links.for_slow_links(world, measured) if too_slow else remedy)


def _of_load(watched: Sequence[tuple[Host, Speed]]) -> Iterator[SpeedVerdict]:
    for host, speed in watched:
        signs = []
        if speed.slow_requests >= _SLOW_REQUESTS:
            signs.append(f"{speed.slow_requests} requests took over 100 ms")
        if speed.unapplied >= _UNAPPLIED:
            signs.append(f"{speed.unapplied} entries wait to be applied")
        if not signs:
            continue
        text = (
            f"The load is too high for {host.name}: {listed(signs)}, although its disk is fast. It serves "
            f"{_rates(speed)}, and uses {speed.cpu_seconds / speed.seconds:.1f} cores."
        )
        remedy = (
            "Its log names each slow request with `took too long`, and most are reads of many keys. Have that client "
            "ask for less, or give the host more CPU."
        )
        yield SpeedVerdict("load", host.name, text, remedy)


def _of_timers(
    world: World, placement: Placement, watched: Sequence[tuple[Host, Speed]], measured: Sequence[PeerLink]
) -> Iterator[SpeedVerdict]:
    timers = {host.name: timers_of(host) for host, dummy in watched}
    slowest = max(timers, key=lambda name: timers[name].heartbeat)
    hastiest = min(timers, key=lambda name: timers[name].election_timeout)
    heartbeat = timers[slowest].heartbeat
    timeout = timers[hastiest].election_timeout
    is_restless = unstable_leader(placement) or any(speed.late_heartbeats for dummy, speed in watched)
    if timeout < HEARTBEATS_IN_A_TIMEOUT * heartbeat:
        text = (
            f"The members' timers do not fit together. {hastiest} calls an election after {timeout} ms, and {slowest} "
            f"would send a heartbeat only every {heartbeat} ms."
        )
        host = hastiest
    elif is_restless and timeout < Timers().election_timeout:
        text = (
            f"The timers are too short. {hastiest} calls an election after {timeout} ms, where etcd's default is "
            f"{Timers().election_timeout} ms, and the leader does not always keep to that."
        )
        host = hastiest if len(set(timers.values())) > 1 else ""
    else:
        return
    setting = links.command_for_timers(world, links.timers_for(measured))
    yield SpeedVerdict("timers", host, text, f"Give all members fitting timers with {setting}.")


def _without_a_cause(placement: Placement, watched: Sequence[tuple[Host, Speed]]) -> SpeedVerdict:
    if not any(speed.wal_fsync.count for dummy, speed in watched):
        text = "No member has written to its log while it was watched, so the disks cannot be judged."
        return SpeedVerdict("unknown", "", text, "Follow the findings, and inspect the cluster again.")
    instability = unstable_leader(placement)
    if instability:
        remedy = "Run this again while it happens. The timeline of a bundle shows what came before each election."
        return SpeedVerdict("unknown", "", f"{instability} Nothing is slow now, so the cause comes and goes.", remedy)
    busiest = max((speed for dummy, speed in watched), key=lambda speed: speed.writes + speed.reads)
    names = listed(host.name for host, dummy in watched)
    return SpeedVerdict("none", "", f"Nothing is slow on {names}. The busiest member serves {_rates(busiest)}.")


def _rates(speed: Speed) -> str:
    return f"{speed.writes / speed.seconds:.0f} writes and {speed.reads / speed.seconds:.0f} reads a second"
