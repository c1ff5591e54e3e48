"""The cluster as each simulated host sees it, with the evidence that a real survey would gather."""

import functools
from dataclasses import replace
from urllib.parse import urlsplit

from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import CORRUPT, Alarm, Cluster, Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import minor

from .authentication import lets_in_as_root, login_from
from .hosts import HEALTH_PAGE, PEER_URLS, TLS_ERRORS


def raft_seen_from(simulated, machine):
    """Its own etcd's or, where that does not run, that of a peer which its file lists."""
    if machine.up:
        return None if machine.frozen or machine.shows_only == TLS_ERRORS else machine.raft
    listed = (entry.partition("=")[2] for entry in machine.settings.get("ETCD_INITIAL_CLUSTER", "").split(","))
    peers = (simulated.listening_at(url, PEER_URLS) for url in listed if "localhost" not in url)
    telling = (peer for peer in peers if peer and simulated.connects(machine, peer) and peer.shows_only != TLS_ERRORS)
    return next((peer.raft for peer in telling), None)


def _error_of(machine, side):
    if machine.disk.member_id in machine.raft.accused:
        return CORRUPT
    return "" if machine in side else "no leader"


class Surveys:
    """All hosts' surveys at one moment. If the job `compares` the data, the leader's host does, or the `comparer`."""

    def __init__(self, simulated, compares, comparer, variables):
        self.variables = variables
        self.simulated = simulated
        self.compares = compares
        self.comparer = comparer
        self._view = functools.cache(self._survey)

    def view_from(self, machine):
        raft = raft_seen_from(self.simulated, machine)
        if not raft:
            return None
        cut_off = frozenset(other for other in self.simulated.machines if not self.simulated.connects(machine, other))
        view = self._view(raft, cut_off)
        if self.is_denied(machine, raft, view):
            return replace(view, denied="etcdserver: authentication failed")
        leads = machine.up and view.leader == machine.disk.member_id and not machine.shows_only
        return self._with_hashes(raft, view) if (self.compares and leads) or machine.name == self.comparer else view

    def login_of(self, machine):
        return login_from(self.simulated.variables_of(machine, self.variables))

    def is_denied(self, machine, raft, view, login=None):
        """etcd checks a login only after a quorum has confirmed the read, so a cluster without one denies nobody."""
        if not raft.accounts.enabled:
            return False
        members = (self.simulated.process_of(raft, voter.id) for voter in view.healthy_voters)
        return not all(lets_in_as_root(member, machine, login or self.login_of(machine)) for member in members)

    def closed_peer_urls(self, machine, cluster):
        listening = (m for m in self.simulated.machines if m.up and self.simulated.connects(machine, m))
        # A real host only connects to the port, whatever the URL's scheme.
        open_ports = {urlsplit(other.running[PEER_URLS]).netloc for other in listening}
        peer_urls = (url for member in cluster.members for url in member.peer_urls)
        return tuple(url for url in peer_urls if urlsplit(url).netloc not in open_ports)

    def _survey(self, raft, cut_off):
        side = self.simulated.quorum_of(raft)
        sightings = [self._sighting(raft, member_id, side, cut_off) for member_id in raft.entries]
        members = tuple(member for member, _ in sightings)
        alarms = tuple(Alarm(member_id, "CORRUPT") for member_id in raft.accused)
        if raft.full:
            alarms += (Alarm(raft.voters[0], "NOSPACE"),)
        cluster = Cluster(raft.id, members, alarms=alarms if any(member.reachable for member in members) else ())
        if cluster.has_quorum:
            is_told = any(minor(member.version) >= (3, 6) for member in cluster.healthy_voters)
            return replace(cluster, leader=raft.leader, downgrade_target=raft.downgrade if is_told else "")
        return replace(cluster, quorum_evidence=next((evidence for _, evidence in sightings if evidence), ""))

    def _sighting(self, raft, member_id, side, cut_off):
        """The member, and what it shows of a quorum if it cannot be judged."""
        entry = raft.entries[member_id]
        clients = (entry.client_url,) if entry.client_url else ()
        member = Member(member_id, entry.name, (entry.peer_url,), clients, entry.learner, error="it does not answer")
        machine = self.simulated.process_of(raft, member_id)
        host = machine or next((m for m in self.simulated.machines if f"//{m.address}:" in entry.peer_url), None)
        if not host or not host.powered or host in cut_off:
            return replace(member, silent=member.started), ""
        if not machine or not machine.ready:
            return member, ""
        if machine.shows_only == HEALTH_PAGE and machine not in side:
            return replace(member, error="Its /metrics page says that it knows no leader."), ""
        if machine.shows_only:
            shows = machine.shows_only == HEALTH_PAGE and not entry.learner
            evidence = f"the /health page of {entry.name} shows" if shows else ""
            return replace(member, unknown=True, error="no transport gets a status from it"), evidence
        error = _error_of(machine, side)
        return replace(
            member,
            reachable=True,
            healthy=not error,
            error=error,
            version=machine.running_version,
            db_size=(100 if machine.disk.wasteful else 10) << 20,
            db_size_in_use=10 << 20,
            raft_index=machine.disk.commit,
        ), ""

    def _with_hashes(self, raft, view):
        asked = [voter for voter in view.voters if voter.healthy or (raft.accused and voter.reachable)]
        if len(asked) < min(len(view.voters), 2):
            return view

        def hashed(member):
            machine = self.simulated.process_of(raft, member.id)
            series = machine.running_version.rpartition(".")[0]
            return replace(member, data_hash=f"{series} 0-{machine.disk.commit}/{machine.disk.flaw or 'intact'}")

        return replace(view, members=tuple(hashed(member) if member in asked else member for member in view.members))
