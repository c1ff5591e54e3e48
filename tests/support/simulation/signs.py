"""What a run could know of a simulated world, worked out from its truth and never from the planner's view."""

from .hosts import HEALTH_PAGE
from .survey import raft_seen_from


def unjudged(simulated):
    """The machines whose members are seen to run, and are neither shown to be healthy nor to be sick."""
    side = simulated.quorum_of(simulated.raft) if simulated.raft else []
    hidden = (m for m in _running(simulated) if m.shows_only and (m.shows_only != HEALTH_PAGE or m in side))
    return [machine for machine in hidden if machine.ready and _is_in_sight(simulated, machine)]


def signs_of_quorum(simulated):
    """Why a run must reckon with the quorum that the cluster has."""
    side = [machine for machine in simulated.quorum_of(simulated.raft) if machine.disk.member_id in machine.raft.voters]
    servers = (server for server in simulated.servers if server.ssh)
    return [
        *(f"{m.name} has a leader" for m in side if _is_in_sight(simulated, m)),
        *(f"{m.name} cannot be judged" for m in unjudged(simulated) if m.in_reach),
        *(f"{s.name} sees it" for s in servers if any(simulated.answering(s, url) in side for url in s.endpoints)),
    ]


def _running(simulated):
    return [machine for machine in simulated.machines if machine.raft is simulated.raft and machine.answers]


def _is_in_sight(simulated, machine):
    """The run reaches its host, or the host of another member that gets the member list and can connect to it."""
    raft = simulated.raft
    others = (m for m in simulated.machines if m.in_reach and m.raft is raft and m.disk.readable)
    return machine.in_reach or any(
        simulated.connects(other, machine) and raft_seen_from(simulated, other) is raft for other in others
    )
